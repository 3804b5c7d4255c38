/* JSON text: stricter than cJSON on the way in, and exact on the way out. */
#ifndef CORE_BASE_JSON_H
#define CORE_BASE_JSON_H

#include <profmux/plugin.h>

pmx_value *json_parse(const char *json, size_t length);
/* For text that json_print() made, which needs no checks. NULL, with no error, if it is cut short.
 */
pmx_value *json_parse_own(const char *json, size_t length);
char *json_print(const pmx_value *value);

#endif
