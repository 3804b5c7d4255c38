#include "plugins/compare/decision.h"

#include <math.h>

/* The first row that applies gives the outcome. What the gate leaves out is never true. */
static const struct row {
    enum condition when, unless;
    enum change outcome;
} table[] = {
    /* clang-format off */
    {CANDIDATE_FLAWED,       NEVER,            REGRESSION},
    {BASELINE_FLAWED,        NEVER,            INCONCLUSIVE},
    {SAME_NUMBERS,           NEVER,            UNCHANGED},
    {OUTPUT_DIFFERS,         NEVER,            REGRESSION},
    {WALL_TIME_WORSE,        NEVER,            REGRESSION},
    {MEMORY_WORSE,           NEVER,            REGRESSION},
    {TOTAL_WORSE,            WALL_TIME_BETTER, REGRESSION},
    {FUNCTION_WORSE,         PROVEN_FASTER,    REGRESSION},
    {NAMED_DIFFERENTLY,      NEVER,            INCONCLUSIVE},
    {NEW_FUNCTIONS_UNJUDGED, NEVER,            INCONCLUSIVE},
    {OUTPUT_VARIES,          NEVER,            INCONCLUSIVE},
    {WALL_TIME_IN_DOUBT,     NEVER,            INCONCLUSIVE},
    {MEMORY_IN_DOUBT,        NEVER,            INCONCLUSIVE},
    {WALL_TIME_BETTER,       NEVER,            IMPROVEMENT},
    {FUNCTION_SUSPECT,       PROVEN_FASTER,    INCONCLUSIVE},
    {TOTAL_IN_DOUBT,         NEVER,            INCONCLUSIVE},
    {TOTAL_BETTER,           NEVER,            IMPROVEMENT},
    {ONE_PAIR,               NEVER,            INCONCLUSIVE},
    {FUNCTION_BETTER,        NEVER,            IMPROVEMENT},
    {FUNCTION_IN_DOUBT,      PROVEN_FASTER,    INCONCLUSIVE},
    {MEMORY_BETTER,          NEVER,            IMPROVEMENT},
    {ALWAYS,                 NEVER,            UNCHANGED},
    /* clang-format on */
};

struct survey {
    const struct rules *rules;
    bool holds[CONDITIONS];
    const struct finding *first[CONDITIONS]; /* that made it hold */

    /* For when to stop. */
    bool firm_regression; /* one is past the threshold by more than its uncertainty */
    bool unproven_loss;   /* one is too small to raise a doubt, and more runs may yet prove it */
    bool may_be_better;
    double gain_in_sight; /* the larger gain, proven or not, of wall time and the total */
};

/* ---- Which conditions hold ------------------------------------------------------------------ */

static void note(struct survey *survey, enum condition condition, bool holds,
                 const struct finding *finding)
{
    if (holds && !survey->holds[condition]) {
        survey->holds[condition] = true;
        survey->first[condition] = finding;
    }
}

static void survey_finding(struct survey *survey, const struct finding *finding,
                           enum condition worse, enum condition in_doubt)
{
    note(survey, worse, finding->change == REGRESSION, finding);
    note(survey, in_doubt, finding->may_be_worse || finding->suspect, finding);
    survey->firm_regression |= finding->change == REGRESSION && finding->past_threshold;
    survey->unproven_loss |=
        finding->change == UNCHANGED && finding->past_threshold && finding->worsening > 0;
    survey->may_be_better |= finding->may_be_better;
}

static void survey_whole(struct survey *survey, const struct judgement *judgement)
{
    const struct rules *rules = survey->rules;
    const struct finding *wall_time = &judgement->resources[WALL_TIME], *total = &judgement->total;
    const struct finding *memory = &judgement->resources[PEAK_MEMORY];
    bool takes_longer = false;
    if (rules->gate & GATE_WALL_TIME) {
        survey_finding(survey, wall_time, WALL_TIME_WORSE, WALL_TIME_IN_DOUBT);
        note(survey, WALL_TIME_BETTER, wall_time->change == IMPROVEMENT, wall_time);
        note(survey, PROVEN_FASTER, rules->allow_trades && wall_time->proven_gain, wall_time);
        survey->gain_in_sight = -wall_time->worsening;
        takes_longer = wall_time->least_worsening > 0 && !isnan(wall_time->interval.low);
    }
    if (rules->gate & GATE_TOTAL) {
        survey_finding(survey, total, TOTAL_WORSE, TOTAL_IN_DOUBT);
        note(survey, TOTAL_BETTER, total->change == IMPROVEMENT, total);
        bool gains = total->change == IMPROVEMENT || (total->proven_gain && !takes_longer);
        note(survey, PROVEN_FASTER, rules->allow_trades && gains, total);
        survey->gain_in_sight = fmax(survey->gain_in_sight, -total->worsening);
    }
    if (rules->gate & GATE_PEAK_MEMORY) {
        survey_finding(survey, memory, MEMORY_WORSE, MEMORY_IN_DOUBT);
        note(survey, MEMORY_BETTER, memory->change == IMPROVEMENT, memory);
    }
}

/* A function's gain counts if the total shows it too: else its work has only moved. */
static bool shows_in_total(const struct finding *gain, const struct finding *total,
                           const struct evidence *evidence)
{
    if (evidence->by_shares)
        return true;
    double expected = evidence->adds_up ? gain->loss / fabs(total->value[BASELINE]) : 0;
    return total->loss < 0 && total->least_worsening <= expected / 2;
}

/* Some names of the first release cannot be paired with today's. Cost then seems to leave some
 * functions for new ones, in which a regression would hide. */
static bool is_named_differently(const struct judgement *judgement, const struct evidence *evidence)
{
    bool arrived = false, left = false;
    for (uint32_t i = 0; i < judgement->function_count; i++) {
        const struct finding *finding = &judgement->functions[i];
        arrived |= finding->certain && finding->change == ADDED;
        left |= finding->certain && (finding->change == REMOVED || finding->change == IMPROVEMENT);
    }
    return evidence->mixes_namings && arrived && left;
}

static void survey_functions(struct survey *survey, const struct judgement *judgement,
                             const struct evidence *evidence)
{
    survey->holds[NAMED_DIFFERENTLY] = is_named_differently(judgement, evidence);
    for (uint32_t i = 0; i < judgement->function_count; i++) {
        const struct finding *finding = &judgement->functions[i];
        if (finding->moved)
            continue;
        survey_finding(survey, finding, FUNCTION_WORSE, FUNCTION_IN_DOUBT);
        note(survey, FUNCTION_SUSPECT, finding->suspect, finding);
        if (i + 1 == judgement->function_count && finding->change == IMPROVEMENT)
            note(survey, FUNCTION_BETTER, shows_in_total(finding, &judgement->total, evidence),
                 finding);
    }
}

/* Added functions count only through the total, so by shares nothing has judged them. A few may be
 * put down to renaming. */
static bool has_unjudged_functions(const struct evidence *evidence, const struct rules *rules)
{
    if (!evidence->by_shares || !evidence->adds_up)
        return false;
    double added = evidence_unmatched(evidence, CANDIDATE);
    double removed = evidence_unmatched(evidence, BASELINE);
    return added - removed > fmax(rules->threshold, rules->noise_floor) || added > 0.5;
}

static void survey_evidence(struct survey *survey, const struct evidence *evidence)
{
    const struct rules *rules = survey->rules;
    bool *holds = survey->holds;
    bool profile_alone = !(rules->gate & ~(unsigned)(GATE_TOTAL | GATE_FUNCTIONS));
    holds[ALWAYS] = true;
    holds[CANDIDATE_FLAWED] = evidence->flaw[CANDIDATE];
    holds[BASELINE_FLAWED] = evidence->flaw[BASELINE];
    holds[SAME_NUMBERS] = !evidence->paired && profile_alone && evidence_is_mirrored(evidence);
    holds[OUTPUT_DIFFERS] = (rules->gate & GATE_OUTPUT) && evidence->outputs == OUTPUTS_DIFFER;
    holds[OUTPUT_VARIES] = (rules->gate & GATE_OUTPUT) && evidence->outputs == OUTPUTS_UNKNOWN;
    holds[NEW_FUNCTIONS_UNJUDGED] =
        (rules->gate & (GATE_TOTAL | GATE_FUNCTIONS)) && has_unjudged_functions(evidence, rules);
}

/* ---- The outcome ---------------------------------------------------------------------------- */

static bool is_clear(const struct survey *survey, const struct judgement *judgement)
{
    const struct rules *rules = survey->rules;
    const struct finding *wall_time = &judgement->resources[WALL_TIME];
    bool wall_time_may_gain = (rules->gate & GATE_WALL_TIME) && wall_time->may_be_better;
    switch (judgement->ground) {
    case OUTPUT_DIFFERS:
    case OUTPUT_VARIES:
        return true;
    case WALL_TIME_WORSE:
    case MEMORY_WORSE:
        return survey->firm_regression;
    case TOTAL_WORSE:
        return survey->firm_regression && !wall_time_may_gain;
    case FUNCTION_WORSE: /* a gain of the whole, once proven, would make it a price */
        return survey->firm_regression &&
               !(rules->allow_trades && survey->gain_in_sight > rules->threshold / 4);
    case WALL_TIME_BETTER:
        return judgement->decisive->past_threshold;
    case TOTAL_BETTER:
    case FUNCTION_BETTER:
    case MEMORY_BETTER:
        return judgement->decisive->past_threshold &&
               (survey->holds[PROVEN_FASTER] || !survey->holds[FUNCTION_IN_DOUBT]);
    case ALWAYS:
        return !survey->may_be_better && !survey->unproven_loss;
    default:
        return false;
    }
}

void decide(struct judgement *judgement, const struct evidence *evidence, const struct rules *rules,
            bool one_pair)
{
    struct survey survey = {.rules = rules};
    survey_evidence(&survey, evidence);
    survey_whole(&survey, judgement);
    /* One pair shows no run-to-run noise, so only a gross change of the whole counts. */
    note(&survey, ONE_PAIR, one_pair && rules->gate != GATE_OUTPUT, &judgement->total);
    if ((rules->gate & GATE_FUNCTIONS) && !one_pair)
        survey_functions(&survey, judgement, evidence);

    const struct row *row = table;
    while (!survey.holds[row->when] || survey.holds[row->unless])
        row++;
    judgement->outcome = row->outcome;
    judgement->ground = row->when;
    judgement->decisive = survey.first[row->when];
    judgement->clear = is_clear(&survey, judgement);
}
