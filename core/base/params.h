/* Checks values against declarations: those of parameters, settings and backend options alike. */
#ifndef CORE_BASE_PARAMS_H
#define CORE_BASE_PARAMS_H

#include <profmux/plugin.h>

/* The map `given` (or NULL), checked and with defaults. Yours to free. `owner` is for messages. */
pmx_value *params_check(const pmx_value *declared, const pmx_value *given, const char *owner);
/* The declaration with that name. `noun` and `owner` are for the error. */
const pmx_value *param_find(const pmx_value *declared, const char *name, const char *noun,
                            const char *owner);
/* A checked value from its text; a relative path starts at `base` (NULL: here). Yours to free. */
pmx_value *param_from_text(const pmx_value *param, const char *text, const char *base);
/* The reverse. Yours to free. */
char *param_to_text(const pmx_value *value);
/* Fails unless a plugin's list of declarations is one that the functions above can use. */
int params_check_declared(const pmx_value *declared);

#endif
