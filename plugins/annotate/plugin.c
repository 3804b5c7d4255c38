/* The annotate plugin's vtable. */
#include "plugins/annotate/report.h"

static const char manifest[] = {
#include "plugins/annotate/manifest.json.inc"
};

static int operate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    (void)operation;
    return report_annotate(params, reply);
}

static const struct pmx_plugin plugin = {PMX_PLUGIN_HEAD,      .kind = PMX_EXTENSION,
                                         .name = "annotate",   .version = PACKAGE_VERSION,
                                         .manifest = manifest, .operate = operate};
PMX_PLUGIN(plugin)
