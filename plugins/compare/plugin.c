/* The verdicts on two results or two programs, and the history of a label. */
#include "plugins/compare/operations.h"
#include <profmux/sdk/text.h>

static const char manifest[] = {
#include "plugins/compare/manifest.json.inc"
};

static int operate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    static const struct {
        const char *name;
        int (*run)(const pmx_value *params, pmx_value *reply);
    } handlers[] = {{"ab", op_ab}, {"compare", op_compare}, {"history", op_history}};
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (same(handlers[i].name, operation))
            return handlers[i].run(params, reply);
    return PMX_INVALID_ARGUMENT; /* the core asks only for what the manifest declares */
}

static const struct pmx_plugin plugin = {PMX_PLUGIN_HEAD,      .kind = PMX_EXTENSION,
                                         .name = "compare",    .version = PACKAGE_VERSION,
                                         .manifest = manifest, .operate = operate};
PMX_PLUGIN(plugin)
