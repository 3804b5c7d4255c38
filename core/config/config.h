/* Settings: defaults, files, the environment and flags, in that order. */
#ifndef CORE_CONFIG_CONFIG_H
#define CORE_CONFIG_CONFIG_H

#include <profmux/plugin.h>

/* Either may be NULL. A fault is kept for config_status(), so that a frontend can still report it.
 */
void config_load(const char *ini_flag, const char *backend_flag);
int config_status(void);

const pmx_value *core_settings(void);
const char *core_origin(const char *key);
const pmx_value *core_declarations(const char *section); /* "core" or "policy" */
/* For each line of [policy], a map of that one setting and its `origin`. All of them apply. */
const pmx_value *policy_rules(void);

/* Fills the maps `values` and `origins` (or NULL) for a section. After a fault, which it reports,
 * `values` still has the rest. */
int config_resolve(const char *section, const pmx_value *declared, pmx_value *values,
                   pmx_value *origins);
const pmx_value *config_lines(void); /* see layers.h */

#endif
