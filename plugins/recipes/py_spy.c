/* Reads the raw output of `py-spy record --subprocesses`: folded stacks that begin with a frame for
 * each process on the way down, as in
 *
 *     process 7:"sh run.sh";process 8:"python3 app.py";<module> (app.py:9);work (app.py:4) 25
 *
 * The command lines are not escaped, and may hold quotes, semicolons and line breaks. */
#include "plugins/recipes/importers.h"

#include <profmux/sdk/text_file.h>

#include <string.h>

#define PROCESS "process "
#define DIGITS "0123456789"

/* Where the command line begins, if the text begins with the frame of a process; else NULL. */
static const char *command_at(const char *text)
{
    if (!starts_with(text, PROCESS))
        return NULL;
    text += strlen(PROCESS);
    size_t digits = strspn(text, DIGITS);
    return digits && starts_with(text + digits, ":\"") ? text + digits + strlen(":\"") : NULL;
}

int32_t recognise_py_spy(const char *head)
{
    return command_at(head) ? 60 : 0;
}

/* `function (file:line)`, or `function (file)` for C. */
static uint32_t add_frame(pmx_result *result, char *text)
{
    struct pmx_frame frame = {.size = sizeof frame, .function = text};
    char *open = strstr(text, " (");
    if (open && ends_with(text, ")")) {
        text[strlen(text) - 1] = '\0';
        *open = '\0';
        char *file = open + strlen(" ("), *colon = strrchr(file, ':');
        frame.module = file;
        if (colon && !colon[1 + strspn(colon + 1, DIGITS)]) {
            *colon = '\0';
            frame.file = file;
            frame.line = (uint32_t)strtoul(colon + 1, NULL, 10);
        }
    }
    return pmx->add_frame(result, &frame);
}

static uint32_t add_process(pmx_result *result, const char *frame)
{
    const char *command = command_at(frame);
    AUTO_FREE char *program = xstrndup(command, strcspn(command, " "));
    return pmx->add_labels(result, &(struct pmx_labels){
                                       .size = sizeof(struct pmx_labels),
                                       .pid = (uint32_t)strtoul(frame + strlen(PROCESS), NULL, 10),
                                       .process = base_name(program),
                                       .command = command,
                                   });
}

static bool add_record(pmx_result *result, char *record, uint32_t metric)
{
    struct pmx_sample sample = {.size = sizeof sample, .metric = metric};
    char *count = strrchr(trim(record), ' '), *process = record, *quote = NULL;
    if (!command_at(record) || !parse_number(count + 1, &sample.value) || sample.value < 0 ||
        sample.value > UINT32_MAX)
        return false;
    *count = '\0';
    for (char *at = record; (at = strchr(at, '"')); at++) {
        if (at[1] == ';' && command_at(at + 2))
            process = at + 2;
        else if (at[1] == ';' || !at[1])
            quote = at;
    }
    if (!quote || !command_at(process) || quote < command_at(process))
        return false;
    char *frames = quote[1] ? quote + 2 : NULL;
    *quote = '\0';
    sample.labels = add_process(result, process);
    while (frames)
        sample.stack =
            pmx->add_stack(result, sample.stack, add_frame(result, strsep(&frames, ";")));
    sample.count = (uint64_t)sample.value;
    pmx->add_sample(result, &sample);
    return true;
}

int import_py_spy(const char *path, pmx_result *result)
{
    AUTO_TEXT struct text_file text = {0};
    AUTO_BUF struct buf record = {0};
    uint32_t metric = pmx->add_metric(
        result, &(struct pmx_metric){
                    .size = sizeof(struct pmx_metric), .name = "samples", .unit = "count"});
    text_open(&text, path);
    for (bool more = true; more;) {
        const char *line = text_next(&text);
        more = line;
        if (record.length && (!line || command_at(line))) {
            if (!add_record(result, record.data, metric))
                return text_fail(&text, "Give the file as py-spy wrote it, with --format raw.",
                                 "a stack that ends here lacks its process or its count");
            buf_clear(&record);
        }
        if (line)
            buf_join(&record, "\n", line);
    }
    warn_if_unended(&text, result);
    pmx_put_text(pmx->result_info(result), "analysis", "py-spy");
    return text.status;
}
