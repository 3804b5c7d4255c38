/* What [policy] lets a request do. Every line of it applies, so a later file can only tighten it.
 */
#ifndef CORE_CONFIG_POLICY_H
#define CORE_CONFIG_POLICY_H

#include <profmux/plugin.h>
#include <stdbool.h>

int policy_check_request(const pmx_value *operation, const pmx_value *params);
bool policy_is_read_only(void);
bool policy_limits_programs(void);
int policy_check_program(const char *path);
int policy_check_output(const char *path);
double policy_longest_sec(void); /* 0: no limit */

#endif
