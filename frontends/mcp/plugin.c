#include "frontends/common/streams.h"
#include "frontends/mcp/server.h"
#include "frontends/mcp/toolset.h"

#include <stdlib.h>

static const char manifest[] = {
#include "frontends/mcp/manifest.json.inc"
};

static const char usage[] =
    "Usage: profmux mcp\n"
    "\n"
    "Serves the Model Context Protocol on standard input and output. An MCP client starts it:\n"
    "\n"
    "  {\"mcpServers\": {\"profmux\": {\"command\": \"profmux\", \"args\": [\"mcp\"]}}}\n"
    "\n"
    "The client can run any program as you, unless [policy] in profmux.ini limits it.\n";

static int32_t serve(int argc, char **argv)
{
    int input, output, status = refuse_arguments(argc, argv, usage);
    if (status >= 0)
        return status;
    const pmx_value *settings = pmx->settings("mcp");
    if (!settings || take_streams(&input, &output) || toolset_configure(settings))
        return report_failure();
    mcp_serve(input, output);
    return EXIT_SUCCESS;
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,      .kind = PMX_FRONTEND, .name = "mcp", .version = PACKAGE_VERSION,
    .manifest = manifest, .serve = serve,
};
PMX_PLUGIN(plugin)
