/* What every frontend asks of an operation's declaration. */
#ifndef FRONTENDS_COMMON_DECLARATIONS_H
#define FRONTENDS_COMMON_DECLARATIONS_H

#include <profmux/sdk/values.h>

const pmx_value *find_parameter(const pmx_value *operation, const char *name); /* or NULL */
/* False if its plugin could not be loaded. Starting it then tells why. */
bool is_usable(const pmx_value *operation);
bool has_type(const pmx_value *declaration, const char *type);
/* Whether a parameter belongs in a short list of the operation's. All do where there are few, or
 * where none is marked `everyday`. */
bool is_everyday(const pmx_value *operation, const pmx_value *parameter);

/* The operation whose fields a reply has: another one, if `operation` waits for its work. */
const pmx_value *answering_operation(const pmx_value *operation, const pmx_value *reply);
/* Whether `operation` waited for work that failed. Its error is then a member of the reply. */
bool awaited_work_failed(const pmx_value *operation, const pmx_value *reply);

#endif
