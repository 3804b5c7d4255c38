/* Reads folded stacks: on each line `outer;inner COUNT`. */
#include "plugins/import/input.h"

#include "plugins/common/exchange/comments.h"
#include <profmux/sdk/text_file.h>

#include <math.h>
#include <string.h>

#define LARGEST_COUNT 0x1p53
#define LINES_PER_LOOK 1024 /* for a cancellation */
#define LINE_HINT "Each line must be `outer;inner COUNT`, with a count that is not negative."

static bool is_comment(const char *line)
{
    return !*line || same(line, "#") || starts_with(line, "# ");
}

/* Where the last word starts, if it is a count; else NULL. */
static char *find_count(char *line, double *count)
{
    char *word = line + strlen(line);
    while (word > line && word[-1] != ' ' && word[-1] != '\t')
        word--;
    return parse_number(word, count) && *count >= 0 && *count <= LARGEST_COUNT ? word : NULL;
}

int32_t recognise_folded(const struct buf *start)
{
    AUTO_FREE char *text = decode_head(buf_text(start), start->length);
    size_t good = 0, bad = 0;
    bool stacks = false;
    for (char *rest = text; rest && *rest;) {
        char *line = trim(strsep(&rest, "\n"));
        double count;
        if (is_comment(line))
            continue;
        bool cut_short = (!rest || !*rest) && start->length >= PEEK_BYTES;
        const char *word = find_count(line, &count);
        bool nested = strchr(line, ';');
        if (word ? word > line : cut_short && nested) {
            good++;
            stacks = stacks || nested;
        } else if (!word && !cut_short) {
            bad++;
        }
    }
    if (stacks && good >= bad)
        return bad ? 10 : 30;
    return good && !bad ? 10 : 0;
}

/* py-spy's `function (file:line)`. The file tells functions of one name apart. */
static void split_place(char *name, struct pmx_frame *frame)
{
    char *open = strstr(name, " ("), *colon = strrchr(name, ':');
    if (!open || open == name || !colon || colon < open + 3)
        return;
    size_t digits = strspn(colon + 1, "0123456789");
    if (!digits || digits > 9 || !same(colon + 1 + digits, ")"))
        return;
    *open = *colon = '\0';
    frame->module = frame->file = open + 2;
    frame->line = (uint32_t)strtoul(colon + 1, NULL, 10);
}

/* DTrace's module`function. In .NET's List`1 and MSVC's `anonymous namespace' it is no module. */
static void split_module(char *name, struct pmx_frame *frame)
{
    char *tick = strchr(name, '`');
    if (!tick || tick == name || strchr("0123456789", tick[1]) || strchr(tick, '\''))
        return;
    *tick = '\0';
    frame->module = name;
    frame->function = tick + 1;
}

static uint32_t add_named_frame(pmx_result *result, char *name)
{
    struct pmx_frame frame = {.size = sizeof frame, .function = name};
    bool kernel = ends_with(name, "_[k]"), inlined = ends_with(name, "_[i]");
    if ((kernel || inlined || ends_with(name, "_[j]")) && strlen(name) > 4)
        name[strlen(name) - 4] = '\0';
    frame.flags = inlined ? PMX_FRAME_INLINED : 0;
    frame.module = kernel ? "[kernel]" : NULL;
    split_place(name, &frame);
    if (!frame.file)
        split_module(name, &frame);
    return pmx->add_frame(result, &frame);
}

static uint32_t add_folded_stack(pmx_result *result, char *names)
{
    uint32_t stack = 0;
    while (names) {
        char *name = trim(strsep(&names, ";"));
        if (!stack && same(name, SYNTHETIC_FRAME))
            pmx_put_text(pmx->result_info(result), "mode", "mock");
        else if (*name && (stack || names || !same(name, UNLISTED_FRAME)))
            stack = pmx->add_stack(result, stack, add_named_frame(result, name));
    }
    return stack;
}

int import_folded(const char *path, const struct buf *content, pmx_result *result)
{
    AUTO_TEXT struct text_file text = {0};
    text_open_bytes(&text, path, content->data, content->length);
    pmx_value *info = pmx->result_info(result);
    struct pmx_metric metric = {.size = sizeof metric, .name = "samples", .unit = "count"};
    struct pmx_sample sample = {.size = sizeof sample, .metric = pmx->add_metric(result, &metric)};
    size_t stacks = 0, with_two_counts = 0;
    for (char *line; (line = text_next(&text));) {
        line = trim(line);
        if (starts_with(line, "# "))
            import_comment(result, line + strlen("# "));
        if (is_comment(line))
            continue;
        char *word = find_count(line, &sample.value);
        if (!word)
            return text_fail(&text, LINE_HINT, "it does not end in a count");
        *word = '\0';
        if (text.line % LINES_PER_LOOK == 0 && pmx->cancelled())
            return fail_stopped(path);
        double other;
        stacks++;
        with_two_counts += find_count(trim(line), &other) != NULL;
        sample.stack = add_folded_stack(result, line);
        if (sample.stack > MAX_ITEMS)
            return text_fail(&text, SMALLER_HINT, "it has over %d different stacks", MAX_ITEMS);
        sample.count = sample.value == floor(sample.value) ? (uint64_t)sample.value : 0;
        pmx->add_sample(result, &sample);
    }
    if (stacks && with_two_counts == stacks)
        add_line(info, "warnings",
                 "Every line ends in two numbers, and only the last was read as its count. For a "
                 "differential file, import the two profiles that it was made from.");
    pmx_put_text(info, "analysis", "folded");
    return text.status;
}
