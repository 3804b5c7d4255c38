#include "frontends/cli/prose.h"

#include "frontends/cli/syntax.h"

/* With its value, it is ready to be typed. */
static char *spell_parameter(const pmx_value *param, const char *value)
{
    AUTO_FREE char *label = param_label(param);
    if (!value || (has_type(param, "boolean") && same(value, "true")))
        return xstrdup(label);
    struct buf words = {0};
    buf_printf(&words, "%s=", label);
    buf_quoted(&words, value);
    return buf_take(&words);
}

char *spell_for_shell(const pmx_value *operation, const char *name, const char *value)
{
    const pmx_value *param = find_parameter(operation, name);
    if (param)
        return param == program_param(operation) ? xstrdup("-- PROGRAM")
                                                 : spell_parameter(param, value);
    const pmx_value *named = value ? NULL : pmx->describe(name);
    if (named)
        return xasprintf("`%s`", command_name(named));
    PMX_EACH (other, pmx->describe(NULL)) {
        param = find_parameter(other, name);
        if (param && !is_bare(other, param))
            return spell_parameter(param, value);
    }
    return NULL;
}
