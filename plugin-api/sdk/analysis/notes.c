#include <profmux/sdk/notes.h>

#include <profmux/sdk/facts.h>
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#define IDLE_SHARE 0.3
#define NOTABLE_BLOCKED_SHARE 0.15
#define NOTABLE_BLOCKED_SEC 0.1

struct thread_time {
    double cpu_sec, ready_sec, blocked_sec;
    double all_sec; /* NaN if the backend did not tell */
};

static void copy_lines(pmx_value *reply, const pmx_value *lines, const char *prefix)
{
    PMX_EACH (line, lines)
        if (pmx->value_text(line))
            add_line(reply, "notes", "%s%s", prefix, pmx->value_text(line));
}

void add_result_notes(pmx_value *reply, pmx_result *result, const char *prefix)
{
    const char *mode = pmx_text(pmx->result_info(result), "mode", "");
    prefix = prefix ? prefix : "";
    pmx_list(reply, "notes");
    if (same(mode, "mock"))
        add_line(reply, "notes",
                 "%sThese numbers are synthetic: a mock made them up, and nothing was measured.",
                 prefix);
    if (same(mode, "replay"))
        add_line(reply, "notes", "%sThese numbers are replayed from an earlier recording.", prefix);
    copy_lines(reply, pmx_get(pmx->result_info(result), "simulated"), "");
    copy_lines(reply, pmx_get(pmx->result_info(result), "warnings"), prefix);
}

static double total_of(const pmx_result *result, const char *metric)
{
    return metric_total(result, find_metric(result, metric), NULL);
}

/* From the samples where they have it, since a selection narrows those. A CPU profile has only the
 * facts, which are of the whole run. */
static struct thread_time thread_time_of(pmx_result *result)
{
    const pmx_value *metrics = pmx_get(pmx->result_info(result), "metrics");
    struct thread_time time;
    if (find_metric(result, "wait_time")) {
        time.cpu_sec = total_of(result, "cpu_time");
        time.ready_sec = total_of(result, "queue_time");
        time.blocked_sec = total_of(result, "wait_time");
    } else {
        time.cpu_sec = pmx_number(metrics, "on_cpu_sec", NAN);
        time.ready_sec = pmx_number(metrics, "ready_sec", NAN);
        time.blocked_sec = pmx_number(metrics, "blocked_sec", NAN);
    }
    time.all_sec = time.cpu_sec + time.ready_sec + time.blocked_sec;
    return time;
}

/* `own_code` moves samples, but leaves none out. */
static bool is_part_of_run(const pmx_value *facts)
{
    const pmx_value *selection = pmx_get(facts, "selection");
    return pmx_count(selection) > (size_t)pmx_flag(selection, "own_code");
}

static void add_seconds(struct buf *line, double seconds)
{
    buf_printf(line, "%.*f s", seconds < 1 ? 3 : 2, seconds);
}

void put_accounting(pmx_value *reply, pmx_result *result)
{
    const pmx_value *facts = pmx->result_info(result);
    struct thread_time time = thread_time_of(result);
    if (!pmx_get(pmx_get(facts, "metrics"), "on_cpu_sec") || !(time.all_sec > 0))
        return;
    bool selected = is_part_of_run(facts);
    AUTO_BUF struct buf line = {0};
    buf_puts(&line, "Thread time ");
    if (selected && !find_metric(result, "wait_time"))
        buf_puts(&line, "of the whole run ");
    add_seconds(&line, time.all_sec);
    buf_printf(&line, ": %.0f%% on a CPU, %.0f%% ready without a CPU, %.0f%% blocked.",
               100 * time.cpu_sec / time.all_sec, 100 * time.ready_sec / time.all_sec,
               100 * time.blocked_sec / time.all_sec);
    double idle_sec = pmx_number(pmx_get(facts, "metrics"), "idle_threads_sec", 0);
    if (idle_sec > 0 && !selected) {
        buf_puts(&line, " Set aside: ");
        add_seconds(&line, idle_sec);
        buf_puts(&line, " of idle threads.");
    }
    pmx_put_text(reply, "accounting", line.data);
}

/* For a backend that tells only the program's CPU time and how long it ran. */
static void note_unused_cpu(pmx_value *reply, const pmx_value *facts)
{
    double elapsed = pmx_number(facts, "elapsed_sec", NAN);
    double of_process =
        pmx_number(facts, "user_time_sec", NAN) + pmx_number(facts, "system_time_sec", 0);
    double cpu = fmax(of_process, pmx_number(facts, "cpu_time_sec", NAN));
    if (cpu < IDLE_SHARE * elapsed && elapsed - cpu > NOTABLE_WAIT_SEC)
        add_line(reply, "notes",
                 "The program used %.2f s of CPU in %.2f s, so it was mostly waiting (for input or "
                 "output, a lock, a sleep or a free CPU). A CPU profile does not show that time. "
                 "To see where, run `profile` with `backend=native` `config=wall`.",
                 cpu, elapsed);
}

static void note_waiting(pmx_value *reply, pmx_result *result)
{
    if (is_part_of_run(pmx->result_info(result))) /* which may have none of the run's waiting */
        return;
    struct thread_time time = thread_time_of(result);
    if (isnan(time.all_sec)) {
        note_unused_cpu(reply, pmx->result_info(result));
        return;
    }
    /* Time in the queue for a CPU is left out, so that a busy machine does not hide the advice. */
    if (time.blocked_sec >= NOTABLE_BLOCKED_SHARE * (time.cpu_sec + time.blocked_sec) &&
        time.blocked_sec >= NOTABLE_BLOCKED_SEC)
        add_line(reply, "notes",
                 "Threads spent %.2f s waiting (%.0f%% of their time), which a CPU profile does "
                 "not show. To see where, run `profile` with `config=wall`.",
                 time.blocked_sec, 100 * time.blocked_sec / time.all_sec);
}

static void note_few_samples(pmx_value *reply, pmx_result *result)
{
    uint64_t samples;
    if (metric_total(result, 1, &samples) == 0)
        add_line(reply, "notes",
                 "There are no samples, too few to trust: run the program for longer.");
    else if (samples && samples < FEW_SAMPLES)
        add_line(reply, "notes",
                 "Only %u sample%s, too few to trust: a share may be off by %.0f points. Run the "
                 "program for longer, or raise `frequency_hz` or `repeat`.",
                 (unsigned)samples, samples == 1 ? "" : "s",
                 fmin(100 / sqrt((double)samples), 100));
}

void add_lone_rank_note(pmx_value *reply, const pmx_value *facts, const char *prefix)
{
    add_line(reply, "notes", "%sThis is rank %.0f alone. The group '%s' merges all ranks.", prefix,
             pmx_number(facts, "rank", 0), pmx_text(facts, "group", ""));
}

void limit_notes_to(pmx_value *facts, const char *scope)
{
    AUTO_VALUE pmx_value *notes = pmx->value_copy(pmx_get(facts, "notes"));
    pmx->value_put(facts, "notes", NULL);
    PMX_EACH (note, notes) {
        const char *text = pmx->value_text(note);
        if (text && text[strspn(text, "0123456789.")] == '%')
            add_line(facts, "notes", "In %s, %s", scope, text);
        else if (text)
            add_line(facts, "notes", "%s", text);
    }
}

void add_report_notes(pmx_value *reply, pmx_result *result)
{
    const pmx_value *facts = pmx->result_info(result);
    size_t runs = pmx_count(pmx_get(facts, "runs")), ranks = pmx_count(pmx_get(facts, "ranks"));
    add_result_notes(reply, result, NULL);
    copy_lines(reply, pmx_get(facts, "notes"), "");
    if (find_metric(result, "cpu_time") == 1 && !same(pmx_text(facts, "mode", NULL), "mock")) {
        note_waiting(reply, result);
        note_few_samples(reply, result);
    }
    if (runs > 1)
        add_line(reply, "notes", "Values are sums over %zu runs.", runs);
    if (ranks > 1 && !pmx_get(pmx_get(facts, "selection"), "rank"))
        add_line(reply, "notes", "Values are sums over %zu ranks.", ranks);
    else if (pmx_get(facts, "group") && pmx_number(facts, "rank_count", 0) > 1 &&
             pmx_get(facts, "rank"))
        add_lone_rank_note(reply, facts, "");
}
