/* The value services, on cJSON nodes. */
#ifndef CORE_BASE_VALUE_H
#define CORE_BASE_VALUE_H

#include <profmux/plugin.h>

pmx_value *value_new(uint32_t type, double number, const char *text);
pmx_value *value_copy(const pmx_value *value);
void value_free(pmx_value *value);
pmx_value *value_put(pmx_value *parent, const char *key, pmx_value *child);
pmx_value *value_get(const pmx_value *map, const char *key);
pmx_value *value_next(const pmx_value *parent, const pmx_value *previous);
const char *value_key(const pmx_value *member);
uint32_t value_type(const pmx_value *value);
double value_number(const pmx_value *value);
const char *value_text(const pmx_value *value);

/* Removes the member, and gives it to the caller; or NULL. */
pmx_value *value_take(pmx_value *map, const char *key);

#endif
