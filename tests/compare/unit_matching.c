#include "core/result/result.h"
#include "tests/unit.h"
#include <profmux/sdk/matching.h>

static const char *const names[][2] = {
    {"solve.isra.0", "solve"},
    {"solve.constprop.12.isra.0.cold", "solve"},
    {"solve.part.3", "solve"},
    {"solve.cold.1", "solve"},
    {"solve.lto_priv.0", "solve"},
    {"solve.__uniq.2749185.llvm.8812734", "solve"},
    {"ns::f(int) [clone .isra.0] [clone .cold]", "ns::f(int)"},
    {"ns::f(int) (.llvm.123.cold)", "ns::f(int)"},
    {"app::run::h0123456789abcdef", "app::run"},
    {"app::run::h0123456789abcdef.llvm.42", "app::run"},
    {"_ZN3app3run17h0123456789abcdefE", "_ZN3app3runE"},
    {"<app[9e3ec3a99e20741e]::A as core[3f1b2c4d5e6f708]::B>::f", "<app::A as core::B>::f"},
    {"", ""},
};

static const char *const kept_names[] = {
    "main._omp_fn.1",
    "java.lang.Object.clone",
    "main.part",
    "main.coldStart",
    "f(int [12])",
    "app::hash",
    ".cold",
    "[unknown]",
    "f [clone .other]",
    "f (x)",
    "table1",
    "app::h0123456789abcdef0",
};

static void check_stable_name(const char *name, const char *expected)
{
    AUTO_BUF struct buf stable = {0};
    buf_stable_name(&stable, name);
    ck_assert_str_eq(buf_text(&stable), expected);
}

START_TEST(what_a_build_adds_to_a_name_is_dropped)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        check_stable_name(names[i][0], names[i][1]);
    for (size_t i = 0; i < COUNT_OF(kept_names); i++)
        check_stable_name(kept_names[i], kept_names[i]);
}
END_TEST

static uint32_t frame(pmx_result *result, const char *module, const char *function)
{
    return pmx->add_frame(result, &(struct pmx_frame){.size = sizeof(struct pmx_frame),
                                                      .function = function,
                                                      .module = module});
}

START_TEST(modules_are_paired_by_the_functions_they_share)
{
    static const struct {
        const char *before[2], *after[2];
        bool match;
    } cases[] = {
        {{"/old/app.old", "main"}, {"/new/app", "main"}, true},
        {{"/old/app.old", "solve.isra.0"}, {"/new/app", "solve"}, true},
        {{"/old/app.old", "init"}, {"/new/app", "init"}, true},
        {{"/old/app.old", "[unknown]"}, {"/new/app", "[unknown]"}, true},
        {{"libz.so.1.2", "init"}, {"libz.so.1.3", "init"}, true},
        {{"libz.so.1.2", "deflate"}, {"libz.so.1.3", "deflate"}, true},
        {{"libz.so.1.2", "inflate"}, {"libz.so.1.3", "inflate"}, true},
        {{"/lib/libc.so.6", "memcpy"}, {"/usr/lib/libc.so.6", "memcpy"}, true},
        {{"/lib/libc.so.6", "qsort"}, {"/new/app", "qsort"}, false},
        {{"/old/app.old", "init"}, {"libz.so.1.3", "init"}, false},
        {{"libgone.so", "[unknown]"}, {"libnew.so", "[unknown]"}, false},
    };
    pmx_result *baseline = result_new(NULL), *candidate = result_new(NULL);
    uint32_t frames[COUNT_OF(cases)][SIDES];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        frames[i][BASELINE] = frame(baseline, cases[i].before[0], cases[i].before[1]);
        frames[i][CANDIDATE] = frame(candidate, cases[i].after[0], cases[i].after[1]);
    }
    struct matching *matching = matching_new(baseline, candidate);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool match = matching_of_frame(matching, BASELINE, frames[i][BASELINE]) ==
                     matching_of_frame(matching, CANDIDATE, frames[i][CANDIDATE]);
        ck_assert_msg(match == cases[i].match, "case %zu", i);
    }
    uint32_t solve = matching_of_frame(matching, BASELINE, frames[1][BASELINE]);
    ck_assert_str_eq(matching_name(matching, solve), "solve");
    ck_assert_str_eq(matching_module(matching, solve), "app");
    matching_free(matching);
    result_free(baseline);
    result_free(candidate);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("matching");
    TCase *tests = tcase_create("across builds");
    tcase_set_timeout(tests, 180);
    tcase_add_test(tests, what_a_build_adds_to_a_name_is_dropped);
    tcase_add_test(tests, modules_are_paired_by_the_functions_they_share);
    suite_add_tcase(suite, tests);
    return suite;
}
