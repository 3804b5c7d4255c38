/* A stranger's report, built on the installed SDK and the core's shared groups. */
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/selection.h>
#include <profmux/sdk/values.h>

static int operate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    (void)operation;
    AUTO_RESULT pmx_result *result = pmx->result_open(pmx_text(params, "result_id", NULL));
    if (!result || select_samples(result, params))
        return pmx->status();
    AUTO_ROLLUP struct rollup *rollup = rollup_new(result, BY_FUNCTION, NULL);
    pmx_put_number(reply, "total_value", rollup_value(rollup, 0, 1));
    return PMX_OK;
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,
    .kind = PMX_EXTENSION,
    .name = "on-sdk",
    .manifest =
        "{\"operations\": [{\"name\": \"total\", \"params\": [\"result\", \"selection\"]}]}",
    .operate = operate,
};
PMX_PLUGIN(plugin)
