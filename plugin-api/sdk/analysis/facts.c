#include <profmux/sdk/facts.h>

#include <profmux/sdk/rollup.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

static bool exited_badly(const pmx_value *facts)
{
    double code = pmx_number(facts, "app_exit_code", 0);
    PMX_EACH (accepted, pmx_get(facts, "accept_exit_codes"))
        if (pmx->value_number(accepted) == code)
            return false;
    return code != 0;
}

bool run_failed(const pmx_value *facts)
{
    return exited_badly(facts) || pmx_flag(facts, "app_signal") || pmx_flag(facts, "timed_out") ||
           pmx_flag(facts, "cancelled");
}

double metric_total(const pmx_result *result, uint32_t metric, uint64_t *count)
{
    struct pmx_metric about = {.size = sizeof about};
    struct pmx_sample sample = {.size = sizeof sample};
    bool adds_up = pmx->get_metric(result, metric, &about) && about.aggregate == PMX_SUM;
    double total = 0;
    uint64_t samples = 0;
    for (uint32_t id = 1; adds_up && pmx->get_sample(result, id, &sample); id++) {
        if (sample.metric == metric) {
            total += sample.value;
            samples += sample.count;
        }
    }
    if (count)
        *count = samples;
    return total;
}

static void add_ending_warnings(pmx_value *facts)
{
    double signal = pmx_number(facts, "app_signal", 0);
    if (pmx_flag(facts, "timed_out"))
        add_line(facts, "warnings",
                 "The run timed out after %g s and was ended: the profile covers only that time. "
                 "Raise `timeout_sec` for more.",
                 pmx_number(facts, "timeout_sec", pmx_number(facts, "elapsed_sec", 0)));
    else if (pmx_flag(facts, "cancelled"))
        add_line(facts, "warnings",
                 "The run was cancelled: the profile covers only the time until then.");
    else if (signal > 0 && signal < 128)
        add_line(facts, "warnings",
                 "The program was killed by signal %.0f (%s): the profile covers only the time "
                 "until then.",
                 signal, strsignal((int)signal));
    else if (exited_badly(facts))
        add_line(facts, "warnings",
                 "The program failed with exit code %.0f: it may not have done its real work.",
                 pmx_number(facts, "app_exit_code", 0));
}

void complete_facts(pmx_result *result)
{
    pmx_value *facts = pmx->result_info(result);
    uint32_t metric = find_metric(result, "cpu_time");
    double of_process =
        pmx_number(facts, "user_time_sec", NAN) + pmx_number(facts, "system_time_sec", 0);
    double seconds = metric ? metric_total(result, metric, NULL) : of_process;
    if (!pmx_get(facts, "cpu_time_sec") && !isnan(seconds))
        pmx_put_number(facts, "cpu_time_sec", seconds);
    add_ending_warnings(facts);
}

void put_stored_fields(pmx_value *reply, pmx_result *result)
{
    const pmx_value *facts = pmx->result_info(result);
    for (const char *const *key = KEYS("result_id", "analysis", "mode", "backend", "target",
                                       "app_exit_code", "app_signal", "elapsed_sec");
         *key; key++) {
        const pmx_value *fact = pmx_get(facts, *key);
        pmx->value_put(reply, *key,
                       fact ? pmx->value_copy(fact) : pmx->value_new(PMX_NULL, 0, NULL));
    }
    pmx_put_text(reply, "result_dir", pmx->result_dir(result));
    pmx_put_flag(reply, "timed_out", pmx_flag(facts, "timed_out"));
    value_pick(reply, facts, KEYS("accept_exit_codes", "cancelled", "warnings", "output_tail"));
    pmx_list(reply, "warnings");
}

static void merge_figure(pmx_value *into, const pmx_value *from, const char *key, bool add)
{
    double ours = pmx_number(into, key, 0), theirs = pmx_number(from, key, NAN);
    if (!isnan(theirs))
        pmx_put_number(into, key, add ? ours + theirs : fmax(ours, theirs));
}

/* Of a backend's whole-run `metrics`, only these are known to add up. */
static void merge_metrics(pmx_value *into, const pmx_value *from, enum pmx_merge as)
{
    const pmx_value *theirs = pmx_get(from, "metrics");
    size_t added = 0;
    for (const char *const *key = KEYS("samples", "lost_samples", "truncated_stacks", "on_cpu_sec",
                                       "ready_sec", "blocked_sec", "idle_threads_sec");
         *key; key++) {
        if (pmx_get(theirs, *key)) {
            merge_figure(pmx_map(into, "metrics"), theirs, *key, true);
            added++;
        }
    }
    if (pmx_count(theirs) > added && as == PMX_AS_REPEAT)
        add_line(into, "notes", "The backend's own whole-run metrics are those of the first run.");
}

void merge_facts(pmx_value *into, const pmx_value *from, enum pmx_merge as)
{
    merge_figure(into, from, "elapsed_sec", as == PMX_AS_REPEAT);
    merge_figure(into, from, "cpu_time_sec", true);
    merge_figure(into, from, "user_time_sec", true);
    merge_figure(into, from, "system_time_sec", true);
    merge_figure(into, from, "max_rss_bytes", false);
    merge_figure(into, from, "left_running", false);
    merge_metrics(into, from, as);
    if (!run_failed(into) && run_failed(from)) {
        pmx_put_copy(into, "app_exit_code", pmx_get(from, "app_exit_code"));
        value_pick(into, from, KEYS("app_signal", "timed_out", "cancelled", "output_tail"));
    }
    if (same(pmx_text(from, "mode", NULL), "mock"))
        pmx_put_text(into, "mode", "mock");
}
