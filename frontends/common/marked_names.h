/* Messages are written once for all frontends, and mark the names of parameters and operations:
 * "Raise `timeout_sec`", "Try `config=wall`". Each frontend spells those in its own way. */
#ifndef FRONTENDS_COMMON_MARKED_NAMES_H
#define FRONTENDS_COMMON_MARKED_NAMES_H

#include <profmux/sdk/values.h>

/* Gives what replaces a name with its marks, or NULL to leave it; yours to free. `value` is what
 * follows an '=', or NULL. `operation` is the one that speaks. */
typedef char *speller(const pmx_value *operation, const char *name, const char *value);

void add_respelled(struct buf *buf, const char *text, const pmx_value *operation, speller *spell);
/* Respells the messages of a reply or an error, and of the maps in it. Its data stays as it is. */
void respell_messages(pmx_value *value, const pmx_value *operation, speller *spell);

#endif
