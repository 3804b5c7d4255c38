#include "frontends/common/streams.h"
#include "frontends/json-lines/server.h"

#include <profmux/plugin.h>

static const char usage[] =
    "Usage: profmux json-lines\n"
    "\n"
    "Reads one request a line, and writes one answer a line:\n"
    "\n"
    "  {\"id\": 1, \"op\": \"check\", \"params\": {}}\n"
    "  {\"id\": 1, \"ok\": true, \"result\": {...}}\n"
    "\n"
    "The op \"describe\" lists the operations. \"cancel\" stops the request in\n"
    "params.id.\n";

static int32_t serve(int argc, char **argv)
{
    return serve_streams(argc, argv, usage, json_lines_serve);
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,
    .kind = PMX_FRONTEND,
    .name = "json-lines",
    .version = PACKAGE_VERSION,
    .manifest = "{\"summary\": \"Serve every operation to scripts, as lines of JSON\"}",
    .serve = serve,
};
PMX_PLUGIN(plugin)
