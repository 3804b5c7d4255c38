/* Whether a stranger could have changed a plugin or a configuration file. */
#ifndef CORE_BASE_TRUST_H
#define CORE_BASE_TRUST_H

/* Trusted are root, the user, and the owner and group of the executable. */
int check_trust(const char *path);

#endif
