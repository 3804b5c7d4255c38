/* The cost of each source line of a function. */
#include "plugins/common/view/view.h"
#include "plugins/reports/reports.h"
#include <profmux/sdk/sources.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#define CONTEXT_LINES 2
#define MOST_HOT_LINES 120

struct line {
    const char *file;
    uint32_t number;
    double value;
    double inclusive; /* NaN where the profile cannot tell */
};

static int costliest_first(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    double first = fmax(a->value, a->inclusive), second = fmax(b->value, b->inclusive);
    if (first != second)
        return first > second ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static int by_place(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    int files = strcmp(a->file, b->file);
    return files ? files : (a->number > b->number) - (a->number < b->number);
}

static void put_line(const struct view *view, struct line line, const char *text, pmx_value *lines)
{
    pmx_value *map = pmx_map(lines, NULL);
    pmx_put_text(map, "file", line.file);
    pmx_put_number(map, "line", line.number);
    pmx_put_number(map, "value", line.value);
    pmx_put_number(map, "percent", view_percent(view, line.value));
    if (!isnan(line.inclusive))
        pmx_put_number(map, "inclusive_percent", view_percent(view, line.inclusive));
    pmx_put_text(map, "text", text);
}

/* The lines from `first` to `last`, as far as their text is at hand. */
static void put_context(const struct view *view, struct sources *sources, const char *file,
                        int64_t first, int64_t last, pmx_value *lines)
{
    for (int64_t number = first < 1 ? 1 : first; number <= last && number <= UINT32_MAX; number++) {
        AUTO_FREE char *text = sources_line(sources, file, (uint32_t)number);
        if (text)
            put_line(view, (struct line){file, (uint32_t)number, 0, NAN}, text, lines);
    }
}

static void put_lines(const struct view *view, struct sources *sources, const struct line *hot,
                      size_t count, pmx_value *lines)
{
    int64_t shown_up_to = 0;
    for (const struct line *line = hot; line < hot + count; line++) {
        int64_t number = line->number, first = number - CONTEXT_LINES;
        if (first <= shown_up_to)
            first = shown_up_to + 1;
        put_context(view, sources, line->file, first, number - 1, lines);
        AUTO_FREE char *text = sources_line(sources, line->file, line->number);
        put_line(view, *line, text, lines);

        bool file_goes_on = line + 1 < hot + count && same(line[1].file, line->file);
        int64_t last = number + CONTEXT_LINES;
        if (file_goes_on && last >= line[1].number)
            last = (int64_t)line[1].number - 1;
        put_context(view, sources, line->file, number + 1, last, lines);
        shown_up_to = file_goes_on ? last : 0;
    }
}

/* Fills `hot`, which has room for every row, and gives the number of lines. */
static size_t find_hot_lines(const struct view *view, const struct pmx_frame *function,
                             struct line *hot, pmx_value *reply)
{
    AUTO_FREE double *through = view_sums_through(view);
    bool adds_up = view->about.aggregate == PMX_SUM, stacks = has_stacks(view->result);
    double without_line = 0;
    size_t count = 0;
    for (uint32_t row = 1; row <= rollup_rows(view->rollup); row++) {
        struct pmx_frame frame = rollup_frame(view->rollup, row);
        double value = rollup_value(view->rollup, row, view->metric);
        if (!same(frame.function, function->function) || !same(frame.module, function->module) ||
            isnan(value) || (adds_up && through[row] == 0))
            continue;
        if (!frame.line) {
            without_line += value;
            continue;
        }
        bool has_inlined = adds_up && fabs(through[row] - value) > 1e-9 * fabs(through[row]);
        if (has_inlined && !stacks)
            add_line(reply, "notes",
                     "Without stacks, a line's inclusive share has only the code that was inlined "
                     "there, or a script's calls of native code. For all of its callees, collect "
                     "with `call_graph`.");
        hot[count++] = (struct line){frame.file, frame.line, value,
                                     has_inlined || (adds_up && stacks) ? through[row] : NAN};
    }
    if (count && view_percent(view, without_line) > 0)
        add_line(reply, "notes", "%.1f%% of the total is in this function at no known line.",
                 view_percent(view, without_line));
    if (count > MOST_HOT_LINES) {
        add_line(reply, "notes", "Only the hottest %d lines are shown.", MOST_HOT_LINES);
        qsort(hot, count, sizeof *hot, costliest_first);
        count = MOST_HOT_LINES;
    }
    qsort(hot, count, sizeof *hot, by_place);
    return count;
}

int report_source(const pmx_value *params, pmx_value *reply)
{
    AUTO_RESULT pmx_result *result = open_selected(params);
    AUTO_SOURCES struct sources *sources = result ? sources_open(result, params, reply) : NULL;
    AUTO_VIEW struct view functions = {0};
    AUTO_VIEW struct view lines = {0};
    if (!sources || view_open(&functions, result, BY_FUNCTION, params, reply) ||
        view_open(&lines, result, BY_LINE, params, reply))
        return pmx->status();
    uint32_t row = view_find_function(&functions, params, reply);
    if (!row)
        return pmx->status();
    struct pmx_frame function = rollup_frame(functions.rollup, row);
    AUTO_FREE struct line *hot = xcalloc(rollup_rows(lines.rollup), sizeof *hot);
    size_t count = find_hot_lines(&lines, &function, hot, reply);
    /* A runtime's code may have only the line of its definition. Another function's lack of lines
     * in the same file is of no concern here. */
    bool is_compiled_at_run_time = *function.module == '[';
    if (!count)
        note_no_lines(result, function.module, reply);
    else if (is_compiled_at_run_time)
        note_missing_lines(result, function.module, reply);
    put_lines(&lines, sources, hot, count, pmx_list(reply, "lines"));
    return PMX_OK;
}
