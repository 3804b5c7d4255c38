/* An example frontend. It lists the operations, or runs one with parameters given as JSON.
 * SPDX-License-Identifier: MIT
 *
 *     cc -shared -fPIC $(pkg-config --cflags profmux-plugin) frontend.c -o example-frontend.so
 *     export PROFMUX_PLUGIN_PATH=$PWD
 *     profmux example-frontend
 *     profmux example-frontend profile '{"command": ["ls", "-R", "/usr"], "top_n": 3}'
 *
 * A frontend knows no operation by name, so those of other plugins work in it too. */
#include <profmux/value.h>

#include <stdio.h>
#include <string.h>

enum { DONE = 0, FAILED = 1, WRONG_USAGE = 2 }; /* exit statuses */

/* Each declaration has all that a form, a schema or a help text needs. */
static int list_operations(void)
{
    const pmx_value *operations = pmx->describe(NULL);
    PMX_EACH (operation, operations) {
        printf("%s:", pmx_text(operation, "name", ""));
        PMX_EACH (param, pmx_get(operation, "params"))
            printf(pmx_flag(param, "required") ? " %s" : " [%s]", pmx_text(param, "name", ""));
        printf("\n    %s\n", pmx_text(operation, "summary", ""));
    }
    return DONE;
}

static void print_json(FILE *stream, const pmx_value *value)
{
    char *json = pmx->value_print(value);
    fprintf(stream, "%s\n", json);
    pmx->text_free(json); /* whoever allocates frees: this came from the host */
}

/* The callbacks run inside step(). Their arguments are borrowed: copy what you want to keep. */

static void on_progress(void *data, const pmx_value *progress)
{
    (void)data;
    print_json(stderr, progress);
}

static void on_done(void *data, const pmx_value *reply, const pmx_value *error)
{
    int *exit_status = data;
    if (reply)
        print_json(stdout, reply);
    if (error)
        print_json(stderr, error); /* {code, message, hint} */
    *exit_status = error ? FAILED : DONE;
}

static int run_operation(const char *operation, const char *json)
{
    pmx_value *params = pmx->value_parse(json, strlen(json));
    if (!params) {
        print_json(stderr, pmx->error());
        return WRONG_USAGE;
    }
    /* The core checks the operation's name and parameters, and answers mistakes through on_done.
     * Without PMX_SHARE_STDIO in `flags`, a launched program cannot write into our output. */
    int exit_status = FAILED;
    struct pmx_request request = {
        .size = sizeof request,
        .operation = operation,
        .params = params,
        .data = &exit_status,
        .on_progress = on_progress,
        .on_done = on_done,
    };
    pmx->start(&request);
    pmx->value_free(params); /* the host has its own copy */

    /* A server would also watch() its input here. Ctrl-C cancels the request, which then ends. */
    while (pmx->step(-1) > 0)
        continue;
    return exit_status;
}

static int32_t serve(int argc, char **argv)
{
    if (argc > 3) {
        fputs("usage: profmux example-frontend [OPERATION [JSON]]\n", stderr);
        return WRONG_USAGE;
    }
    if (argc < 2)
        return list_operations();
    return run_operation(argv[1], argc > 2 ? argv[2] : "{}");
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,
    .kind = PMX_FRONTEND,
    .name = "example-frontend", /* and so its file is example-frontend.so */
    .version = "1.0",
    .manifest = "{\"summary\": \"Runs one operation, from JSON\"}",
    .serve = serve,
};
PMX_PLUGIN(plugin)
