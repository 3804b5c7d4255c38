/* Where this profmux is installed, and whom it trusts. The texts last for good. */
#ifndef CORE_BASE_INSTALLATION_H
#define CORE_BASE_INSTALLATION_H

const char *executable_path(void);
/* These two follow the executable when its tree is moved, or has not been installed. */
const char *own_plugin_dir(void);
const char *system_config_dir(void);

/* Refuses a plugin or configuration file that a stranger could have changed. Trusted are root, the
 * user, and the owner and group of the executable. */
int check_trust(const char *path);

#endif
