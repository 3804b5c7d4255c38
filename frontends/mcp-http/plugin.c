#include "frontends/common/streams.h"
#include "frontends/mcp-http/listener.h"
#include "frontends/mcp-http/token.h"
#include "frontends/mcp/toolset.h"
#include <profmux/sdk/values.h>

#include <getopt.h>
#include <math.h>
#include <stdio.h>

static const char usage[] = "Usage: profmux mcp-http --port PORT [--token-file FILE]\n"
                            "\n"
                            "Serves the Model Context Protocol at http://127.0.0.1:PORT/mcp, and\n"
                            "prints that URL.\n"
                            "\n"
                            "  --port PORT        0 takes any free one.\n"
                            "  --token-file FILE  What clients must send in the header\n"
                            "                     'Authorization: Bearer TOKEN'. It is made if\n"
                            "                     missing, with mode 0600.\n"
                            "                     Default: ~/.config/profmux/mcp-token.\n"
                            "\n"
                            "A client can run any program as you, unless [policy] in profmux.ini\n"
                            "limits it.\n";

static const char manifest[] = {
#include "frontends/mcp-http/manifest.json.inc"
};

struct options {
    double port;
    const char *token_file;
    bool help;
};

/* Says what is wrong, if anything is. */
static bool read_options(int argc, char **argv, struct options *options)
{
    static const struct option known[] = {{"port", required_argument, NULL, 'p'},
                                          {"token-file", required_argument, NULL, 't'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    const char *port = "";
    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (letter == 'p')
            port = optarg;
        else if (letter == 't')
            options->token_file = optarg;
        else if (letter == 'h')
            options->help = true;
        else
            return false;
    }
    bool has_port = parse_number(port, &options->port) && options->port >= 0 &&
                    options->port <= UINT16_MAX && options->port == floor(options->port);
    if (options->help || (has_port && optind == argc))
        return true;
    if (optind < argc)
        fprintf(stderr, "error: unexpected argument '%s'\n", argv[optind]);
    else
        fprintf(stderr, "error: --port takes a number from 0 to %d\n", UINT16_MAX);
    return false;
}

/* The tools are those of [frontend.mcp], whichever way they are served. */
static int run(const struct options *options)
{
    const pmx_value *settings = pmx->settings("mcp");
    if (!settings || toolset_configure(settings))
        return pmx->status();
    AUTO_FREE char *path =
        options->token_file ? xstrdup(options->token_file) : default_token_file();
    AUTO_FREE char *token = path ? read_token(path) : NULL;
    if (!token)
        return pmx->status();
    fprintf(stderr, "Clients need the token in %s.\n", path);
    survive_closed_pipes();
    return listen_and_serve((uint16_t)options->port, token);
}

static int32_t serve(int argc, char **argv)
{
    struct options options = {0};
    if (!read_options(argc, argv, &options)) {
        fprintf(stderr, "\n%s", usage);
        return EXIT_USAGE;
    }
    if (options.help) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    return run(&options) ? report_failure() : EXIT_SUCCESS;
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,      .kind = PMX_FRONTEND, .name = "mcp-http", .version = PACKAGE_VERSION,
    .manifest = manifest, .serve = serve,
};
PMX_PLUGIN(plugin)
