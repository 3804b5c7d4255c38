/* Steps and drift in seeded series of 40 results, whose noise is 1%. */
#include "plugins/compare/change_points.h"
#include "tests/unit.h"

#include <math.h>
#include <stdlib.h>

#define POINTS 40
#define TRIALS 1000
#define NOISE 0.01

static unsigned short seed[3];
static double values[POINTS];

static void set_up(void)
{
    seed[0] = seed[1] = seed[2] = 15;
}

static double normal(void)
{
    double radius = sqrt(-2 * log(1 - erand48(seed)));
    return radius * cos(2 * M_PI * erand48(seed));
}

/* With `spikes`, one result in 30 is from a disturbed machine. */
static void make_flat(bool spikes)
{
    for (size_t i = 0; i < POINTS; i++) {
        values[i] = 3 * (1 + NOISE * normal());
        if (spikes && erand48(seed) < 1.0 / 30)
            values[i] *= 1.05 + erand48(seed);
    }
}

static void add_step(size_t at, double factor)
{
    for (size_t i = at; i < POINTS; i++)
        values[i] *= factor;
}

static double size_of(const struct trend *trend, size_t change)
{
    const struct change_point *point = &trend->changes[change];
    return trend->levels[point->first_new] / trend->levels[point->last_old] - 1;
}

static bool is_step_near(const struct change_point *change, size_t at)
{
    return !is_drift(change) && change->first_new + 1 >= at && change->first_new <= at + 1;
}

START_TEST(flat_series_seldom_show_a_change)
{
    static const size_t lengths[] = {6, 10, 20, POINTS};
    unsigned alarms = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        make_flat(_i % 2);
        struct trend trend = find_trend(values, lengths[_i / 2], 0);
        alarms += trend.change_count > 0;
        trend_free(&trend);
    }
    ck_assert_uint_le(alarms, TRIALS / 100);
}
END_TEST

START_TEST(a_step_of_5_percent_is_placed_within_one_point)
{
    unsigned placed = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        size_t at = 5 + (size_t)trial % (POINTS - 10);
        make_flat(_i);
        add_step(at, trial % 2 ? 1.05 : 0.95);
        struct trend trend = find_trend(values, POINTS, 0);
        placed += trend.change_count == 1 && is_step_near(&trend.changes[0], at) &&
                  fabs(fabs(size_of(&trend, 0)) - 0.05) < 0.02;
        trend_free(&trend);
    }
    ck_assert_uint_ge(placed, _i ? 950 : 980);
}
END_TEST

START_TEST(several_steps_are_no_drift)
{
    unsigned right = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        make_flat(false);
        add_step(10, 1.08);
        add_step(20, 1.08);
        add_step(30, _i ? 1.08 : 0.9);
        struct trend trend = find_trend(values, POINTS, 0);
        right += trend.change_count == 3 && is_step_near(&trend.changes[0], 10) &&
                 is_step_near(&trend.changes[1], 20) && is_step_near(&trend.changes[2], 30);
        trend_free(&trend);
    }
    ck_assert_uint_ge(right, 950);
}
END_TEST

START_TEST(a_drift_of_a_quarter_percent_a_result_is_found)
{
    unsigned found = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        make_flat(false);
        for (size_t at = 1; at < POINTS; at++)
            add_step(at, 1.0025);
        struct trend trend = find_trend(values, POINTS, 0);
        found += trend.change_count == 1 && is_drift(&trend.changes[0]) &&
                 fabs(size_of(&trend, 0) - 0.1) < 0.035;
        trend_free(&trend);
    }
    ck_assert_uint_ge(found, 950);
}
END_TEST

START_TEST(exact_counts_show_a_small_step_and_a_creep)
{
    for (size_t i = 0; i < POINTS; i++)
        values[i] = _i ? 1e9 * (1 + 0.001 * (double)i) : 1e9 + 1e7 * (i >= 7);
    struct trend trend = find_trend(values, POINTS, 0);
    ck_assert_uint_eq(trend.change_count, 1);
    ck_assert_int_eq(is_drift(&trend.changes[0]), _i);
    ck_assert_double_eq_tol(size_of(&trend, 0), _i ? 0.039 : 0.01, 0.001);
    trend_free(&trend);
}
END_TEST

START_TEST(a_function_that_appears_is_a_step_and_a_few_samples_are_not)
{
    for (size_t i = 0; i < POINTS; i++)
        values[i] = (i >= 30) * (_i ? 0.5 : 0.001 * (i % 4 == 0));
    struct trend trend = find_trend(values, POINTS, 0.001);
    ck_assert_uint_eq(trend.change_count, _i);
    trend_free(&trend);
}
END_TEST

START_TEST(a_short_series_has_only_a_level)
{
    double few[] = {0, 0, 9, 9, 9};
    struct trend trend = find_trend(few, _i, 0);
    ck_assert_uint_eq(trend.change_count, 0);
    ck_assert(isfinite(trend.levels[0]));
    trend_free(&trend);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("change points");
    TCase *tests = tcase_create("seeded");
    tcase_set_timeout(tests, 180);
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_loop_test(tests, flat_series_seldom_show_a_change, 0, 8);
    tcase_add_loop_test(tests, a_step_of_5_percent_is_placed_within_one_point, 0, 2);
    tcase_add_loop_test(tests, several_steps_are_no_drift, 0, 2);
    tcase_add_test(tests, a_drift_of_a_quarter_percent_a_result_is_found);
    tcase_add_loop_test(tests, exact_counts_show_a_small_step_and_a_creep, 0, 2);
    tcase_add_loop_test(tests, a_function_that_appears_is_a_step_and_a_few_samples_are_not, 0, 2);
    tcase_add_loop_test(tests, a_short_series_has_only_a_level, 1, 6);
    suite_add_tcase(suite, tests);
    return suite;
}
