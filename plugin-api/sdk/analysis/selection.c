#include <profmux/sdk/selection.h>

#include <profmux/sdk/facts.h>
#include <profmux/sdk/intern.h>
#include <profmux/sdk/notes.h>
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/tables.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#define NAMES_TO_SHOW 8
#define LEFT_OUT UINT32_MAX
#define NOTABLE_SHARE 0.01

struct selection {
    pmx_result *result;
    const pmx_value *params;
    bool *label_left_out;    /* by labels id */
    uint32_t *stack_becomes; /* by stack id: another, or LEFT_OUT */
};

/* ---- Threads, processes and ranks ----------------------------------------------------------- */

enum task_kind { THREAD, PROCESS, RANK };
static const char *const task_keys[] = {"thread", "process", "rank"};

struct task {
    const char *name, *command;
    uint32_t id;
};

static struct task task_of(pmx_result *result, uint32_t labels, enum task_kind kind)
{
    struct pmx_labels who = {.size = sizeof who, .process = "", .thread = "", .command = ""};
    pmx->get_labels(result, labels, &who);
    if (kind == THREAD)
        return (struct task){who.thread, "", who.tid};
    if (kind == PROCESS)
        return (struct task){who.process, who.command, who.pid};
    /* A result of one rank has its number as a fact. */
    double rank = pmx_number(pmx->result_info(result), "rank", who.rank);
    return (struct task){"", "", (uint32_t)fmin(fmax(rank, 0), UINT32_MAX)};
}

/* An id, a whole name or a report's "name (id)" beats a part of a name or of a command line. */
static enum name_match match_task(struct task task, const char *wanted)
{
    AUTO_FREE char *id = xasprintf("%u", task.id);
    AUTO_FREE char *as_shown = xasprintf("%s (%u)", task.name, task.id);
    if (same(wanted, id) || same(wanted, as_shown) || (*task.name && same(wanted, task.name)))
        return WHOLE_NAME;
    bool is_number = !wanted[strspn(wanted, "0123456789")];
    if (!is_number && (strstr(task.name, wanted) || strstr(task.command, wanted)))
        return PART_OF_NAME;
    return NO_MATCH;
}

static int refuse_task(pmx_result *result, enum task_kind kind, const char *wanted)
{
    struct strings known = {0};
    AUTO_BUF struct buf names = {0};
    for (uint32_t id = 1;
         id <= pmx->result_count(result, PMX_LABELS) && known.count < NAMES_TO_SHOW; id++) {
        struct task task = task_of(result, id, kind);
        AUTO_FREE char *name =
            *task.name ? xasprintf("'%s' (%u)", task.name, task.id) : xasprintf("%u", task.id);
        uint32_t before = known.count;
        if ((*task.name || task.id || kind == RANK) && strings_intern(&known, name) > before)
            buf_join(&names, ", ", name);
    }
    strings_free(&known);
    AUTO_FREE char *hint =
        names.length
            ? xasprintf("Among those that it has: %s. `group_by=%s` lists all.", names.data,
                        task_keys[kind])
            : xasprintf("Leave `%s` out: this profile does not tell them apart.", task_keys[kind]);
    return pmx->fail(PMX_NOT_FOUND, hint, "the result has no %s '%.200s'", task_keys[kind], wanted);
}

static int choose_tasks(struct selection *selection, enum task_kind kind)
{
    const pmx_value *given = pmx_get(selection->params, task_keys[kind]);
    if (!given)
        return PMX_OK;
    AUTO_FREE char *wanted = pmx->value_text(given) ? xstrdup(pmx->value_text(given))
                                                    : xasprintf("%.0f", pmx->value_number(given));
    uint32_t count = pmx->result_count(selection->result, PMX_LABELS);
    AUTO_FREE enum name_match *matches = xcalloc((size_t)count + 1, sizeof *matches);
    enum name_match best = NO_MATCH;
    for (uint32_t id = 0; id <= count; id++) {
        matches[id] = match_task(task_of(selection->result, id, kind), wanted);
        if (matches[id] > best)
            best = matches[id];
    }
    if (best == NO_MATCH)
        return refuse_task(selection->result, kind, wanted);
    for (uint32_t id = 0; id <= count; id++)
        selection->label_left_out[id] |= matches[id] != best;
    return PMX_OK;
}

/* ---- Stacks --------------------------------------------------------------------------------- */

/* Marks the frames of the function that `focus` names. Overloads of one name are all meant. */
static int find_focus(pmx_result *result, const char *wanted, bool *marked)
{
    struct pmx_frame frame = {.size = sizeof frame};
    struct nearest nearest = {.word = wanted};
    enum name_match best = PART_OF_NAME;
    struct strings found = {0};
    for (uint32_t id = 1; pmx->get_frame(result, id, &frame); id++) {
        enum name_match match = match_function(frame.function, wanted);
        if (match > best) {
            best = match;
            strings_free(&found);
            memset(marked, 0, id);
        }
        marked[id] = match == best;
        if (marked[id])
            strings_intern(&found, frame.function);
    }
    AUTO_BUF struct buf names = {0};
    uint32_t count = found.count;
    for (uint32_t id = 1; id <= count && id <= NAMES_TO_SHOW; id++)
        buf_printf(&names, "%s'%.200s'",
                   id > 1 ? "; " : "Give one whole name: ", strings_at(&found, id));
    strings_free(&found);
    if (count > 1 && best == PART_OF_NAME)
        return pmx->fail(PMX_INVALID_ARGUMENT, names.data, "`focus` '%.200s' fits %u functions",
                         wanted, count);
    if (count)
        return PMX_OK;
    for (uint32_t id = 1; pmx->get_frame(result, id, &frame); id++)
        nearest_offer(&nearest, frame.function);
    if (nearest.best)
        buf_printf(&names, "Did you mean '%s'? ", nearest.best);
    buf_puts(&names, "`report_hotspots` lists the functions.");
    return pmx->fail(PMX_NOT_FOUND, names.data, "the result has no function '%.200s'", wanted);
}

/* A function has a frame for each sampled address, and is judged once. */
static void find_own_frames(pmx_result *result, bool *is_own)
{
    struct verdict {
        const char *names[3]; /* the key: a result holds each text once */
        bool is_own;
    };
    struct records verdicts = RECORDS(struct verdict, offsetof(struct verdict, is_own));
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id = 1; pmx->get_frame(result, id, &frame); id++) {
        const char *names[] = {frame.function, frame.module, frame.file};
        uint32_t known = verdicts.count, number = records_intern(&verdicts, names);
        struct verdict *verdict = records_at(&verdicts, number);
        if (number > known)
            verdict->is_own = is_own_code(&frame);
        is_own[id] = verdict->is_own;
    }
    records_free(&verdicts);
}

static void note_no_stacks(pmx_result *result, const char *selector)
{
    /* A backend that counts calls in a table gives no stacks, whatever it is asked. */
    add_line(pmx->result_info(result), "notes",
             "Without stacks, `%s` cannot see who called a function: %s.", selector,
             find_table(result, "calls") ? "`report_callers` has this result's calls"
                                         : "collect with `call_graph`");
}

static int choose_stacks(struct selection *selection)
{
    pmx_result *result = selection->result;
    const char *focus = pmx_text(selection->params, "focus", NULL);
    bool own_code = pmx_flag(selection->params, "own_code");
    uint32_t frames = pmx->result_count(result, PMX_FRAMES),
             stacks = pmx->result_count(result, PMX_STACKS);
    AUTO_FREE bool *in_focus = xcalloc((size_t)frames + 1, sizeof *in_focus);
    AUTO_FREE bool *is_own = xcalloc((size_t)frames + 1, sizeof *is_own);
    int status = focus ? find_focus(result, focus, in_focus) : PMX_OK;
    if (status)
        return status;
    if (own_code)
        find_own_frames(result, is_own);

    /* A parent has a lower id, so each stack can take over what was found for its parent. */
    AUTO_FREE uint32_t *innermost_own = xcalloc((size_t)stacks + 1, sizeof *innermost_own);
    uint32_t *becomes = selection->stack_becomes, parent, leaf;
    becomes[0] = focus ? LEFT_OUT : 0;
    for (uint32_t id = 1; pmx->get_stack(result, id, &parent, &leaf); id++) {
        innermost_own[id] = is_own[leaf] ? id : innermost_own[parent];
        if (becomes[parent] == LEFT_OUT && !in_focus[leaf])
            becomes[id] = LEFT_OUT;
        else
            becomes[id] = innermost_own[id] ? innermost_own[id] : id;
    }
    if ((focus || own_code) && !has_stacks(result))
        note_no_stacks(result, focus ? "focus" : "own_code");
    return PMX_OK;
}

static int32_t keep(void *data, uint32_t *stack, uint32_t labels)
{
    const struct selection *selection = data;
    *stack = selection->stack_becomes[*stack];
    return *stack != LEFT_OUT && !selection->label_left_out[labels];
}

/* ---- Time ----------------------------------------------------------------------------------- */

static int check_time(pmx_result *result, double from_sec, double to_sec, double total)
{
    struct pmx_sample slice = {.size = sizeof slice};
    double timed = 0, end_sec = 0;
    for (uint32_t id = 1; pmx->get_slice(result, id, &slice); id++) {
        timed += slice.metric == 1 ? slice.value : 0;
        end_sec = fmax(end_sec, slice.to_sec);
    }
    if (end_sec == 0)
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "Leave `from_sec` and `to_sec` out, or collect it again with a backend "
                         "that samples, such as native.",
                         "the result does not say when its samples were taken");
    if (from_sec >= to_sec)
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "Give seconds from the start of the run, the smaller first.",
                         "`from_sec` is not before `to_sec`");
    if (from_sec >= end_sec)
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "Give seconds from the start of the run; `report_timeline` shows it.",
                         "`from_sec` is %g, and the samples end at %.3g s", from_sec, end_sec);
    pmx_value *facts = pmx->result_info(result);
    double width = slice.to_sec - slice.from_sec;
    if (width > 10 * NOTABLE_SHARE * (fmin(to_sec, end_sec) - from_sec))
        add_line(facts, "notes",
                 "Time is kept in slices of %.3g s, and a slice that is partly selected counts by "
                 "that part.",
                 width);
    if (total - timed > NOTABLE_SHARE * total)
        add_line(facts, "notes", "%.0f%% of the total has no time, and is left out.",
                 100 * (total - timed) / total);
    return PMX_OK;
}

/* ---- All of it ------------------------------------------------------------------------------ */

void buf_selection(struct buf *buf, const pmx_value *selection, const char *mark)
{
    const char *separator = "";
    PMX_EACH (member, selection) {
        buf_printf(buf, "%s%s%s%s", separator, mark, pmx->value_key(member), mark);
        if (pmx->value_type(member) != PMX_BOOL) {
            buf_putc(buf, ' ');
            buf_json(buf, member);
        }
        separator = ", ";
    }
}

static void describe(pmx_result *result, const pmx_value *chosen, double total)
{
    pmx_value *facts = pmx->result_info(result);
    put_all(pmx_map(facts, "selection"), chosen);
    if (pmx_flag(chosen, "own_code")) {
        add_line(facts, "notes",
                 "Cost in libraries and runtimes is charged to the innermost frame of your own "
                 "code, where a stack has one.");
        if (pmx_count(chosen) == 1)
            return;
    }
    AUTO_BUF struct buf text = {0};
    buf_selection(&text, chosen, "`");
    if (total > 0)
        buf_printf(&text, ": %.1f%% of the whole", 100 * metric_total(result, 1, NULL) / total);
    add_line(facts, "notes", "Selected by %s. Shares are of what is selected.", text.data);
    pmx_table *table;
    for (uint32_t id = 1; (table = pmx->get_table(result, id)); id++)
        if (!is_table_of_program(pmx_text(pmx->table_info(table), "name", "")))
            add_line(facts, "notes", "The result's tables are of the whole run.");
    uint32_t cpu_time = find_metric(result, "cpu_time");
    if (cpu_time)
        pmx_put_number(facts, "cpu_time_sec", metric_total(result, cpu_time, NULL));
}

static int refuse_emptiness(const pmx_value *chosen)
{
    AUTO_BUF struct buf text = {0};
    buf_selection(&text, chosen, "`");
    return pmx->fail(PMX_NOT_FOUND,
                     "Select more: `report_timeline` and `group_by` show where the samples are.",
                     "no sample is left by %s", text.data);
}

int select_samples(pmx_result *result, const pmx_value *params)
{
    AUTO_VALUE pmx_value *chosen = pmx_new_map();
    value_pick(chosen, params,
               KEYS("thread", "process", "rank", "from_sec", "to_sec", "focus", "own_code"));
    if (!pmx_flag(chosen, "own_code"))
        pmx->value_put(chosen, "own_code", NULL);
    if (!pmx_count(chosen))
        return PMX_OK;
    if (!choose_metric(result, NULL))
        return pmx->status();

    AUTO_FREE bool *left_out =
        xcalloc((size_t)pmx->result_count(result, PMX_LABELS) + 1, sizeof *left_out);
    AUTO_FREE uint32_t *becomes =
        xcalloc((size_t)pmx->result_count(result, PMX_STACKS) + 1, sizeof *becomes);
    struct selection selection = {result, chosen, left_out, becomes};
    bool by_time = pmx_get(chosen, "from_sec") || pmx_get(chosen, "to_sec");
    double from_sec = pmx_number(chosen, "from_sec", 0);
    double to_sec = pmx_number(chosen, "to_sec", by_time ? INFINITY : 0);
    double total = metric_total(result, 1, NULL);
    if (pmx_count(chosen) > (size_t)pmx_flag(chosen, "own_code"))
        limit_notes_to(pmx->result_info(result), "the whole run");
    if (choose_tasks(&selection, THREAD) || choose_tasks(&selection, PROCESS) ||
        choose_tasks(&selection, RANK) || choose_stacks(&selection) ||
        (by_time && check_time(result, from_sec, to_sec, total)))
        return pmx->status();
    bool had_samples = pmx->result_count(result, PMX_SAMPLES);
    pmx->result_narrow(result, from_sec, to_sec, keep, &selection);
    if (had_samples && !pmx->result_count(result, PMX_SAMPLES))
        return refuse_emptiness(chosen);
    describe(result, chosen, total);
    return PMX_OK;
}
