/* The command line: reads the words, runs one operation and prints its answer. */
#include "frontends/cli/arguments.h"
#include "frontends/cli/complete.h"
#include "frontends/cli/help.h"
#include "frontends/cli/outcome.h"
#include "frontends/cli/piped_report.h"
#include "frontends/cli/request.h"
#include "frontends/cli/syntax.h"
#include "frontends/cli/view.h"

#include <string.h>

static enum exit_status conclude(const struct invocation *call, const pmx_value *answer, bool json)
{
    if (json) {
        AUTO_VALUE pmx_value *object = answer_as_object(answer);
        put_json(&out, object);
    } else {
        print_answer(call->operation, call->params, answer);
    }
    return exit_status_of(call->operation, answer);
}

static enum exit_status conclude_failure(const struct invocation *call, bool json)
{
    AUTO_VALUE pmx_value *answer = last_failure();
    return conclude(call, answer, json);
}

/* Compares the baseline with each candidate. A regression does not stop it; an error does. */
static enum exit_status run_for_each(const struct invocation *call, const char *key,
                                     const pmx_value *candidates, bool json)
{
    if (pmx_get(call->params, "output")) {
        pmx->fail(PMX_INVALID_ARGUMENT,
                  "Give only --format, which writes a report beside each candidate.",
                  "--output names one file, and there are several candidates");
        return conclude_failure(call, json);
    }
    AUTO_VALUE pmx_value *all = pmx_new_map();
    pmx_value *comparisons = pmx_list(all, "comparisons");
    enum exit_status overall = EXIT_DONE;
    PMX_EACH (candidate, candidates) {
        pmx_put_copy(call->params, key, candidate);
        AUTO_VALUE pmx_value *answer = run_request(call->operation, call->params, json);
        enum exit_status status = exit_status_of(call->operation, answer);
        if (!json)
            print_answer(call->operation, call->params, answer);
        if (pmx_get(answer, "reply"))
            pmx->value_put(comparisons, NULL, answer_as_object(answer));
        if (status == EXIT_DONE)
            continue;
        overall = status;
        pmx_put_copy(all, "error", pmx_get(answer, "error"));
        if (status != EXIT_REGRESSION)
            break;
    }
    if (json)
        put_json(&out, all);
    return overall;
}

static enum exit_status run(const struct invocation *call, bool json)
{
    PMX_EACH (param, pmx_get(call->operation, "params")) {
        if (!pmx_flag(param, "fans_out"))
            continue;
        const char *key = pmx_text(param, "name", "");
        AUTO_VALUE pmx_value *values = pmx->value_copy(pmx_get(call->params, key));
        if (pmx_count(values) > 1)
            return run_for_each(call, key, values, json);
        pmx_put_copy(call->params, key, pmx->value_next(values, NULL));
    }
    bool piped = wants_piped_report(call);
    AUTO_VALUE pmx_value *answer =
        piped ? run_piped_report(call, json) : run_request(call->operation, call->params, json);
    if (!piped || json)
        return conclude(call, answer, json);
    print_notes(&err, pmx_get(answer, "reply"));
    print_problems(answer);
    return exit_status_of(call->operation, answer);
}

static enum exit_status obey(char **words)
{
    if (same(words[0], "--complete") && same(words[1], "--")) {
        complete(words + 2);
        return EXIT_DONE;
    }
    if (!words[0]) {
        print_help(NULL, false);
        return EXIT_USAGE;
    }
    bool json = asks_for_json(words);
    struct invocation call;
    enum exit_status status = EXIT_DONE;
    if (read_arguments(words, &call) != PMX_OK)
        status = conclude_failure(&call, json);
    else if (call.help)
        print_help(call.operation, json);
    else if (call.version)
        print_version(json);
    else
        status = run(&call, json);
    pmx->value_free(call.params);
    return status;
}

static int32_t serve(int argc, char **argv)
{
    streams_open();
    enum exit_status status = obey(argv + (argc > 0));
    stream_flush(&out);
    if (out.failure) {
        AUTO_FREE char *text = xasprintf("cannot write the output: %s", strerror(out.failure));
        put_labelled(&err, RED, "error", text);
        status = EXIT_FAILED;
    }
    stream_flush(&err);
    return status;
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,
    .kind = PMX_FRONTEND,
    .name = "cli",
    .version = PACKAGE_VERSION,
    .manifest = "{\"summary\": \"The command line\"}",
    .serve = serve,
};
PMX_PLUGIN(plugin)
