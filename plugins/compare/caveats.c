#include "plugins/compare/caveats.h"

#include <profmux/sdk/notes.h>
#include <profmux/sdk/values.h>

#include <math.h>

#define NOTABLE_NEW_SHARE 0.1
#define SAMPLES_TO_MISS_LITTLE 500 /* with fewer, many small functions go unseen on one side */

static void note_method(const struct comparison *comparison, pmx_value *reply)
{
    const struct evidence *evidence = &comparison->evidence;
    uint32_t runs[SIDES] = {evidence->side[BASELINE].runs, evidence->side[CANDIDATE].runs};
    if (comparison->pairs == 1 && !comparison->rules.plain && !evidence->exact) {
        add_line(reply, "notes",
                 "One pair of runs cannot show run-to-run noise: only a change by a large factor "
                 "counts.");
        return;
    }
    switch (comparison->judgement->method) {
    case PLAIN_RULE:
        if (comparison->synthetic)
            add_line(reply, "notes", "Mock results are judged by the plain threshold rule.");
        else if (!comparison->rules.plain)
            add_line(reply, "notes",
                     "There are no sample counts, so the plain threshold rule was used. "
                     "One run cannot show run-to-run noise.");
        break;
    case SAMPLING_ERROR:
        add_line(reply, "notes",
                 "A function counts only beyond its sampling error. One run cannot show "
                 "run-to-run noise: for that, use ab, or collect with `repeat`.");
        break;
    case REPEATED_RUNS:
        add_line(reply, "notes",
                 "Judged by sampling error and the run-to-run noise of %u and %u runs. A change "
                 "in the machine between the two results looks like one in the program; ab "
                 "avoids that.",
                 runs[BASELINE], runs[CANDIDATE]);
        break;
    case EXACT_COUNTS:
        add_line(reply, "notes", "The counts are exact, so the plain threshold rule was used. %s",
                 comparison->pairs ? "Both programs repeated those of their warm-up."
                                   : "If they vary from run to run, as with threads or hash "
                                     "seeds, use `ab`, or collect with `repeat`.");
        break;
    case PAIRED_RUNS:
        add_line(reply, "notes", "Judged by the run-to-run noise of %u interleaved pairs of runs.",
                 runs[BASELINE]);
        break;
    }
    if (evidence->adds_up && (runs[BASELINE] > 1 || runs[CANDIDATE] > 1))
        add_line(reply, "notes", "Values are averages for one run.");
}

static void note_outliers(const struct comparison *comparison, const char *name,
                          const struct finding *finding, const double mean[SIDES], pmx_value *reply)
{
    double plain = relative_change(mean), shown = relative_change(finding->value);
    if (isfinite(plain) && fabs(plain - shown) > fmax(comparison->rules.threshold, 0.01))
        add_line(reply, "notes",
                 "Outlying runs were set aside. With them %s changes by %+.1f%%: either the "
                 "machine was disturbed, or a program is slow only now and then.",
                 name, 100 * plain);
}

static void note_whole_runs(const struct comparison *comparison, pmx_value *reply)
{
    const struct evidence *evidence = &comparison->evidence;
    const struct judgement *judgement = comparison->judgement;
    unsigned gate = comparison->rules.gate;
    bool by_kernel = evidence->total_by_kernel && !comparison->rules.plain;
    double total[SIDES], wall_time[SIDES];
    for (enum side side = BASELINE; side < SIDES; side++) {
        total[side] = by_kernel ? series_mean(&evidence->resources[CPU_TIME][side])
                                : evidence_value(evidence, side, 0);
        wall_time[side] = series_mean(&evidence->resources[WALL_TIME][side]);
    }
    note_outliers(comparison, "the total", &judgement->total, total, reply);
    if (gate & GATE_WALL_TIME)
        note_outliers(comparison, "wall time", &judgement->resources[WALL_TIME], wall_time, reply);

    const struct finding *memory = &judgement->resources[PEAK_MEMORY];
    if (comparison->pairs && !(gate & GATE_PEAK_MEMORY) && memory->change == REGRESSION)
        add_line(reply, "notes",
                 "Peak memory is %.1f%% higher, which the verdict leaves out unless `gate` has "
                 "peak_memory.",
                 100 * memory->worsening);
}

static void note_differences(const struct comparison *comparison, pmx_value *reply)
{
    static const char *const compared[][2] = {
        {"backend", "backends"}, {"analysis", "configs"}, {"rank_count", "numbers of ranks"}};
    const pmx_value *facts[SIDES] = {pmx->result_info(comparison->result[BASELINE]),
                                     pmx->result_info(comparison->result[CANDIDATE])};
    for (size_t i = 0; i < COUNT_OF(compared); i++) {
        const pmx_value *a = pmx_get(facts[BASELINE], compared[i][0]);
        const pmx_value *b = pmx_get(facts[CANDIDATE], compared[i][0]);
        if (pmx->value_type(a) == PMX_NULL || pmx->value_type(b) == PMX_NULL)
            continue;
        AUTO_BUF struct buf before = {0};
        AUTO_BUF struct buf after = {0};
        buf_json(&before, a);
        buf_json(&after, b);
        if (!same(before.data, after.data))
            add_line(reply, "notes",
                     "The %s differ (%s and %s), which alone can change the numbers.",
                     compared[i][1], before.data, after.data);
    }
    const char *samplers[SIDES];
    for (enum side side = BASELINE; side < SIDES; side++)
        samplers[side] = pmx_text(pmx_get(facts[side], "platform_info"), "sampler", NULL);
    if (samplers[BASELINE] && samplers[CANDIDATE] && !same(samplers[BASELINE], samplers[CANDIDATE]))
        add_line(reply, "notes",
                 "The samplers differ (%s and %s). They charge the kernel's time to other "
                 "functions, so collect both with one.",
                 samplers[BASELINE], samplers[CANDIDATE]);
    if (!comparison->other_cpu || comparison->evidence.exact)
        return;
    add_line(reply, "notes", "The CPU models differ (%s and %s). %s",
             pmx_text(facts[BASELINE], "cpu_model", ""),
             pmx_text(facts[CANDIDATE], "cpu_model", ""),
             comparison->evidence.by_shares
                 ? "The totals were not judged, only shares: the candidate's rows are scaled to "
                   "the baseline's total. A share also grows when other functions get faster."
                 : "The plain threshold rule does not allow for that.");
}

static void note_side(const struct comparison *comparison, enum side side, pmx_value *reply)
{
    AUTO_FREE char *prefix = xasprintf("%s: ", side_names[side]);
    add_result_notes(reply, comparison->result[side], prefix);
    const pmx_value *facts = pmx->result_info(comparison->result[side]);
    if (is_lone_rank(facts))
        add_lone_rank_note(reply, facts, prefix);
    double samples = comparison->evidence.side[side].tallies[0].samples[TOP];
    if (samples > 0 && samples < FEW_SAMPLES && !comparison->synthetic &&
        !comparison->evidence.total_by_kernel)
        add_line(reply, "notes",
                 "%sOnly %.0f samples, too few to trust. Run the program for longer, or raise "
                 "`frequency_hz`.",
                 prefix, samples);
}

static void note_new_functions(const struct comparison *comparison, pmx_value *reply)
{
    double share = evidence_unmatched(&comparison->evidence, CANDIDATE);
    double samples = comparison->evidence.side[BASELINE].tallies[0].samples[TOP];
    bool by_chance = samples > 0 && samples < SAMPLES_TO_MISS_LITTLE;
    if (comparison->evidence.adds_up && !comparison->evidence.by_shares && !by_chance &&
        share >= NOTABLE_NEW_SHARE)
        add_line(reply, "notes",
                 "%.0f%% of the candidate is in functions that the baseline lacks. They count only "
                 "through the total.",
                 100 * share);
}

/* Stored results are judged by one metric, which shows no sleep, lock or lost parallelism. */
static void note_wall_time(const struct comparison *comparison, pmx_value *reply)
{
    double seconds[SIDES];
    for (enum side side = BASELINE; side < SIDES; side++)
        seconds[side] = pmx_number(pmx->result_info(comparison->result[side]), "elapsed_sec", NAN) /
                        comparison->evidence.side[side].runs;
    const struct finding *total = &comparison->judgement->total;
    double explained = fmax(total->worsening, 0) + comparison->rules.threshold;
    if (total->change != REGRESSION && !comparison->synthetic &&
        seconds[CANDIDATE] - seconds[BASELINE] * (1 + explained) > NOTABLE_WAIT_SEC)
        add_line(reply, "notes",
                 "A run of the candidate took %.2f s of wall time, and one of the baseline %.2f s. "
                 "The verdict leaves that out; ab judges it.",
                 seconds[CANDIDATE], seconds[BASELINE]);
}

void add_caveats(const struct comparison *comparison, pmx_value *reply)
{
    note_side(comparison, BASELINE, reply);
    note_side(comparison, CANDIDATE, reply);
    note_differences(comparison, reply);
    if (!comparison->evidence.flaw[BASELINE] && !comparison->evidence.flaw[CANDIDATE]) {
        note_new_functions(comparison, reply);
        if (!comparison->pairs && !(comparison->gate & GATE_WALL_TIME))
            note_wall_time(comparison, reply);
    }
    note_method(comparison, reply);
    note_whole_runs(comparison, reply);
}
