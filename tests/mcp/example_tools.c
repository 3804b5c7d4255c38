/* Operations with the names and behaviour that the conformance suite expects of a server's tools.
 */
#include <profmux/value.h>

#include <string.h>
#include <unistd.h>

#define PROGRESS_STEPS 6
#define STEP_MICROSECONDS 400000 /* above the gap that the server leaves between notifications */

static const char manifest[] =
    "{\"operations\": ["
    " {\"name\": \"test_simple_text\", \"summary\": \"Answer\", \"params\": []},"
    " {\"name\": \"test_error_handling\", \"summary\": \"Fail\", \"params\": []},"
    " {\"name\": \"test_tool_with_progress\", \"summary\": \"Take a while\", \"params\": []}]}";

static int operate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    (void)params;
    if (!strcmp(operation, "test_error_handling"))
        return pmx->fail(PMX_BACKEND_FAILED, "Call another.", "this tool always fails");
    for (int step = 1; !strcmp(operation, "test_tool_with_progress") && step <= PROGRESS_STEPS;
         step++) {
        pmx->progress((double)step / PROGRESS_STEPS, "working");
        usleep(STEP_MICROSECONDS);
    }
    pmx_put_text(reply, "text", "done");
    return PMX_OK;
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,  .kind = PMX_EXTENSION, .name = "example-tools",
    .version = "1.0", .manifest = manifest,  .operate = operate,
};
PMX_PLUGIN(plugin)
