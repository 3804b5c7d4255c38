#include "core/plugins/declarations.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/value.h"
#include <profmux/sdk/values.h>

#define DEEPEST_GROUP 8 /* ends a group that names itself */

const pmx_value *core_declares(const char *what)
{
    static const char json[] = {
#include "core/plugins/declarations.json.inc"
    };
    static pmx_value *declared;
    if (!declared)
        declared = json_parse_own(json, sizeof json - 1);
    return pmx_get(declared, what);
}

static int expand(pmx_value *list, const pmx_value *items, const pmx_value *manifest, int depth)
{
    PMX_EACH (item, items) {
        const char *name = value_text(item);
        const pmx_value *group = pmx_get(pmx_get(manifest, "shared"), name);
        if (!group)
            group = pmx_get(core_declares("shared"), name);
        if (name && (!group || depth > DEEPEST_GROUP))
            return fail(PMX_BAD_INPUT, "See profmux-plugin(3).",
                        "the group '%s' is unknown, or contains itself", name);
        pmx_value *copy = name ? NULL : value_put(list, NULL, value_copy(item));
        int status = name ? expand(list, group, manifest, depth + 1) : PMX_OK;
        if (pmx_get(item, "fields"))
            status = expand(value_put(copy, "fields", pmx_new_list()), pmx_get(item, "fields"),
                            manifest, depth);
        if (status)
            return status;
    }
    return PMX_OK;
}

pmx_value *declaration_expanded(const pmx_value *operation, const pmx_value *manifest)
{
    pmx_value *copy = value_copy(operation);
    pmx_put_text(copy, "command", pmx_text(operation, "command", pmx_text(operation, "name", "")));
    if (expand(value_put(copy, "params", pmx_new_list()), pmx_get(operation, "params"), manifest,
               0)) {
        value_free(copy);
        return NULL;
    }
    /* Fields only describe, and ABI 1.0 let a manifest list anything there. */
    expand(value_put(copy, "fields", pmx_new_list()), pmx_get(operation, "fields"), manifest, 0);
    return copy;
}
