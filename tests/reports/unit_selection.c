/* The selection, held against a plain count over seeded profiles. */
#include "core/result/result.h"
#include "tests/unit.h"
#include <profmux/sdk/facts.h>
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/selection.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <stdio.h>

enum { SEEDS = 20, SAMPLES = 2000, THREADS = 3, RUN_SEC = 4, OWN = 4, FUNCTIONS = 8, DEPTH = 5 };

/* Functions below OWN are the user's, and the others a library's. */
struct drawn {
    uint32_t path[DEPTH], depth, tid;
    double second, value;
};

static uint32_t below(uint32_t limit)
{
    return (uint32_t)random() % limit;
}

static uint32_t frame_of(pmx_result *result, uint32_t function)
{
    char name[16];
    snprintf(name, sizeof name, "f%u", function);
    return pmx->add_frame(
        result, &(struct pmx_frame){sizeof(struct pmx_frame), .function = name,
                                    .module = function < OWN ? "/app" : "/lib/libc.so.6"});
}

static pmx_result *draw_profile(struct drawn *samples)
{
    pmx_result *result = result_new(NULL);
    pmx->add_metric(result, &(struct pmx_metric){sizeof(struct pmx_metric), .name = "cpu_time"});
    for (struct drawn *each = samples; each < samples + SAMPLES; each++) {
        *each = (struct drawn){.depth = 1 + below(DEPTH), .tid = 1 + below(THREADS)};
        each->second = below(RUN_SEC);
        each->value = 1 + below(9);
        uint32_t stack = 0;
        for (uint32_t i = 0; i < each->depth; i++) {
            each->path[i] = below(FUNCTIONS);
            stack = pmx->add_stack(result, stack, frame_of(result, each->path[i]));
        }
        uint32_t labels = pmx->add_labels(
            result, &(struct pmx_labels){sizeof(struct pmx_labels), .tid = each->tid});
        pmx->add_sample(result, &(struct pmx_sample){sizeof(struct pmx_sample), stack, labels, 1,
                                                     each->value, 1, each->second + 0.25,
                                                     each->second + 0.75});
    }
    return result;
}

static bool passes_through(const struct drawn *sample, uint32_t function)
{
    for (uint32_t i = 0; i < sample->depth; i++)
        if (sample->path[i] == function)
            return true;
    return false;
}

static uint32_t charged_function(const struct drawn *sample, bool own_code)
{
    for (uint32_t i = sample->depth; own_code && i--;)
        if (sample->path[i] < OWN)
            return sample->path[i];
    return sample->path[sample->depth - 1];
}

START_TEST(any_combination_keeps_what_a_plain_count_does)
{
    srandom((unsigned)_i);
    static struct drawn samples[SAMPLES];
    pmx_result *result = draw_profile(samples);
    bool by_thread = _i & 1, by_time = _i & 2, by_focus = _i & 4, own_code = _i & 8;
    uint32_t tid = 1 + below(THREADS), focus = below(FUNCTIONS), from_sec = below(RUN_SEC - 1);
    AUTO_VALUE pmx_value *params = pmx_new_map();
    pmx_put_flag(params, "own_code", own_code);
    if (by_thread)
        put_printf(params, "thread", "%u", tid);
    if (by_focus)
        put_printf(params, "focus", "f%u", focus);
    if (by_time) {
        pmx_put_number(params, "from_sec", from_sec);
        pmx_put_number(params, "to_sec", from_sec + 2);
    }
    double expected[FUNCTIONS] = {0}, total = 0, timed = 0;
    for (const struct drawn *each = samples; each < samples + SAMPLES; each++) {
        if ((by_thread && each->tid != tid) || (by_focus && !passes_through(each, focus)) ||
            (by_time && (each->second < from_sec || each->second >= from_sec + 2)))
            continue;
        expected[charged_function(each, own_code)] += each->value;
        total += each->value;
    }

    ck_assert_int_eq(select_samples(result, params), PMX_OK);
    struct rollup *rollup = rollup_new(result, BY_FUNCTION, NULL);
    for (uint32_t function = 0; function < FUNCTIONS; function++) {
        uint32_t row = rollup_row_of_frame(rollup, frame_of(result, function));
        ck_assert_double_eq_tol(rollup_value(rollup, row, 1), expected[function], 1e-6);
    }
    struct pmx_sample slice = {.size = sizeof slice};
    for (uint32_t id = 1; pmx->get_slice(result, id, &slice); id++)
        timed += slice.value;
    ck_assert_double_eq_tol(timed, total, 1e-6);
    rollup_free(rollup);
    result_free(result);
}
END_TEST

START_TEST(a_refused_selection_leaves_the_result_whole)
{
    static struct drawn samples[SAMPLES];
    pmx_result *result = draw_profile(samples);
    double total = metric_total(result, 1, NULL);
    AUTO_VALUE pmx_value *params = pmx_new_map();
    pmx_put_text(params, "thread", "1");
    pmx_put_text(params, "focus", "absent");
    ck_assert_int_eq(select_samples(result, params), PMX_NOT_FOUND);
    ck_assert_double_eq(metric_total(result, 1, NULL), total);
    result_free(result);
}
END_TEST

static const struct {
    const char *function, *module, *file;
    bool own;
} codes[] = {
    {"solve", "/home/me/app", "/home/me/app.c", true},
    {"solve", "/home/me/lib/libmine.so", "", true},
    {"work", "/home/me/app.py", "/home/me/app.py", true},
    {"memcpy", "/usr/lib/x86_64-linux-gnu/libc.so.6", "", false},
    {"push_back", "/home/me/app", "/usr/include/c++/12/bits/stl_vector.h", false},
    {"std::sort", "/home/me/app", "", false},
    {"loads", "/usr/lib/python3.11/json/__init__.py", "/usr/lib/python3.11/json/__init__.py",
     false},
    {"dot", "/venv/lib/python3.12/site-packages/numpy/core.so", "", false},
    {"runtime.mallocgc", "/home/me/app", "", false},
    {"main", "/usr/bin/xz", "", false},
    {"[interpreter]", "[python]", "", false},
    {"[plt]", "/home/me/app", "", false},
    {"[kernel]", "[kernel]", "", false},
};

START_TEST(own_code_is_told_from_libraries)
{
    struct pmx_frame frame = {sizeof frame, .function = codes[_i].function,
                              .module = codes[_i].module, .file = codes[_i].file};
    ck_assert_int_eq(is_own_code(&frame), codes[_i].own);
}
END_TEST

START_TEST(a_name_fits_whole_bare_or_in_part)
{
    ck_assert_int_eq(match_function("ns::solve(int)", "ns::solve(int)"), WHOLE_NAME);
    ck_assert_int_eq(match_function("ns::solve(int)", "solve"), BARE_NAME);
    ck_assert_int_eq(match_function("Grid.solve", "solve"), BARE_NAME);
    ck_assert_int_eq(match_function("solver::run()", "solve"), PART_OF_NAME);
    ck_assert_int_eq(match_function("solve<run()::{lambda()#1}>(int)", "solve"), BARE_NAME);
    ck_assert_int_eq(match_function("solve()::{lambda()#1}::operator()", "solve"), PART_OF_NAME);
    ck_assert_int_eq(match_function("std::sort<ns::solve(int)::Less>", "solve"), PART_OF_NAME);
    ck_assert_int_eq(match_function("run(ns::solve<int>)", "solve"), PART_OF_NAME);
    ck_assert_int_eq(match_function("run", "solve"), NO_MATCH);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("selection");
    TCase *tests = tcase_create("selection");
    tcase_set_timeout(tests, 0);
    tcase_add_loop_test(tests, any_combination_keeps_what_a_plain_count_does, 0, SEEDS);
    tcase_add_test(tests, a_refused_selection_leaves_the_result_whole);
    tcase_add_loop_test(tests, own_code_is_told_from_libraries, 0, COUNT_OF(codes));
    tcase_add_test(tests, a_name_fits_whole_bare_or_in_part);
    suite_add_tcase(suite, tests);
    return suite;
}
