/* Verdicts on results that no simple file can express: repeats, ratios, ranks, other machines. */
#include "core/result/result.h"
#include "plugins/compare/operations.h"
#include "tests/unit.h"
#include <profmux/sdk/matching.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#define ASSERT_OUTCOME(expected)                                                                   \
    ck_assert_msg(same(said("outcome"), expected), "%s", said("reason"))
#define ASSERT_NEAR(value, expected) ck_assert_double_eq_tol(value, expected, 1e-6)

enum { TIME = 1, CYCLES, INSTRUCTIONS, IPC, OCCUPANCY };

static pmx_result *result[SIDES];
static pmx_value *params, *reply;

static void set_up(void)
{
    static const struct pmx_metric metrics[] = {
        {.name = "cpu_time", .unit = "seconds"},
        {.name = "cycles"},
        {.name = "instructions"},
        {.name = "ipc",
         .aggregate = PMX_RATIO,
         .better = PMX_HIGHER_IS_BETTER,
         .numerator = INSTRUCTIONS,
         .denominator = CYCLES},
        {.name = "occupancy", .aggregate = PMX_MEAN, .better = PMX_HIGHER_IS_BETTER}};
    for (enum side side = BASELINE; side < SIDES; side++) {
        result[side] = result_new(NULL);
        for (size_t i = 0; i < COUNT_OF(metrics); i++) {
            struct pmx_metric metric = metrics[i];
            metric.size = sizeof metric;
            pmx->add_metric(result[side], &metric);
        }
    }
    params = pmx_new_map();
    pmx_put_number(params, "threshold_pct", 5);
    pmx_put_number(params, "noise_floor_pct", 1);
    reply = NULL;
}

static void tear_down(void)
{
    result_free(result[BASELINE]);
    result_free(result[CANDIDATE]);
    pmx->value_free(params);
    pmx->value_free(reply);
}

static void add(enum side side, const char *function, uint32_t run, uint32_t metric, double value,
                uint64_t count)
{
    struct pmx_frame frame = {.size = sizeof frame, .function = function, .module = "app"};
    struct pmx_labels labels = {.size = sizeof labels, .repeat = run};
    struct pmx_sample sample = {
        .size = sizeof sample,
        .stack = pmx->add_stack(result[side], 0, pmx->add_frame(result[side], &frame)),
        .labels = pmx->add_labels(result[side], &labels),
        .metric = metric,
        .value = value,
        .count = count};
    pmx->add_sample(result[side], &sample);
}

/* 6, 3 and 1 s at 1 kHz. Runs differ by `spread`, in a fixed pattern that averages 0 over 5. */
static void add_runs(enum side side, uint32_t runs, double spread, double machine, double medium)
{
    for (uint32_t run = 0; run < runs; run++) {
        double scale = machine * (1 + spread * ((run + 2) % 5 - 2.0));
        add(side, "heavy", run, TIME, 6 * scale, 6000 * scale);
        add(side, "medium", run, TIME, 3 * scale * medium, 3000 * scale * medium);
        add(side, "light", run, TIME, 1 * scale, 1000 * scale);
    }
}

static pmx_value *facts(enum side side)
{
    return pmx->result_info(result[side]);
}

static int status_of(pmx_result *baseline, pmx_result *candidate)
{
    pmx->value_free(reply);
    reply = pmx_new_map();
    return compare_results(baseline, candidate, params, reply);
}

static void compare(void)
{
    ck_assert_int_eq(status_of(result[BASELINE], result[CANDIDATE]), PMX_OK);
}

static const char *said(const char *key)
{
    return pmx_text(pmx_get(reply, "verdict"), key, "");
}

static double cell(const char *function, const char *key)
{
    return pmx_number(list_find(pmx_get(reply, "rows"), "function", function), key, NAN);
}

static bool noted(const char *part)
{
    PMX_EACH (note, pmx_get(reply, "notes"))
        if (strstr(pmx->value_text(note), part))
            return true;
    return false;
}

START_TEST(unequal_repeats_are_compared_by_the_run)
{
    add_runs(BASELINE, 5, 0.002, 1, 1);
    add_runs(CANDIDATE, 10, 0.002, 1, 1.1);
    compare();
    ASSERT_OUTCOME("regression");
    ck_assert_str_eq(said("method"), "repeated_runs");
    ck_assert_str_eq(said("function"), "medium");
    ASSERT_NEAR(pmx_number(reply, "total_baseline", 0), 10);
    ASSERT_NEAR(cell("medium", "candidate_value"), 3.3);
    ck_assert(cell("medium", "ci_low_pct") > 0 && cell("medium", "ci_high_pct") > 10);
}
END_TEST

START_TEST(noisy_repeats_are_inconclusive_and_say_what_to_run)
{
    add_runs(BASELINE, 5, 0.1, 1, 1);
    add_runs(CANDIDATE, 5, 0.1, 1.08, 1);
    compare();
    ASSERT_OUTCOME("inconclusive");
    ck_assert_ptr_nonnull(strstr(said("reason"), "repeat=20"));
    ck_assert(pmx_flag(pmx_get(reply, "verdict"), "passed"));
    pmx_put_text(params, "method", "threshold");
    compare();
    ASSERT_OUTCOME("regression");
}
END_TEST

START_TEST(two_noisy_runs_show_a_gross_change)
{
    for (uint32_t run = 0; run < 2; run++) {
        add(BASELINE, "f", run, TIME, run ? 1 : 1.5, 1000);
        add(CANDIDATE, "f", run, TIME, run ? 6 : 20, 10000);
    }
    compare();
    ASSERT_OUTCOME("regression");
    ck_assert_str_eq(said("function"), "f");
    ck_assert_int_eq(status_of(result[CANDIDATE], result[BASELINE]), PMX_OK);
    ASSERT_OUTCOME("improvement");
    add(BASELINE, "f", 0, TIME, 0.5, 500);
    compare();
    ASSERT_OUTCOME("inconclusive");
    ck_assert_ptr_nonnull(strstr(said("reason"), "too few runs"));
}
END_TEST

START_TEST(one_rank_is_not_compared_with_a_group)
{
    for (enum side side = BASELINE; side < SIDES; side++) {
        add_runs(side, 1, 0, side ? 0.5 : 1, 1);
        pmx_put_number(facts(side), "rank_count", 2);
        pmx_put_text(facts(side), "group", side ? "after" : "before");
    }
    compare();
    ck_assert(noted("candidate: This is rank 0 alone"));
    pmx_put_number(pmx_list(facts(BASELINE), "ranks"), NULL, 0);
    pmx_put_number(pmx_list(facts(BASELINE), "ranks"), NULL, 1);
    ck_assert_int_eq(status_of(result[BASELINE], result[CANDIDATE]), PMX_INVALID_ARGUMENT);
    ck_assert_ptr_nonnull(strstr(pmx_text(pmx->error(), "hint", ""), "after"));
    ck_assert_int_eq(status_of(result[CANDIDATE], result[BASELINE]), PMX_INVALID_ARGUMENT);
}
END_TEST

START_TEST(a_longer_wait_is_noted)
{
    add_runs(BASELINE, 5, 0.001, 1, 1);
    add_runs(CANDIDATE, 10, 0.001, 1, 1);
    pmx_put_number(facts(BASELINE), "elapsed_sec", 50);
    pmx_put_number(facts(CANDIDATE), "elapsed_sec", _i ? 200 : 102);
    compare();
    ASSERT_OUTCOME("unchanged");
    ck_assert_int_eq(noted("of wall time"), _i);
}
END_TEST

START_TEST(a_ratio_is_not_blamed_on_a_tiny_function)
{
    for (enum side side = BASELINE; side < SIDES; side++) {
        add(side, "solve", 0, CYCLES, side ? 5e9 : 4e9, 0);
        add(side, "solve", 0, INSTRUCTIONS, 8e9, 0);
        add(side, "other", 0, CYCLES, 4e9, 0);
        add(side, "other", 0, INSTRUCTIONS, 8e9, 0);
        add(side, "tiny", 0, CYCLES, side ? 9e6 : 1e6, 0);
        add(side, "tiny", 0, INSTRUCTIONS, 3e6, 0);
    }
    pmx_put_text(params, "metric", "ipc");
    pmx_put_number(params, "noise_floor_pct", 100);
    compare();
    ASSERT_OUTCOME("regression");
    ck_assert_str_eq(said("function"), "solve");
}
END_TEST

START_TEST(a_candidate_that_is_slow_now_and_then_is_not_unchanged)
{
    add_runs(BASELINE, 20, 0.001, 1, 1);
    add_runs(CANDIDATE, 20, 0.001, 1, 1);
    add(CANDIDATE, "medium", 7, TIME, 40, 40000);
    compare();
    ASSERT_OUTCOME("inconclusive");
    ck_assert(noted("the total changes by +20.0%"));
}
END_TEST

START_TEST(a_slower_machine_passes_and_a_slowed_function_on_it_fails)
{
    pmx_put_text(facts(BASELINE), "cpu_model", "Fast CPU");
    pmx_put_text(facts(CANDIDATE), "cpu_model", "Slow CPU");
    uint32_t runs = _i ? 5 : 1;
    add_runs(BASELINE, runs, 0.01, 1, 1);
    add_runs(CANDIDATE, runs, 0.01, 1.3, 1);
    compare();
    ASSERT_OUTCOME("unchanged");
    ck_assert_ptr_nonnull(strstr(said("reason"), "totals were not judged"));
    ASSERT_NEAR(pmx_number(reply, "total_delta_pct", 0), 30);
    ASSERT_NEAR(pmx_number(reply, "candidate_scale", 0), 1 / 1.3);
    ASSERT_NEAR(cell("heavy", "delta_pct"), 0);

    for (uint32_t run = 0; run < runs; run++)
        add(CANDIDATE, "medium", run, TIME, 0.9, 900);
    compare();
    ASSERT_OUTCOME("regression");
    ck_assert_str_eq(said("function"), "medium");
}
END_TEST

START_TEST(on_another_machine_a_new_function_is_no_gain_for_the_others)
{
    pmx_put_text(facts(BASELINE), "cpu_model", "One CPU");
    pmx_put_text(facts(CANDIDATE), "cpu_model", "Another CPU");
    add_runs(BASELINE, 1, 0, 1, 1);
    add_runs(CANDIDATE, 1, 0, 1, 1);
    add(CANDIDATE, "new", 0, TIME, 2.5, 2500);
    compare();
    ASSERT_OUTCOME("inconclusive");
    ck_assert_ptr_nonnull(strstr(said("reason"), "20.0%"));
    add(BASELINE, "renamed", 0, TIME, 2.5, 2500);
    compare();
    ASSERT_OUTCOME("unchanged");
}
END_TEST

START_TEST(one_cpu_in_two_spellings_is_one_cpu)
{
    pmx_put_text(facts(BASELINE), "cpu_model", "AMD EPYC  7763 ");
    pmx_put_text(facts(CANDIDATE), "cpu_model", "AMD Epyc 7763");
    add_runs(BASELINE, 1, 0, 1, 1);
    add_runs(CANDIDATE, 1, 0, 1.3, 1);
    compare();
    ASSERT_OUTCOME("regression");
}
END_TEST

START_TEST(a_falling_ratio_is_a_regression_where_more_is_better)
{
    for (enum side side = BASELINE; side < SIDES; side++) {
        add(side, "solve", 0, CYCLES, side ? 5e9 : 4e9, side ? 50000 : 40000);
        add(side, "solve", 0, INSTRUCTIONS, 8e9, 80000);
        add(side, "tiny", 0, CYCLES, side ? 9e6 : 1e6, 0);
        add(side, "tiny", 0, INSTRUCTIONS, 1e6, 0);
    }
    pmx_put_text(params, "metric", "ipc");
    compare();
    ASSERT_OUTCOME("regression");
    ASSERT_NEAR(cell("solve", "baseline_value"), 2);
    ASSERT_NEAR(cell("solve", "delta_pct"), -20);
    ck_assert(cell("solve", "ci_low_pct") < -20 && cell("solve", "ci_high_pct") < 0);
    ck_assert_ptr_null(strstr(said("reason"), "tiny"));
    ck_assert_int_eq(status_of(result[CANDIDATE], result[BASELINE]), PMX_OK);
    ASSERT_OUTCOME("improvement");
}
END_TEST

START_TEST(means_are_weighted_also_across_clones)
{
    add(BASELINE, "kernel", 0, OCCUPANCY, 80, 4);
    add(BASELINE, "gone", 0, OCCUPANCY, 80, 1);
    add(CANDIDATE, "kernel", 0, OCCUPANCY, 80, 3);
    add(CANDIDATE, "kernel.part.0", 0, OCCUPANCY, 40, 1);
    pmx_put_text(params, "metric", "occupancy");
    compare();
    ASSERT_OUTCOME("regression");
    ck_assert_str_eq(said("method"), "threshold");
    ASSERT_NEAR(cell("kernel", "candidate_value"), 70);
    ASSERT_NEAR(pmx_number(pmx_get(reply, "verdict"), "worst_regression_pct", 0), 12.5);
    ck_assert(isnan(cell("gone", "candidate_value")));
}
END_TEST

START_TEST(a_failed_candidate_never_passes)
{
    static const char *const endings[][2] = {
        {"{\"app_signal\": 11}", "signal 11"},
        {"{\"app_exit_code\": 2}", "status 2"},
        {"{\"timed_out\": true, \"app_signal\": 15}", "timed out"},
        {"{\"cancelled\": true}", "cancelled"},
        {"{\"missing_ranks\": 2}", "lacks 2 of its ranks"}};
    add_runs(BASELINE, 1, 0, 1, 1);
    add_runs(CANDIDATE, 1, 0, 0.5, 1);
    AUTO_VALUE pmx_value *ending = pmx->value_parse(endings[_i][0], strlen(endings[_i][0]));
    put_all(facts(CANDIDATE), ending);
    pmx_put_flag(params, "fail_on_regression", true);
    ck_assert_int_eq(status_of(result[BASELINE], result[CANDIDATE]), PMX_REGRESSION);
    ck_assert_ptr_nonnull(strstr(said("reason"), endings[_i][1]));
}
END_TEST

START_TEST(an_empty_candidate_never_passes_and_an_empty_baseline_tells_nothing)
{
    add_runs(BASELINE, 1, 0, 1, 1);
    pmx_result *bare = result_new(NULL);
    pmx_result *empty = _i ? bare : result[CANDIDATE];
    ck_assert_int_eq(status_of(result[BASELINE], empty), PMX_OK);
    ASSERT_OUTCOME("regression");
    ck_assert_int_eq(status_of(empty, result[BASELINE]), PMX_OK);
    ASSERT_OUTCOME("inconclusive");
    result_free(bare);
}
END_TEST

START_TEST(a_further_metric_may_be_zero)
{
    add_runs(BASELINE, 1, 0, 1, 1);
    add_runs(CANDIDATE, 1, 0, 1, 1);
    add(BASELINE, "heavy", 0, CYCLES, 100, 0);
    pmx_put_text(params, "metric", "cycles");
    compare();
    ASSERT_OUTCOME("improvement");
    ck_assert_int_eq(status_of(result[CANDIDATE], result[BASELINE]), PMX_OK);
    ASSERT_OUTCOME("regression");
}
END_TEST

START_TEST(other_backends_and_configs_are_noted)
{
    for (enum side side = BASELINE; side < SIDES; side++) {
        add_runs(side, 1, 0, 1, 1);
        pmx_put_text(facts(side), "backend", side ? "perf" : "native");
        pmx_put_text(facts(side), "analysis", side ? "assess" : "tbp");
    }
    compare();
    ck_assert(noted("backends differ") && noted("configs differ"));
}
END_TEST

START_TEST(other_samplers_are_noted)
{
    for (enum side side = BASELINE; side < SIDES; side++) {
        add_runs(side, 1, 0, 1, 1);
        pmx_put_text(pmx_map(facts(side), "platform_info"), "sampler",
                     side && _i ? "ptrace" : "perf_event_open");
    }
    compare();
    ck_assert_int_eq(noted("samplers differ"), _i);
}
END_TEST

START_TEST(exact_counts_are_judged_to_the_last_digit_on_any_cpu)
{
    for (enum side side = BASELINE; side < SIDES; side++) {
        pmx_put_text(pmx_list(facts(side), "exact_metrics"), NULL, "instructions");
        pmx_put_text(facts(side), "cpu_model", side ? "One CPU" : "Another CPU");
        add(side, "heavy", 0, INSTRUCTIONS, 7000, 0);
        add(side, "medium", 0, INSTRUCTIONS, side ? 3030 : 3000, 0);
    }
    pmx_put_text(params, "metric", "instructions");
    pmx_put_number(params, "threshold_pct", 0.5);
    compare();
    ASSERT_OUTCOME("regression");
    ck_assert_str_eq(said("method"), "exact_counts");
    ASSERT_NEAR(cell("medium", "delta_pct"), 1);
}
END_TEST

START_TEST(names_of_the_first_release_that_cannot_be_paired_are_no_pass)
{
    for (enum side side = BASELINE; side < SIDES; side++) {
        pmx_put_text(facts(side), "backend", "native");
        if (side == CANDIDATE || !_i)
            pmx_put_number(facts(side), NAMING_FACT, NAMING_VERSION);
        add(side, "_PyEval_EvalFrameDefault", 0, TIME, side ? 1 : 9, side ? 1000 : 9000);
    }
    add(CANDIDATE, "parse", 0, TIME, 8, 8000);
    compare();
    ASSERT_OUTCOME(_i ? "inconclusive" : "unchanged");
    ck_assert_int_eq(strstr(said("reason"), "baseline was stored by profmux 1.0") != NULL, _i);
}
END_TEST

START_TEST(an_absurd_number_of_runs_is_refused)
{
    add(BASELINE, "f", UINT32_MAX, TIME, 1, 1);
    ck_assert_int_eq(status_of(result[BASELINE], result[BASELINE]), PMX_BAD_INPUT);
}
END_TEST

START_TEST(a_result_compared_with_itself_never_fails)
{
    static const char *const metrics[] = {"cpu_time", "cycles", "ipc", "occupancy"};
    unsigned short random[3] = {7, 7, _i};
    uint32_t runs = 1 + nrand48(random) % (_i % 2 ? 40 : 2);
    for (long left = 1 + nrand48(random) % 500; left > 0; left--) {
        AUTO_FREE char *name = xasprintf("f%ld%s", nrand48(random) % 60, left % 3 ? "" : ".cold");
        for (uint32_t metric = TIME; metric <= OCCUPANCY; metric += metric == INSTRUCTIONS ? 2 : 1)
            add(BASELINE, name, nrand48(random) % runs, metric, exp(30 * erand48(random) - 15),
                _i % 3 ? nrand48(random) % 100 : 0);
    }
    pmx_put_flag(params, "fail_on_regression", true);
    pmx_put_flag(params, "fail_on_inconclusive", true);
    pmx_put_number(params, "threshold_pct", _i % 5);
    pmx_put_number(params, "noise_floor_pct", _i % 4);
    for (size_t i = 0; i < 2 * COUNT_OF(metrics); i++) {
        pmx_put_text(params, "metric", metrics[i / 2]);
        pmx_put_text(params, "method", i % 2 ? "auto" : "threshold");
        ck_assert_int_eq(status_of(result[BASELINE], result[BASELINE]), PMX_OK);
        PMX_EACH (row, pmx_get(reply, "rows"))
            ck_assert_str_eq(pmx_text(row, "classification", ""), "unchanged");
    }
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("verdict");
    TCase *tests = tcase_create("results");
    tcase_set_timeout(tests, 180);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, unequal_repeats_are_compared_by_the_run);
    tcase_add_test(tests, noisy_repeats_are_inconclusive_and_say_what_to_run);
    tcase_add_test(tests, two_noisy_runs_show_a_gross_change);
    tcase_add_test(tests, one_rank_is_not_compared_with_a_group);
    tcase_add_loop_test(tests, a_longer_wait_is_noted, 0, 2);
    tcase_add_test(tests, a_ratio_is_not_blamed_on_a_tiny_function);
    tcase_add_test(tests, a_candidate_that_is_slow_now_and_then_is_not_unchanged);
    tcase_add_loop_test(tests, a_slower_machine_passes_and_a_slowed_function_on_it_fails, 0, 2);
    tcase_add_test(tests, on_another_machine_a_new_function_is_no_gain_for_the_others);
    tcase_add_test(tests, one_cpu_in_two_spellings_is_one_cpu);
    tcase_add_test(tests, a_falling_ratio_is_a_regression_where_more_is_better);
    tcase_add_test(tests, means_are_weighted_also_across_clones);
    tcase_add_loop_test(tests, a_failed_candidate_never_passes, 0, 5);
    tcase_add_loop_test(tests, an_empty_candidate_never_passes_and_an_empty_baseline_tells_nothing,
                        0, 2);
    tcase_add_test(tests, a_further_metric_may_be_zero);
    tcase_add_test(tests, other_backends_and_configs_are_noted);
    tcase_add_loop_test(tests, other_samplers_are_noted, 0, 2);
    tcase_add_test(tests, exact_counts_are_judged_to_the_last_digit_on_any_cpu);
    tcase_add_loop_test(tests, names_of_the_first_release_that_cannot_be_paired_are_no_pass, 0, 2);
    tcase_add_test(tests, an_absurd_number_of_runs_is_refused);
    tcase_add_loop_test(tests, a_result_compared_with_itself_never_fails, 0, 60);
    suite_add_tcase(suite, tests);
    return suite;
}
