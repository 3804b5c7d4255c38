/* The decision table, on runs that tests/bench/ab_record.py recorded on a busy machine. */
#include "core/result/result.h"
#include "plugins/compare/operations.h"
#include "plugins/compare/reply.h"
#include "tests/unit.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/user_file.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#ifndef RECORDED /* make gives the whole path */
#define RECORDED "tests/compare/recorded"
#endif
#define SAMPLE_SEC (1.0 / 4000)
#define BUDGET_OF_A_LAST_LOOK 0.5

static pmx_result *result[SIDES];
static pmx_value *params, *reply;
static struct comparison comparison;

static void set_up(void)
{
    struct pmx_metric metric = {.size = sizeof metric, .name = "cpu_time", .unit = "seconds"};
    params = pmx_new_map();
    pmx_put_number(params, "threshold_pct", 5);
    pmx_put_number(params, "noise_floor_pct", 1);
    reply = pmx_new_map();
    comparison = (struct comparison){.params = params, .is_experiment = true, .time_is_up = true};
    for (enum side side = BASELINE; side < SIDES; side++) {
        comparison.result[side] = result[side] = result_new(NULL);
        pmx->add_metric(result[side], &metric);
    }
}

static void tear_down(void)
{
    comparison_free(&comparison);
    result_free(result[BASELINE]);
    result_free(result[CANDIDATE]);
    pmx->value_free(params);
    pmx->value_free(reply);
}

static void add_run(pmx_result *to, const pmx_value *run, uint32_t number)
{
    struct pmx_labels labels = {.size = sizeof labels, .repeat = number};
    pmx_put_copy(pmx_list(pmx->result_info(to), "runs"), NULL, run);
    PMX_EACH (count, pmx_get(run, "samples")) {
        struct pmx_frame frame = {.size = sizeof frame, .function = pmx->value_key(count)};
        struct pmx_sample sample = {.size = sizeof sample,
                                    .stack = pmx->add_stack(to, 0, pmx->add_frame(to, &frame)),
                                    .labels = pmx->add_labels(to, &labels),
                                    .metric = 1,
                                    .value = pmx->value_number(count) * SAMPLE_SEC,
                                    .count = (uint64_t)pmx->value_number(count)};
        pmx->add_sample(to, &sample);
    }
}

/* A name that starts with "-" has the two sides trade places. */
static void load(const char *name, uint32_t most_pairs)
{
    bool swapped = *name == '-';
    AUTO_FREE char *path = xasprintf("%s/%s.jsonl", RECORDED, name + swapped);
    AUTO_BUF struct buf text = {0};
    ck_assert_msg(read_file(path, &text, SIZE_MAX), "%s", path);
    uint32_t runs = 0;
    for (char *rest = text.data, *line; (line = cut_line(&rest)) && *line && runs / 2 < most_pairs;
         runs++) {
        AUTO_VALUE pmx_value *run = pmx->value_parse(line, strlen(line));
        add_run(result[(runs + swapped) % 2], run, runs / 2);
    }
    comparison.pairs = runs / 2;
}

static void set_gate(const char *names)
{
    AUTO_WORDS struct words words = {0};
    words_split(&words, names, " ");
    if (words.count)
        put_words(pmx_list(params, "gate"), words_argv(&words));
}

static void run_ab(bool plain)
{
    ck_assert_int_eq(comparison_read(&comparison), PMX_OK);
    comparison_judge(&comparison, BUDGET_OF_A_LAST_LOOK, plain);
    ck_assert_int_eq(reply_with_comparison(&comparison, reply), PMX_OK);
}

static void assert_verdict(const char *outcome, const char *words)
{
    const pmx_value *verdict = pmx_get(reply, "verdict");
    const char *reason = pmx_text(verdict, "reason", "");
    ck_assert_msg(same(pmx_text(verdict, "outcome", ""), outcome) && strstr(reason, words),
                  "expected %s with '%s', got %s: %s", outcome, words,
                  pmx_text(verdict, "outcome", ""), reason);
    ck_assert_int_eq(pmx_flag(verdict, "passed"), !same(outcome, "regression"));
}

static const struct {
    const char *recording, *gate, *outcome, *words;
} experiments[] = {
    {"xz-threads", "peak_memory", "regression", "peak memory is"},
    {"-xz-threads", "peak_memory", "improvement", "peak memory is"},
    {"lock", "", "improvement", "less CPU, but no faster"},
    {"lock", "wall_time", "unchanged", "no regression"},
    {"-lock", "", "regression", "total cpu_time is"},
    {"-lock", "wall_time", "unchanged", "no regression"},
    {"python", "", "inconclusive", "too much noise"}, /* its CPU time varies by a factor of 2 */
    {"trade", "", "improvement", "the price: tidy"},
    {"trade", "functions", "regression", "tidy is"},
    {"trade", "total", "improvement", "outside the gate: tidy"},
    {"inlined", "", "unchanged", "caller took over"},
    {"-inlined", "", "unchanged", "no regression"},
    {"instant", "", "improvement", "wall time is"},
    {"-instant", "", "regression", "the largest part: work is new"},
    {"shorter-sleep", "", "improvement", "wall time is"},
    {"-shorter-sleep", "", "regression", "where it waits"},
    {"-shorter-sleep", "peak_memory", "unchanged", "no regression"},
    {"less-waiting", "", "improvement", "the price: more cpu_time, and work is"},
    {"less-waiting", "total", "regression", "total cpu_time is"},
    {"-less-waiting", "", "regression", "wall time is"},
    {"stalls", "", "regression", "runs of the candidate stalled"},
    {"stalls", "total functions", "unchanged", "no regression"},
    {"orphan", "", "regression", "leaves processes running"},
    {"slowed-function", "", "regression", "medium is"},
    {"slowed-function", "total", "unchanged", "outside the gate: medium"},
};

static void assert_words_fit_numbers(const pmx_value *rows)
{
    PMX_EACH (row, rows)
        if (pmx_flag(row, "certain") && same(pmx_text(row, "classification", ""), "unchanged"))
            ck_assert_double_le(fabs(pmx_number(row, "delta_pct", 0)), 5);
}

START_TEST(recorded_experiments_come_out_right)
{
    load(experiments[_i].recording, MAX_RUNS);
    set_gate(experiments[_i].gate);
    run_ab(false);
    assert_verdict(experiments[_i].outcome, experiments[_i].words);
    assert_words_fit_numbers(pmx_get(reply, "rows"));
    assert_words_fit_numbers(pmx_get(reply, "resources"));
    const pmx_value *cpu_time = list_find(pmx_get(reply, "resources"), "name", "cpu_time");
    ck_assert_double_eq(pmx_number(cpu_time, "candidate_value", NAN),
                        pmx_number(reply, "total_candidate", NAN));
}
END_TEST

START_TEST(a_few_stalls_are_no_pass)
{
    load("stalls", 30);
    run_ab(false);
    assert_verdict("inconclusive", "stalled");
}
END_TEST

START_TEST(one_pair_shows_a_gross_change_only)
{
    load(_i ? "instant" : "inlined", 1);
    run_ab(false);
    assert_verdict(_i ? "improvement" : "inconclusive", _i ? "better" : "one pair");
    PMX_EACH (row, pmx_get(reply, "rows"))
        ck_assert_str_ne(pmx_text(row, "classification", ""), "regression");
}
END_TEST

START_TEST(other_output_is_said_and_fails_only_under_its_gate)
{
    static const struct {
        enum outputs outputs;
        const char *gate, *outcome, *words;
    } cases[] = {{OUTPUTS_DIFFER, "", "improvement", "but the output differs"},
                 {OUTPUTS_DIFFER, "output wall_time", "regression", "output differs"},
                 {OUTPUTS_UNKNOWN, "output wall_time", "inconclusive", "output varies"},
                 {OUTPUTS_MATCH, "output wall_time", "improvement", "wall time"},
                 {OUTPUTS_MATCH, "output", "unchanged", "no regression"}};
    load("instant", MAX_RUNS);
    comparison.outputs = cases[_i].outputs;
    set_gate(cases[_i].gate);
    run_ab(false);
    assert_verdict(cases[_i].outcome, cases[_i].words);
}
END_TEST

START_TEST(the_plain_rule_knows_no_trades_and_no_wall_time)
{
    load(_i ? "stalls" : "trade", MAX_RUNS);
    pmx_put_number(params, "noise_floor_pct", 5);
    run_ab(true);
    assert_verdict(_i ? "unchanged" : "regression", _i ? "no regression" : "tidy is");
}
END_TEST

START_TEST(compare_keeps_its_rule_unless_given_a_gate)
{
    static const char *const cases[][4] = {
        {"trade", "", "regression", "tidy is"},
        {"trade", "total functions", "improvement", "the price: tidy"},
        {"inlined", "", "regression", "caller is"},
        {"inlined", "total functions", "unchanged", "took over"},
        {"-shorter-sleep", "wall_time", "regression", "wall time is"}};
    load(cases[_i][0], MAX_RUNS);
    set_gate(cases[_i][1]);
    ck_assert_int_eq(compare_results(result[BASELINE], result[CANDIDATE], params, reply), PMX_OK);
    assert_verdict(cases[_i][2], cases[_i][3]);
}
END_TEST

START_TEST(the_largest_changes_lead_whatever_the_page)
{
    load("trade", MAX_RUNS);
    pmx_put_number(params, "offset", 1000);
    run_ab(false);
    AUTO_BUF struct buf names = {0};
    PMX_EACH (row, pmx_get(reply, "largest_changes"))
        buf_join(&names, " ", pmx_text(row, "function", ""));
    ck_assert_str_eq(buf_text(&names), "work tidy");
    ck_assert_uint_eq(pmx_count(pmx_get(reply, "rows")), 0);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("decision");
    TCase *tests = tcase_create("recorded");
    tcase_set_timeout(tests, 180);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, recorded_experiments_come_out_right, 0, COUNT_OF(experiments));
    tcase_add_test(tests, a_few_stalls_are_no_pass);
    tcase_add_loop_test(tests, one_pair_shows_a_gross_change_only, 0, 2);
    tcase_add_loop_test(tests, other_output_is_said_and_fails_only_under_its_gate, 0, 5);
    tcase_add_loop_test(tests, the_plain_rule_knows_no_trades_and_no_wall_time, 0, 2);
    tcase_add_loop_test(tests, compare_keeps_its_rule_unless_given_a_gate, 0, 5);
    tcase_add_test(tests, the_largest_changes_lead_whatever_the_page);
    suite_add_tcase(suite, tests);
    return suite;
}
