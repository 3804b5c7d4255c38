/* Where this profmux is installed. The texts last for good. */
#ifndef CORE_BASE_INSTALLATION_H
#define CORE_BASE_INSTALLATION_H

const char *executable_path(void);
/* These two follow the executable when its tree is moved, or has not been installed. */
const char *own_plugin_dir(void);
const char *system_config_dir(void);

#endif
