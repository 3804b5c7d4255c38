#include "plugins/reports/reports.h"
#include "plugins/reports/view.h"
#include <profmux/sdk/sources.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#define CONTEXT_LINES 2
#define MOST_HOT_LINES 120
#define LONGEST_TEXT 300

struct hot_line {
    const char *file;
    uint32_t line, row;
};

static int by_place(const void *left, const void *right)
{
    const struct hot_line *a = left, *b = right;
    int files = strcmp(a->file, b->file);
    return files ? files : (a->line > b->line) - (a->line < b->line);
}

/* Walks forward through a source file. */
struct reader {
    const char *at; /* the start of `line`, or NULL */
    uint64_t line;
};

static char *line_text(struct reader *reader, uint64_t line)
{
    for (; reader->at && reader->line < line; reader->line++) {
        reader->at = strchr(reader->at, '\n');
        reader->at = reader->at && reader->at[1] ? reader->at + 1 : NULL;
    }
    if (!reader->at)
        return NULL;
    size_t length = strcspn(reader->at, "\r\n");
    return xstrndup(reader->at, length < LONGEST_TEXT ? length : LONGEST_TEXT);
}

static void put_line(const struct view *view, pmx_value *lines, struct hot_line place,
                     const char *text)
{
    pmx_value *map = pmx_map(lines, NULL);
    double value = place.row ? rollup_value(view->rollup, place.row, view->metric) : 0;
    double inclusive =
        place.row ? view_percent(view, rollup_inclusive(view->rollup, place.row, view->metric))
                  : NAN;
    pmx_put_text(map, "file", place.file);
    pmx_put_number(map, "line", place.line);
    pmx_put_number(map, "value", value);
    pmx_put_number(map, "percent", view_percent(view, value));
    if (!isnan(inclusive))
        pmx_put_number(map, "inclusive_percent", inclusive);
    pmx_put_text(map, "text", text);
}

/* The hot lines of one file, with the lines around them where its text is at hand. */
static void put_file(const struct view *view, const struct hot_line *hot, size_t count,
                     pmx_value *reply)
{
    AUTO_BUF struct buf text = {0};
    const char *fault = source_read(view->result, hot->file, &text);
    if (fault)
        add_line(reply, "notes", "The text of %s is left out: it %s.", hot->file, fault);
    struct reader reader = {.at = text.data, .line = 1};
    uint64_t next = 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t line = hot[i].line, last = line + CONTEXT_LINES;
        if (i + 1 < count && last >= hot[i + 1].line)
            last = hot[i + 1].line - 1;
        if (next + CONTEXT_LINES < line)
            next = line - CONTEXT_LINES;
        for (; next <= last; next++) {
            AUTO_FREE char *words = line_text(&reader, next);
            if (words || next == line)
                put_line(
                    view, pmx_list(reply, "lines"),
                    (struct hot_line){hot->file, (uint32_t)next, next == line ? hot[i].row : 0},
                    words);
        }
    }
}

static size_t find_hot_lines(const struct view *view, struct pmx_frame function,
                             struct hot_line *hot, pmx_value *reply)
{
    AUTO_FREE uint32_t *ranking = rollup_ranking(
        view->rollup, view->metric, has_stacks(view->result) && view->about.aggregate == PMX_SUM);
    size_t count = 0;
    for (const uint32_t *row = ranking; *row; row++) {
        struct pmx_frame frame = rollup_frame(view->rollup, *row);
        double percent = view_percent(view, rollup_value(view->rollup, *row, view->metric));
        if (!same(frame.function, function.function) || !same(frame.module, function.module))
            continue;
        if (!frame.line && percent > 0)
            add_line(reply, "notes", "%.1f%% of the total is in this function at no known line.",
                     percent);
        if (frame.line && count == MOST_HOT_LINES)
            add_line(reply, "notes", "Only the hottest %d lines are shown.", MOST_HOT_LINES);
        else if (frame.line)
            hot[count++] = (struct hot_line){frame.file, frame.line, *row};
    }
    qsort(hot, count, sizeof *hot, by_place);
    return count;
}

int report_source(const pmx_value *params, pmx_value *reply)
{
    AUTO_RESULT pmx_result *result = open_selected(params);
    AUTO_VIEW struct view functions = {0};
    AUTO_VIEW struct view lines = {0};
    if (!result || view_open(&functions, result, BY_FUNCTION, params, reply) ||
        view_open(&lines, result, BY_LINE, params, reply))
        return pmx->status();
    uint32_t function = view_find_function(&functions, params, reply);
    if (!function)
        return pmx->status();
    struct hot_line hot[MOST_HOT_LINES];
    size_t count = find_hot_lines(&lines, rollup_frame(functions.rollup, function), hot, reply);
    pmx_list(reply, "lines");
    if (!count)
        add_line(reply, "notes",
                 "The result has no source lines for it: build it with -g, or install its debug "
                 "package, and collect again.");
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && same(hot[end].file, hot[first].file))
            end++;
        put_file(&lines, hot + first, end - first, reply);
    }
    return PMX_OK;
}
