/* How an operation's declaration is spelled on a command line. */
#ifndef CLI_SYNTAX_H
#define CLI_SYNTAX_H

#include "frontends/common/declarations.h"

struct global_option {
    const char *flag;
    const char *value; /* what follows it, or NULL */
    const char *help;
};
/* The options that every command takes. The last has no flag. */
extern const struct global_option global_options[];
/* The one that `word` is, with or without "=VALUE"; or NULL. */
const struct global_option *global_option(const char *word);

const char *command_name(const pmx_value *operation);
bool looks_like_flag(const char *word);
char *flag_for(const char *name); /* "top_n" gives "--top-n"; yours to free */
/* The parameter of "--top-n", "--top-n=5" or "-g"; or NULL. */
const pmx_value *param_for_flag(const pmx_value *operation, const char *word);
/* Every long flag of a parameter: its own, then its aliases. */
void add_flags(struct words *flags, const pmx_value *param);
/* The parameter that takes the words after "--", or NULL. */
const pmx_value *program_param(const pmx_value *operation);
bool is_bare(const pmx_value *operation, const pmx_value *param); /* it needs no flag */
/* It is a list, or `fans_out`: the operation is run once for each value. */
bool takes_several(const pmx_value *param);
/* The list that gets the values of a parameter which is given more than once; or NULL. */
const pmx_value *plural_of(const pmx_value *operation, const pmx_value *param);
/* The parameter for the next bare word, given those in the map `given`; or NULL. */
const pmx_value *next_positional(const pmx_value *operation, const pmx_value *given);
char *placeholder_for(const pmx_value *param); /* "RESULT", "N", ...; yours to free */
char *param_label(const pmx_value *param);     /* "RESULT" or "--top-n"; yours to free */

#endif
