#include "plugins/uprof/call.h"

#include "plugins/uprof/console.h"
#include "plugins/uprof/recording.h"

#include <ctype.h>
#include <string.h>

#define PLAIN_MARKS "_-+=.,:/@%"

void call_free(struct call *call)
{
    words_free(&call->args);
}

bool has_arg(const struct call *call, const char *word)
{
    for (size_t i = 0; i < call->args.count; i++)
        if (same(call->args.items[i], word))
            return true;
    return false;
}

bool has_option(const struct call *call, const char *option, const char *value)
{
    for (size_t i = 1; i < call->args.count; i++)
        if (same(call->args.items[i - 1], option) && same(call->args.items[i], value))
            return true;
    return false;
}

bool is_traced_config(const char *config)
{
    return same(config, "threading") || same(config, "overview");
}

size_t count_pcm_groups(const pmx_value *params)
{
    AUTO_WORDS struct words groups = {0};
    words_split(&groups, PCM_GROUPS, ",");
    size_t count = 0;
    PMX_EACH (event, pmx_get(params, "events")) {
        const char *text = pmx->value_text(event);
        AUTO_FREE char *first = xstrndup(text, strcspn(text, ","));
        for (size_t i = 0; i < groups.count; i++)
            count += same(first, groups.items[i]);
    }
    return count;
}

char *call_text(const struct call *call)
{
    struct buf text = {0};
    buf_puts(&text, call->tool);
    for (size_t i = 0; i < call->args.count; i++)
        buf_join(&text, " ", call->args.items[i]);
    if (pmx_get(call->params, "command")) {
        buf_puts(&text, " -- ");
        buf_command(&text, pmx_get(call->params, "command"));
    }
    return buf_take(&text);
}

int check_word(const char *word, bool is_value)
{
    bool plain = *word && !(is_value && *word == '-');
    for (const char *at = word; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr(PLAIN_MARKS, *at);
    if (plain)
        return PMX_OK;
    return pmx->fail(PMX_INVALID_ARGUMENT,
                     "Use only letters, digits and " PLAIN_MARKS ", and start no value with '-'.",
                     "'%s' cannot be passed to uProf, whose script would read it as a command line",
                     word);
}

/* uProf's guide shows values only as separate words, never after '='. */
int add_options(struct call *call, const struct words *options)
{
    for (size_t i = 0; i < options->count; i++) {
        const char *word = options->items[i], *equals = strchr(word, '=');
        if (word[0] == '-' && word[1] != '-' && strlen(word) > 2)
            return pmx->fail(
                PMX_INVALID_ARGUMENT,
                "Give each option as an entry of its own, with its value after a space.",
                "'%s' joins more to a one-letter option", word);
        if (*word == '-' && equals) {
            words_printf(&call->args, "%.*s", (int)(equals - word), word);
            word = equals + 1;
        }
        if (check_word(word, word != options->items[i]))
            return pmx->status();
        words_add(&call->args, word);
    }
    return PMX_OK;
}

static void keep_failure(pmx_value *answer, int status)
{
    pmx_put_copy(answer, "error", pmx->error());
    pmx_put_number(pmx_get(answer, "error"), "status", status);
}

static int repeat_failure(const pmx_value *answer)
{
    const pmx_value *error = pmx_get(answer, "error");
    if (!error)
        return PMX_OK;
    double status = pmx_number(error, "status", 0);
    return pmx->fail(status > PMX_OK && status <= PMX_IO ? (int)status : PMX_BACKEND_FAILED,
                     pmx_text(error, "hint", "Try again."), "%s",
                     pmx_text(error, "message", "uProf failed"));
}

int call_tool(const struct call *call, pmx_value *answer)
{
    int status = source.answer(call, answer);
    if (status)
        keep_failure(answer, status);
    else if (pmx->cancelled())
        pmx_put_flag(answer, "stopped", true);
    if (!source.recorded)
        record_call(call, answer);
    status = repeat_failure(answer);
    return status ? status : judge_console(call, answer);
}

const pmx_value *query(const char *tool, const char *arguments)
{
    static pmx_value *answers;
    if (!answers)
        answers = pmx_new_map();
    AUTO_CALL struct call call = {.kind = CALL_QUERY, .tool = tool};
    words_split(&call.args, arguments, " ");
    AUTO_FREE char *text = call_text(&call);
    pmx_value *answer = pmx_get(answers, text);
    if (!answer) {
        answer = pmx_map(answers, text);
        int status = call_tool(&call, answer);
        if (status)
            keep_failure(answer, status);
    }
    return repeat_failure(answer) ? NULL : answer;
}

const char *query_text(const char *arguments)
{
    const pmx_value *answer = query(CLI, arguments);
    return answer ? pmx_text(answer, "output", "") : NULL;
}
