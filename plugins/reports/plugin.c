/* The reports on one result. */
#include "plugins/reports/reports.h"
#include <profmux/sdk/text.h>

static const char manifest[] = {
#include "plugins/reports/manifest.json.inc"
};

static int operate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    static const struct {
        const char *name;
        int (*run)(const pmx_value *params, pmx_value *reply);
    } handlers[] = {
        {"report_callers", report_callers}, {"report_hotspots", report_hotspots},
        {"report_raw", report_raw},         {"report_source", report_source},
        {"report_summary", report_summary}, {"report_timeline", report_timeline},
    };
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (same(handlers[i].name, operation))
            return handlers[i].run(params, reply);
    return PMX_INVALID_ARGUMENT; /* the core asks only for what the manifest declares */
}

static const struct pmx_plugin plugin = {PMX_PLUGIN_HEAD,      .kind = PMX_EXTENSION,
                                         .name = "reports",    .version = PACKAGE_VERSION,
                                         .manifest = manifest, .operate = operate};
PMX_PLUGIN(plugin)
