/* What [policy] lets a request do. Every line of it applies, so a later file can only tighten it.
 */
#ifndef CORE_CONFIG_POLICY_H
#define CORE_CONFIG_POLICY_H

#include "core/config/layers.h"
#include <profmux/plugin.h>

/* One line of [policy] for this host. */
struct rule {
    const struct config_line *line;
    const pmx_value *value;
};
#define EACH_RULE(each, key)                                                                       \
    for (const struct rule *each = NULL; (each = policy_next_rule(key, each));)

int policy_load(void);
const struct rule *policy_next_rule(const char *key, const struct rule *previous);
const pmx_value *policy_summary(void);    /* {read_only, rules[]} */
double policy_limit_sec(const char *key); /* the shortest; 0 for none */

int policy_check_request(const pmx_value *operation, const pmx_value *params);
int policy_check_backend(const char *name);
int policy_check_program(const char *path);
int policy_check_output(const char *path);
/* Whether any use of such a parameter would be refused. */
bool policy_refuses(const pmx_value *param);

#endif
