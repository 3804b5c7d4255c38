/* The error rates, on seeded noise. A quarter of a second is 250 samples at 1 kHz, and 1000 at the
 * rate that `ab` chooses. Then 38 pairs are 20 s, and 80 pairs are the default 45 s. */
#include "tests/compare/simulation.h"
#include "tests/unit.h"

static const enum machine usable_machines[] = {QUIET, HEAVY_TAILS, DRIFTING};

START_TEST(identical_loops_raise_no_alarm)
{
    struct scenario scenario = {STEADY_LOOP, _i, .samples = 250, .runs = {38}};
    ck_assert_uint_le(simulate_ab(&scenario, 1000).count[REGRESSION], 10);
    scenario.samples = 1000;
    ck_assert_uint_le(simulate_ab(&scenario, 1000).count[REGRESSION], 10);
}
END_TEST

START_TEST(identical_scripts_raise_no_alarm)
{
    struct scenario scenario = {SCRIPT, _i, .samples = 250, .runs = {80}};
    ck_assert_uint_le(simulate_ab(&scenario, 300).count[REGRESSION], 3);
}
END_TEST

START_TEST(a_few_long_runs_raise_no_alarm)
{
    /* One time in 64, three pairs on two speeds look exactly like a slower candidate. */
    for (uint32_t pairs = 1; pairs <= 6; pairs += _i == TWO_SPEEDS && pairs == 1 ? 3 : 1) {
        struct scenario scenario = {STEADY_LOOP, _i, .samples = 5000, .runs = {pairs}};
        ck_assert_uint_le(simulate_ab(&scenario, 1000).count[REGRESSION], 10);
    }
}
END_TEST

START_TEST(a_slowdown_of_a_tenth_is_caught_and_named)
{
    struct scenario scenario = {STEADY_LOOP, usable_machines[_i], 250, 0.10, .runs = {38}};
    struct outcomes outcomes = simulate_ab(&scenario, 400);
    ck_assert_uint_ge(outcomes.named, 380);
    ck_assert_uint_ge(outcomes.covered, 396);
    ck_assert_double_lt(outcomes.mean_pairs, 25);

    scenario = (struct scenario){SCRIPT, usable_machines[_i], 1000, 0.10, .runs = {38}};
    ck_assert_uint_ge(simulate_ab(&scenario, 100).named, 95);
}
END_TEST

START_TEST(a_gross_slowdown_is_caught_though_few_pairs_fit)
{
    for (uint32_t pairs = 1; pairs <= 3; pairs++) {
        struct scenario scenario = {STEADY_LOOP, _i, 1000, 20, .runs = {pairs}};
        ck_assert_uint_ge(simulate_ab(&scenario, 200).count[REGRESSION], 195);
    }
}
END_TEST

START_TEST(a_slowdown_is_not_passed_as_unchanged)
{
    struct scenario scenario = {STEADY_LOOP, _i, 250, 0.06, .runs = {38}};
    ck_assert_uint_le(simulate_ab(&scenario, 400).count[UNCHANGED], 20);
}
END_TEST

START_TEST(a_slowdown_within_the_threshold_passes)
{
    struct scenario scenario = {STEADY_LOOP, usable_machines[_i], 250, 0.02, .runs = {80}};
    ck_assert_uint_le(simulate_ab(&scenario, 300).count[REGRESSION], 3);
}
END_TEST

START_TEST(a_gain_is_an_improvement)
{
    struct scenario scenario = {STEADY_LOOP, usable_machines[_i], 250, -0.3, .runs = {38}};
    struct outcomes outcomes = simulate_ab(&scenario, 200);
    ck_assert_uint_ge(outcomes.count[IMPROVEMENT], 190);
    ck_assert_double_lt(outcomes.mean_pairs, 20);
}
END_TEST

START_TEST(unchanged_stops_early)
{
    struct scenario scenario = {STEADY_LOOP, usable_machines[_i], .samples = 1000, .runs = {100}};
    struct outcomes outcomes = simulate_ab(&scenario, 200);
    ck_assert_uint_ge(outcomes.count[UNCHANGED], 195);
    ck_assert_double_lt(outcomes.mean_pairs, 25);
}
END_TEST

START_TEST(repeats_of_any_number_raise_no_alarm)
{
    static const uint32_t runs[][SIDES] = {{5, 5}, {3, 12}, {30, 3}, {15, 15}};
    static const enum machine machines[] = {QUIET, HEAVY_TAILS, TWO_SPEEDS};
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        struct scenario scenario = {STEADY_LOOP, machines[i], .samples = 2500,
                                    .runs = {runs[_i][BASELINE], runs[_i][CANDIDATE]}};
        ck_assert_uint_le(simulate_compare(&scenario, 1000).count[REGRESSION], 10);
    }
}
END_TEST

START_TEST(repeats_catch_a_slowdown)
{
    struct scenario scenario = {STEADY_LOOP, QUIET, 1000, 0.10, .runs = {10, 10}};
    ck_assert_uint_ge(simulate_compare(&scenario, 200).named, 190);
}
END_TEST

START_TEST(sampling_error_explains_what_trips_the_plain_rule)
{
    struct scenario scenario = {SCRIPT, QUIET, .samples = 20000, .runs = {1, 1}, .plain = true};
    ck_assert_uint_ge(simulate_compare(&scenario, 200).count[REGRESSION], 180);
    scenario.plain = false; /* what is left comes from the total, which the plain rule judges */
    ck_assert_uint_le(simulate_compare(&scenario, 200).count[REGRESSION], 8);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("error rates");
    TCase *tests = tcase_create("simulated");
    tcase_set_timeout(tests, 180);
    int usable = COUNT_OF(usable_machines);
    tcase_add_loop_test(tests, identical_loops_raise_no_alarm, 0, MACHINES);
    tcase_add_loop_test(tests, identical_scripts_raise_no_alarm, HEAVY_TAILS, TWO_SPEEDS + 1);
    tcase_add_loop_test(tests, a_few_long_runs_raise_no_alarm, 0, MACHINES);
    tcase_add_loop_test(tests, a_slowdown_of_a_tenth_is_caught_and_named, 0, usable);
    tcase_add_loop_test(tests, a_gross_slowdown_is_caught_though_few_pairs_fit, 0, MACHINES);
    tcase_add_loop_test(tests, a_slowdown_is_not_passed_as_unchanged, 0, MACHINES);
    tcase_add_loop_test(tests, a_slowdown_within_the_threshold_passes, 0, usable);
    tcase_add_loop_test(tests, a_gain_is_an_improvement, 0, usable);
    tcase_add_loop_test(tests, unchanged_stops_early, 0, usable);
    tcase_add_loop_test(tests, repeats_of_any_number_raise_no_alarm, 0, 4);
    tcase_add_test(tests, repeats_catch_a_slowdown);
    tcase_add_test(tests, sampling_error_explains_what_trips_the_plain_rule);
    suite_add_tcase(suite, tests);
    return suite;
}
