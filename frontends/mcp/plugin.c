#include "frontends/common/streams.h"
#include "frontends/mcp/stdio_transport.h"
#include "frontends/mcp/toolset.h"

static const char manifest[] = {
#include "frontends/mcp/manifest.json.inc"
};

static const char usage[] =
    "Usage: profmux mcp\n"
    "\n"
    "Serves the Model Context Protocol on standard input and output. An\n"
    "MCP client starts it:\n"
    "\n"
    "  {\"mcpServers\": {\"profmux\":\n"
    "    {\"command\": \"profmux\", \"args\": [\"mcp\"]}}}\n"
    "\n"
    "The client can run any program as you, unless [policy] in profmux.ini\n"
    "limits it.\n";

static int converse(int input, int output)
{
    const pmx_value *settings = pmx->settings("mcp");
    if (!settings || toolset_configure(settings))
        return pmx->status();
    mcp_serve_stdio(input, output);
    return PMX_OK;
}

static int32_t serve(int argc, char **argv)
{
    return serve_streams(argc, argv, usage, converse);
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,      .kind = PMX_FRONTEND, .name = "mcp", .version = PACKAGE_VERSION,
    .manifest = manifest, .serve = serve,
};
PMX_PLUGIN(plugin)
