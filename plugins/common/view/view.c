#include "plugins/common/view/view.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/selection.h>
#include <profmux/sdk/tables.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

pmx_result *open_selected(const pmx_value *params)
{
    pmx_result *result = pmx->result_open(pmx_text(params, "result_id", ""));
    if (!result || !select_samples(result, params))
        return result;
    pmx->result_close(result);
    return NULL;
}

int view_open(struct view *view, pmx_result *result, enum grouping grouping,
              const pmx_value *params, pmx_value *reply)
{
    *view = (struct view){result, grouping, .about.size = sizeof view->about};
    view->metric = choose_metric(result, pmx_text(params, "metric", NULL));
    if (!pmx->get_metric(result, view->metric, &view->about))
        return pmx->status();
    view->rollup = rollup_new(
        result, grouping,
        groups_by_labels(grouping) && pmx_flag(params, "ignore_system_modules") ? is_users_code
                                                                                : NULL);
    view->total = rollup_value(view->rollup, 0, view->metric);
    value_pick(reply, pmx->result_info(result), KEYS("result_id"));
    pmx_put_text(reply, "metric", view->about.name);
    pmx_put_text(reply, "unit", view->about.unit);
    pmx_put_number(reply, "total_value", view->total);
    return PMX_OK;
}

void view_close(struct view *view)
{
    rollup_free(view->rollup);
}

double view_percent(const struct view *view, double value)
{
    if (view->about.aggregate != PMX_SUM)
        return NAN;
    return round((view->total != 0 ? 100 * value / view->total : 0 * value) * 1e4) / 1e4;
}

/* A result of one rank has its number as a fact. */
static double rank_of(const struct view *view, uint32_t row)
{
    return pmx_number(pmx->result_info(view->result), "rank",
                      rollup_labels(view->rollup, row).rank);
}

static char *name_with_id(const struct view *view, uint32_t row, const char *name, uint32_t id)
{
    struct buf text = {0};
    if (pmx_get(pmx->result_info(view->result), "ranks"))
        buf_printf(&text, "rank %.0f: ", rank_of(view, row));
    if (*name && id)
        buf_printf(&text, "%s (%u)", name, id);
    else if (id)
        buf_printf(&text, "%u", id);
    else
        buf_puts(&text, *name ? name : "[unknown]");
    return buf_take(&text);
}

char *view_row_name(const struct view *view, uint32_t row)
{
    struct pmx_frame frame = rollup_frame(view->rollup, row);
    struct pmx_labels labels = rollup_labels(view->rollup, row);
    switch (view->grouping) {
    case BY_MODULE:
        return xstrdup(*frame.module ? base_name(frame.module) : "[unknown]");
    case BY_FILE:
        return xstrdup(*frame.file ? base_name(frame.file) : "[unknown file]");
    case BY_WAIT:
        return xstrdup(*labels.wait ? labels.wait : "[not blocked]");
    case BY_THREAD:
        return name_with_id(view, row, labels.thread, labels.tid);
    case BY_PROCESS:
        return name_with_id(view, row, labels.process, labels.pid);
    case BY_RANK:
        return xasprintf("rank %.0f", rank_of(view, row));
    default:
        return xstrdup(frame.function);
    }
}

/* A compiler's command line is so long that the file which it compiles is lost in it. */
static void put_command(const char *command, pmx_value *map)
{
    static const char *const endings[] = {".c",  ".cc",   ".cpp", ".cxx",  ".C",   ".cu",
                                          ".m",  ".f",    ".F",   ".f90",  ".F90", ".rs",
                                          ".go", ".java", ".zig", ".swift"};
    pmx_put_text(map, "command", command);
    for (const char *end = strchr(command, ' '); end && *end;) {
        const char *word = end + 1;
        bool quoted = *word == '\'';
        end = strchrnul(word + quoted, quoted ? '\'' : ' ');
        AUTO_FREE char *text = xstrndup(word + quoted, (size_t)(end - word - quoted));
        end = strchrnul(end, ' ');
        for (size_t i = 0; i < COUNT_OF(endings) && *text != '-'; i++) {
            if (ends_with(text, endings[i])) {
                pmx_put_text(map, "file", text);
                return;
            }
        }
    }
}

static void put_place(const struct view *view, uint32_t row, const char *name, pmx_value *map)
{
    struct pmx_frame frame = rollup_frame(view->rollup, row);
    if (base_name(frame.module) != frame.module)
        pmx_put_text(map, "module_path", frame.module);
    if (*frame.file && view->grouping != BY_MODULE)
        pmx_put_text(map, "file", frame.file);
    if (view->grouping == BY_LINE || (frame.line && view->grouping == BY_FUNCTION))
        pmx_put_number(map, "line", frame.line ? frame.line : NAN);
    if (view->grouping == BY_THREAD || view->grouping == BY_PROCESS)
        pmx_put_text(map, view->grouping == BY_THREAD ? "thread" : "process", name);
    struct pmx_labels labels = rollup_labels(view->rollup, row);
    if (view->grouping == BY_PROCESS && *labels.command)
        put_command(labels.command, map);
    if (view->grouping == BY_WAIT && *labels.wait)
        pmx_put_text(map, "wait", labels.wait);
    if (view->grouping == BY_RANK)
        pmx_put_number(map, "rank", rank_of(view, row));
}

pmx_value *view_put_row(const struct view *view, uint32_t row, pmx_value *rows)
{
    pmx_value *map = pmx_map(rows, NULL);
    AUTO_FREE char *name = view_row_name(view, row);
    double value = rollup_value(view->rollup, row, view->metric);
    double inclusive = view_percent(view, rollup_inclusive(view->rollup, row, view->metric));
    uint64_t samples = rollup_samples(view->rollup, row, view->metric);
    pmx_put_text(map, "function", name);
    pmx_put_text(map, "module", base_name(rollup_frame(view->rollup, row).module));
    pmx_put_text(map, "metric", view->about.name);
    pmx_put_number(map, "value", value);
    pmx_put_number(map, "percent", view_percent(view, value));
    if (!isnan(inclusive) && !groups_by_labels(view->grouping))
        pmx_put_number(map, "inclusive_percent", inclusive);
    if (samples)
        pmx_put_number(map, "samples", (double)samples);
    put_place(view, row, name, map);
    pmx_value *extra = pmx_map(map, "extra");
    struct pmx_metric other = {.size = sizeof other};
    for (uint32_t id = 1; pmx->get_metric(view->result, id, &other); id++) {
        if (id != view->metric && !is_inclusive_metric(&other) &&
            rollup_knows(view->rollup, row, id))
            pmx_put_number(extra, other.name, rollup_value(view->rollup, row, id));
    }
    return map;
}

struct wait_of_row {
    struct wait_key {
        uint64_t row;
        const char *wait; /* a result holds each text once */
    } key;
    double value;
};

void view_put_waits(const struct view *view, const uint32_t *shown, pmx_value *rows)
{
    if (!find_metric(view->result, "wait_time"))
        return;
    struct records sums = RECORDS(struct wait_of_row, sizeof(struct wait_key));
    AUTO_FREE const char **waits = xcalloc((size_t)rollup_rows(view->rollup) + 1, sizeof *waits);
    struct pmx_sample sample = {.size = sizeof sample};
    struct pmx_labels labels = {.size = sizeof labels};
    for (uint32_t id = 1; pmx->get_sample(view->result, id, &sample); id++) {
        if (sample.metric != view->metric ||
            !pmx->get_labels(view->result, sample.labels, &labels) || !*labels.wait)
            continue;
        uint32_t row = rollup_row_of_sample(view->rollup, &sample);
        struct wait_key key = {row, labels.wait};
        struct wait_of_row *sum = records_at(&sums, records_intern(&sums, &key));
        sum->value += sample.value;
        if (sum->value > rollup_value(view->rollup, row, view->metric) / 2)
            waits[row] = labels.wait;
    }
    records_free(&sums);
    PMX_EACH (row, rows) {
        const char *wait = waits[*shown++];
        if (wait)
            pmx_put_text(row, "wait", wait);
    }
}

double *view_sums_through(const struct view *view)
{
    uint32_t stacks = pmx->result_count(view->result, PMX_STACKS), parent, frame;
    AUTO_FREE uint32_t *rows = xcalloc((size_t)stacks + 1, sizeof *rows);
    for (uint32_t id = 1; pmx->get_stack(view->result, id, &parent, &frame); id++)
        rows[id] = rollup_row_of_frame(view->rollup, frame);
    return sum_through(view->result, view->metric, rows, rollup_rows(view->rollup));
}

static const char *guess_why_no_lines(pmx_result *result, const char *module)
{
    if (starts_with(module, "[kernel") || same(module, "[vdso]"))
        return "it is the kernel's code";
    if (*module == '[' || ends_with(module, ".map"))
        return "its runtime names the code that it compiles, but tells no lines";
    if (pmx_get(pmx->result_info(result), "imported_from"))
        return "the imported file has none, as when a program is built without -g";
    return "build it with -g, or install its debug package, and collect again";
}

bool note_missing_lines(pmx_result *result, const char *module, pmx_value *reply)
{
    const char *reason = look_up_text(result, "no_lines", module);
    if (reason)
        add_line(reply, "notes", "%s", reason);
    return reason;
}

void note_no_lines(pmx_result *result, const char *module, pmx_value *reply)
{
    if (!note_missing_lines(result, module, reply))
        add_line(reply, "notes", "The result has no source lines for this function: %s.",
                 guess_why_no_lines(result, module));
}
