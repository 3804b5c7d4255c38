#include <profmux/sdk/notes.h>

#include <profmux/sdk/facts.h>
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/values.h>

#include <math.h>

#define IDLE_SHARE 0.3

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
    copy_lines(reply, pmx_get(pmx->result_info(result), "warnings"), prefix);
}

static void diagnose(pmx_value *reply, pmx_result *result)
{
    const pmx_value *facts = pmx->result_info(result);
    uint64_t samples;
    double total = metric_total(result, 1, &samples);
    double elapsed = pmx_number(facts, "elapsed_sec", NAN);
    double of_process =
        pmx_number(facts, "user_time_sec", NAN) + pmx_number(facts, "system_time_sec", 0);
    double cpu = fmax(of_process, pmx_number(facts, "cpu_time_sec", NAN));
    if (find_metric(result, "cpu_time") != 1 || same(pmx_text(facts, "mode", NULL), "mock"))
        return;
    if (cpu < IDLE_SHARE * elapsed && elapsed - cpu > NOTABLE_WAIT_SEC)
        add_line(reply, "notes",
                 "The program used %.2f s of CPU in %.2f s, so it was mostly waiting (for input or "
                 "output, a lock, a sleep or a free CPU). A CPU profile does not show that time: "
                 "try `strace -c -w`, or give it more work.",
                 cpu, elapsed);
    if (total == 0)
        add_line(reply, "notes",
                 "There are no samples, too few to trust: run the program for longer.");
    else if (samples && samples < FEW_SAMPLES)
        add_line(reply, "notes",
                 "Only %u samples, too few to trust: a share may be off by %.0f points. Run the "
                 "program for longer, or raise `frequency_hz` or `repeat`.",
                 (unsigned)samples, fmin(100 / sqrt((double)samples), 100));
}

void add_lone_rank_note(pmx_value *reply, const pmx_value *facts, const char *prefix)
{
    add_line(reply, "notes", "%sThis is rank %.0f alone. The group '%s' merges all ranks.", prefix,
             pmx_number(facts, "rank", 0), pmx_text(facts, "group", ""));
}

void add_report_notes(pmx_value *reply, pmx_result *result)
{
    const pmx_value *facts = pmx->result_info(result);
    size_t runs = pmx_count(pmx_get(facts, "runs")), ranks = pmx_count(pmx_get(facts, "ranks"));
    add_result_notes(reply, result, NULL);
    copy_lines(reply, pmx_get(facts, "notes"), "");
    diagnose(reply, result);
    if (runs > 1)
        add_line(reply, "notes", "Values are sums over %zu runs.", runs);
    if (ranks > 1)
        add_line(reply, "notes", "Values are sums over %zu ranks.", ranks);
    else if (pmx_get(facts, "group") && pmx_number(facts, "rank_count", 0) > 1 &&
             pmx_get(facts, "rank"))
        add_lone_rank_note(reply, facts, "");
}
