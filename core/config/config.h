/* Settings: defaults, files, the environment and flags, in that order. */
#ifndef CORE_CONFIG_CONFIG_H
#define CORE_CONFIG_CONFIG_H

#include "core/config/layers.h"
#include <profmux/plugin.h>

/* Either may be NULL. A fault is kept for config_status(), so that a frontend can still report it.
 */
void config_load(const char *ini_flag, const char *backend_flag);
int config_status(void);

const pmx_value *core_settings(void);
const char *core_origin(const char *key);
const pmx_value *core_declarations(const char *section); /* "core" or "policy" */

/* Fills the maps `values` and `origins` (or NULL) for a section. After a fault, which it reports,
 * `values` still has the rest. */
int config_resolve(const char *section, const pmx_value *declared, pmx_value *values,
                   pmx_value *origins);
/* Adds to `values` what one line says by itself. */
int config_read_line(const struct config_line *line, const pmx_value *declared, pmx_value *values);
const struct config_lines *config_lines(void);
void config_backends_with(const char *key,
                          struct words *names); /* the [backend.NAME] that set it */

#endif
