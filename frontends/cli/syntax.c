#include "frontends/cli/syntax.h"

#include <ctype.h>
#include <string.h>

const struct global_option global_options[] = {
    {"--json", NULL, "Print one JSON object: the result, or the error."},
    {"--backend", "NAME", "Use this backend instead of the configured ones."},
    {"--ini", "FILE", "Read this configuration file after the others."},
    {NULL, NULL, NULL},
};

const struct global_option *global_option(const char *word)
{
    for (const struct global_option *option = global_options; option->flag; option++)
        if (same(word, option->flag) ||
            (option->value && starts_with(word, option->flag) && word[strlen(option->flag)] == '='))
            return option;
    return NULL;
}

const char *command_name(const pmx_value *operation)
{
    return pmx_text(operation, "command", pmx_text(operation, "name", ""));
}

bool looks_like_flag(const char *word)
{
    return word[0] == '-' && word[1];
}

char *flag_for(const char *name)
{
    char *flag = xasprintf("--%s", name);
    for (char *at = flag; (at = strchr(at, '_'));)
        *at = '-';
    return flag;
}

void add_flags(struct words *flags, const pmx_value *param)
{
    AUTO_WORDS struct words names = {0};
    words_add(&names, pmx_text(param, "name", ""));
    words_add_list(&names, pmx_get(param, "aliases"));
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *flag = flag_for(names.items[i]);
        words_add(flags, flag);
    }
}

const pmx_value *param_for_flag(const pmx_value *operation, const char *word)
{
    const pmx_value *params = pmx_get(operation, "params");
    if (word[1] != '-')
        return list_find(params, "short", (char[]){word[1], '\0'});
    AUTO_FREE char *name = xstrndup(word + 2, strcspn(word + 2, "="));
    AUTO_FREE char *wanted = flag_for(name);
    PMX_EACH (param, params) {
        AUTO_WORDS struct words flags = {0};
        add_flags(&flags, param);
        for (size_t i = 0; i < flags.count; i++)
            if (same(flags.items[i], wanted))
                return param;
    }
    return NULL;
}

const pmx_value *program_param(const pmx_value *operation)
{
    const pmx_value *param = find_parameter(operation, "command");
    return has_type(param, "command") ? param : NULL;
}

bool is_bare(const pmx_value *operation, const pmx_value *param)
{
    return pmx_flag(param, "positional") || param == program_param(operation);
}

bool takes_several(const pmx_value *param)
{
    return pmx_flag(param, "list") || pmx_flag(param, "fans_out");
}

const pmx_value *plural_of(const pmx_value *operation, const pmx_value *param)
{
    return find_parameter(operation, pmx_text(param, "plural", ""));
}

const pmx_value *next_positional(const pmx_value *operation, const pmx_value *given)
{
    PMX_EACH (param, pmx_get(operation, "params"))
        if (pmx_flag(param, "positional") &&
            (takes_several(param) || !pmx_get(given, pmx_text(param, "name", ""))))
            return param;
    return NULL;
}

char *placeholder_for(const pmx_value *param)
{
    static const char *const by_type[][2] = {{"integer", "N"},   {"number", "N"},
                                             {"path", "PATH"},   {"command", "'CMD'"},
                                             {"string", "TEXT"}, {"result", "RESULT"}};
    if (!pmx_flag(param, "positional"))
        for (size_t i = 0; i < COUNT_OF(by_type); i++)
            if (has_type(param, by_type[i][0]))
                return xstrdup(by_type[i][1]);
    char *name = xstrdup(pmx_text(param, "name", ""));
    if (ends_with(name, "_id") || ends_with(name, "_ids"))
        *strrchr(name, '_') = '\0';
    for (char *at = name; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return name;
}

char *param_label(const pmx_value *param)
{
    return pmx_flag(param, "positional") ? placeholder_for(param)
                                         : flag_for(pmx_text(param, "name", ""));
}
