/* The arithmetic, against SciPy 1.10: t.isf, norm.isf, ttest_rel, ttest_ind and trim_mean. */
#include "plugins/compare/difference.h"
#include "plugins/compare/judge.h"
#include "plugins/compare/schedule.h"
#include "plugins/compare/student.h"
#include "tests/unit.h"

#include <math.h>

#define SERIES(values, sample_value) ((struct series){values, COUNT_OF(values), sample_value})

/* Cushny and Peebles' hours of sleep, from Student's paper of 1908. */
static double first_drug[] = {0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
static double second_drug[] = {1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};

static double delta_of(const struct difference *difference)
{
    return difference->value[CANDIDATE] - difference->value[BASELINE];
}

START_TEST(quantiles_match_the_reference)
{
    static const double tails[] = {0.025, 1e-3, 1e-7};
    static const double rows[][4] = {{1, 12.70620474, 318.308839, 3183098.862},
                                     {2, 4.30265273, 22.32712477, 2236.067642},
                                     {3, 3.182446305, 10.21453185, 222.5715909},
                                     {5.5, 2.501858612, 5.504714868, 31.50875059},
                                     {10, 2.228138852, 4.143700494, 12.49220969},
                                     {30, 2.042272456, 3.385184867, 6.701399512},
                                     {1000, 1.962339081, 3.098402164, 5.235998469},
                                     {INFINITY, 1.959963985, 3.090232306, 5.199337582}};
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        for (size_t i = 0; i < COUNT_OF(tails); i++) {
            ck_assert_double_eq_tol(student_quantile(tails[i], rows[row][0]) / rows[row][i + 1], 1,
                                    1e-7);
            ck_assert_double_eq_tol(student_tail(rows[row][i + 1], rows[row][0]) / tails[i], 1,
                                    1e-6);
        }
    }
}
END_TEST

START_TEST(quantiles_invert_the_tail_over_the_whole_range)
{
    for (int freedom = 1; freedom <= 20000; freedom += freedom / 2 + 1) {
        for (int power = 1; power < 25; power++) {
            double tail = 3 * pow(10, -power);
            ck_assert_double_eq_tol(student_tail(student_quantile(tail, freedom), freedom) / tail,
                                    1, 1e-6);
        }
    }
}
END_TEST

START_TEST(paired_runs_give_students_test)
{
    struct difference difference =
        difference_of((struct series[]){SERIES(first_drug, 0), SERIES(second_drug, 0)}, true);
    ck_assert_double_eq_tol(delta_of(&difference) / difference.noise, 4.062127683, 1e-8);
    ck_assert_double_eq(difference.freedom, 9);
    ck_assert_double_eq_tol(delta_of(&difference) - difference_margin(&difference, 0.025),
                            0.700114237, 1e-7);
}
END_TEST

START_TEST(unpaired_runs_give_welchs_test)
{
    struct difference difference =
        difference_of((struct series[]){SERIES(first_drug, 0), SERIES(second_drug, 0)}, false);
    double t = delta_of(&difference) / difference.noise;
    ck_assert_double_eq_tol(t, 1.860813467, 1e-8);
    ck_assert_double_eq_tol(2 * student_tail(t, difference.freedom), 0.07939414019, 1e-9);
}
END_TEST

START_TEST(eleven_runs_give_yuens_test)
{
    double before[] = {10.2, 9.8, 10.1, 10.4, 9.9, 10.0, 17.5, 10.3, 9.7, 10.1, 10.6};
    double after[] = {11.0, 11.4, 10.6, 11.9, 10.8, 11.1, 11.3, 25.0, 10.2, 11.6, 10.9};
    struct difference difference =
        difference_of((struct series[]){SERIES(before, 0), SERIES(after, 0)}, false);
    ck_assert_double_eq_tol(difference.value[BASELINE], 10.155555556, 1e-8);
    ck_assert_double_eq_tol(difference.value[CANDIDATE], 11.177777778, 1e-8);
    double t = delta_of(&difference) / difference.noise;
    ck_assert_double_eq_tol(t, 4.979259292, 1e-8);
    ck_assert_double_eq_tol(2 * student_tail(t, difference.freedom), 0.0002383162056, 1e-11);
}
END_TEST

START_TEST(single_runs_give_the_score_test_of_two_counts)
{
    double before[] = {0.100}, after[] = {0.156};
    struct difference difference =
        difference_of((struct series[]){SERIES(before, 0.001), SERIES(after, 0.001)}, false);
    ck_assert_double_eq(difference.noise, 0);
    ck_assert_double_eq_tol(delta_of(&difference) / difference.sampling, 56 / sqrt(256), 1e-9);
}
END_TEST

START_TEST(one_run_borrows_the_spread_of_the_others)
{
    double many[] = {9, 10, 11, 10}, one[] = {12};
    struct difference difference =
        difference_of((struct series[]){SERIES(many, 0), SERIES(one, 0)}, false);
    ck_assert_double_eq_tol(difference.noise, sqrt(2.0 / 3 * (1 + 1.0 / 4)), 1e-12);
    ck_assert_double_eq(difference.freedom, 3);
}
END_TEST

START_TEST(runs_that_agree_by_luck_prove_nothing)
{
    double before[] = {1, 1, 1, 1}, after[] = {2, 2, 2, 2};
    struct difference difference =
        difference_of((struct series[]){SERIES(before, 1), SERIES(after, 1)}, true);
    ck_assert_double_lt(difference_interval(&difference, 0.005).low, 0);
}
END_TEST

START_TEST(a_pair_without_a_value_is_left_out)
{
    double before[] = {1, NAN, 3, 5}, after[] = {2, 100, 6, NAN};
    struct difference difference =
        difference_of((struct series[]){SERIES(before, 0), SERIES(after, 0)}, true);
    ck_assert_double_eq(difference.value[BASELINE], 2);
    ck_assert_double_eq(difference.value[CANDIDATE], 4);
    ck_assert_double_eq(difference.freedom, 1);
}
END_TEST

/* Judges pairs of a steady large function and a small one, which the candidate changes. */
static struct judgement *judge_pairs(uint32_t pairs, const double *small, double *const wall[SIDES])
{
    struct evidence evidence = evidence_new(2, pairs, pairs);
    evidence.paired = true;
    for (enum side side = BASELINE; side < SIDES; side++) {
        struct series *wall_time = &evidence.resources[WALL_TIME][side];
        wall_time->values = xcalloc(pairs, sizeof *wall_time->values);
        for (uint32_t run = 0; run < pairs; run++) {
            if (wall[side])
                wall_time->values[wall_time->runs++] = wall[side][run];
            evidence_add(&evidence, side, 1, run, TOP, 98, 0);
            evidence_add(&evidence, side, 2, run, TOP, side ? small[run] : 2, 0);
        }
    }
    struct rules rules = {.threshold = 0.05,
                          .noise_floor = 0.01,
                          .error_budget = 0.1,
                          .gate = GATE_WALL_TIME | GATE_TOTAL | GATE_FUNCTIONS,
                          .allow_trades = true};
    struct judgement *judgement = judge(&evidence, &rules);
    evidence_free(&evidence);
    return judgement;
}

START_TEST(a_small_function_that_is_plainly_worse_keeps_the_experiment_going)
{
    double small[] = {2.45, 2.55, 2.48, 2.52, 2.46, 2.54};
    struct judgement *judgement = judge_pairs(_i ? 6 : 4, small, (double *[]){NULL, NULL});
    ck_assert_int_eq(judgement->outcome, _i ? REGRESSION : UNCHANGED);
    ck_assert_int_eq(judgement->clear, _i);
    judgement_free(judgement);
}
END_TEST

START_TEST(one_pair_shows_only_a_gross_wait)
{
    double wall[][SIDES] = {{1, 9}, {0.01, 0.9}, {1, 12}};
    struct judgement *judgement =
        judge_pairs(1, (double[]){20}, (double *[]){&wall[_i][BASELINE], &wall[_i][CANDIDATE]});
    ck_assert_int_eq(judgement->outcome, _i == 2 ? REGRESSION : INCONCLUSIVE);
    ck_assert_ptr_eq(judgement->decisive, &judgement->resources[WALL_TIME]);
    judgement_free(judgement);
}
END_TEST

START_TEST(less_work_is_no_improvement_while_the_wait_looks_longer)
{
    uint32_t pairs = _i < 2 ? 1 : 4;
    double before[] = {1, 1, 1, 1}, after[][4] = {{0.9}, {2.5}, {0.9, 1, 0.9, 1}, {2.5, 0.9, 1, 1}};
    double little[] = {-90, -90, -90, -90}; /* of a total of 100, 8 are left */
    struct judgement *judgement = judge_pairs(pairs, little, (double *[]){before, after[_i]});
    ck_assert_int_eq(judgement->outcome, _i % 2 ? INCONCLUSIVE : IMPROVEMENT);
    judgement_free(judgement);
}
END_TEST

START_TEST(the_looks_spend_the_whole_allowance_and_no_more)
{
    struct schedule schedule = schedule_new(1);
    double spent = 0;
    for (schedule.pairs = 1; schedule.pairs < 10000; schedule.pairs++) {
        ck_assert_double_eq_tol(spent + schedule_look(&schedule, true), 1, 1e-12);
        spent += schedule_look(&schedule, false);
    }
    ck_assert_uint_gt(schedule.looks, 20);
}
END_TEST

START_TEST(the_order_is_balanced_and_random)
{
    struct schedule schedule = schedule_new(12345);
    unsigned candidate_first = 0;
    for (int block = 0; block < 1000; block++) {
        enum side first = schedule_leader(&schedule);
        schedule.pairs++;
        ck_assert_int_ne(schedule_leader(&schedule), first);
        schedule.pairs++;
        candidate_first += first == CANDIDATE;
    }
    ck_assert(candidate_first > 430 && candidate_first < 570);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("statistics");
    TCase *tests = tcase_create("arithmetic");
    tcase_set_timeout(tests, 180);
    tcase_add_test(tests, quantiles_match_the_reference);
    tcase_add_test(tests, quantiles_invert_the_tail_over_the_whole_range);
    tcase_add_test(tests, paired_runs_give_students_test);
    tcase_add_test(tests, unpaired_runs_give_welchs_test);
    tcase_add_test(tests, eleven_runs_give_yuens_test);
    tcase_add_test(tests, single_runs_give_the_score_test_of_two_counts);
    tcase_add_test(tests, one_run_borrows_the_spread_of_the_others);
    tcase_add_test(tests, runs_that_agree_by_luck_prove_nothing);
    tcase_add_test(tests, a_pair_without_a_value_is_left_out);
    tcase_add_loop_test(tests, a_small_function_that_is_plainly_worse_keeps_the_experiment_going, 0,
                        2);
    tcase_add_loop_test(tests, one_pair_shows_only_a_gross_wait, 0, 3);
    tcase_add_loop_test(tests, less_work_is_no_improvement_while_the_wait_looks_longer, 0, 4);
    tcase_add_test(tests, the_looks_spend_the_whole_allowance_and_no_more);
    tcase_add_test(tests, the_order_is_balanced_and_random);
    suite_add_tcase(suite, tests);
    return suite;
}
