#include "frontends/cli/outcome.h"

#include "frontends/cli/request.h"
#include "frontends/cli/view.h"
#include "frontends/common/declarations.h"
#include <profmux/sdk/facts.h>

/* `wait` carries the error of the work inside its reply. */
static const pmx_value *error_of(const pmx_value *answer)
{
    const pmx_value *error = pmx_get(answer, "error");
    if (!error)
        error = pmx_get(pmx_get(answer, "reply"), "error");
    return pmx_text(error, "code", NULL) ? error : NULL;
}

enum exit_status exit_status_of(const pmx_value *operation, const pmx_value *answer)
{
    const pmx_value *reply = pmx_get(answer, "reply");
    const char *code = pmx_text(error_of(answer), "code", NULL);
    if (same(code, "regression"))
        return EXIT_REGRESSION;
    if (code)
        return !reply && same(code, "invalid_argument") ? EXIT_USAGE : EXIT_FAILED;
    if (awaited_work_failed(operation, reply))
        return EXIT_FAILED;
    if (pmx->value_type(pmx_get(reply, "passed")) == PMX_BOOL && !pmx_flag(reply, "passed"))
        return EXIT_FAILED;
    if ((pmx_flag(operation, "waits") || pmx_flag(operation, "measures")) && run_failed(reply))
        return EXIT_PROGRAM_FAILED;
    return EXIT_DONE;
}

pmx_value *answer_as_object(const pmx_value *answer)
{
    pmx_value *object = pmx_new_map();
    put_all(object, pmx_get(answer, "reply"));
    if (pmx_get(answer, "error"))
        pmx_put_copy(object, "error", pmx_get(answer, "error"));
    return object;
}

void print_problems(const pmx_value *answer)
{
    const pmx_value *reply = pmx_get(answer, "reply"), *error = error_of(answer);
    stream_flush(&out);
    PMX_EACH (warning, pmx_get(reply, "warnings"))
        if (pmx->value_text(warning))
            put_labelled(&err, YELLOW, "warning", pmx->value_text(warning));
    if (*pmx_text(reply, "output_tail", ""))
        put_labelled(&err, YELLOW, "output", pmx_text(reply, "output_tail", ""));
    if (error)
        put_labelled(&err, RED, "error", pmx_text(error, "message", ""));
    if (*pmx_text(error, "hint", ""))
        put_labelled(&err, CYAN, "hint", pmx_text(error, "hint", ""));
    stream_flush(&err);
}

/* Problems come last, where the eye is. */
void print_answer(const pmx_value *operation, const pmx_value *params, const pmx_value *answer)
{
    const pmx_value *reply = pmx_get(answer, "reply");
    /* Sets the report apart from the program's output, which may not end in a line break. */
    if (reply && out.terminal && program_shares_streams(operation, params))
        put_newline(&out);
    if (reply)
        view_reply(operation, params, reply);
    print_problems(answer);
}
