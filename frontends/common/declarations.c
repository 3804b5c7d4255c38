#include "frontends/common/declarations.h"

#define FEW_PARAMETERS 5

const pmx_value *find_parameter(const pmx_value *operation, const char *name)
{
    return list_find(pmx_get(operation, "params"), "name", name);
}

bool is_usable(const pmx_value *operation)
{
    return !pmx_get(operation, "plugin");
}

bool has_type(const pmx_value *declaration, const char *type)
{
    return same(pmx_text(declaration, "type", NULL), type);
}

static bool marks_everyday(const pmx_value *parameters)
{
    PMX_EACH (parameter, parameters)
        if (pmx_flag(parameter, "everyday"))
            return true;
    return false;
}

bool is_everyday(const pmx_value *operation, const pmx_value *parameter)
{
    const pmx_value *all = pmx_get(operation, "params");
    bool is_program =
        has_type(parameter, "command") && parameter == find_parameter(operation, "command");
    return is_program || pmx_flag(parameter, "everyday") || pmx_flag(parameter, "required") ||
           pmx_flag(parameter, "positional") || pmx_count(all) <= FEW_PARAMETERS ||
           !marks_everyday(all);
}

const pmx_value *answering_operation(const pmx_value *operation, const pmx_value *reply)
{
    const char *name = pmx_flag(operation, "waits") ? pmx_text(reply, "operation", NULL) : NULL;
    const pmx_value *awaited = name ? pmx->describe(name) : NULL;
    return awaited ? awaited : operation;
}

bool awaited_work_failed(const pmx_value *operation, const pmx_value *reply)
{
    return pmx_flag(operation, "waits") && same(pmx_text(reply, "state", NULL), "failed");
}
