/* The lines of all configuration files, in the order in which they apply. */
#ifndef CORE_CONFIG_LAYERS_H
#define CORE_CONFIG_LAYERS_H

#include <profmux/plugin.h>

/* Adds {section, key, text, origin, dir} to the list `lines`. Keys of [host] and [cpu] sections
 * come as those of "core", with `specific`, and with `elsewhere` if they are not for this host. */
int layers_read(const char *named_file, pmx_value *lines);

#endif
