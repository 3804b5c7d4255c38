/* From the words of a command line to the parameters of an operation. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include <profmux/sdk/values.h>

struct invocation {
    const char *command;        /* as typed, or NULL */
    const pmx_value *operation; /* NULL if there is no command */
    pmx_value *params;          /* yours to free; one that fans out is a list */
    bool help, version;
};

/* `words` ends with NULL. */
bool asks_for_json(char **words);
int read_arguments(char **words, struct invocation *call);

#endif
