/* Numbers as the cells of a table. A number that is NaN gives no text. */
#ifndef CLI_AMOUNT_H
#define CLI_AMOUNT_H

#include <profmux/sdk/values.h>

#include <math.h>

struct amount {
    char text[96];
};

/* As buf_amount(), but a whole number without a unit stays as it would be typed. */
struct amount amount(double value, const char *unit);
/* The same for a member of a map. */
struct amount amount_at(const pmx_value *map, const char *key, const char *unit);
struct amount change_at(const pmx_value *map, const char *key); /* "+3.2%" */
/* The unit that a metric's or field's name implies, or NULL. */
const char *unit_of_name(const char *name);

#endif
