/* --help and --version. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <profmux/sdk/values.h>

/* For NULL, the overview. As JSON it is the declaration, or {operations[]}. */
void print_help(const pmx_value *operation, bool json);
void print_version(bool json);

#endif
