#include "core/result/result.h"
#include "tests/unit.h"
#include <profmux/sdk/matching.h>
#include <profmux/sdk/values.h>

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
    {"runtime.memmove.abi0", "runtime.memmove"},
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

enum naming { FIRST_RELEASE, CURRENT };

/* The functions with one letter as their `row` must be one function, and no others. */
struct named {
    const char *function, *file;
    char row;
};

static const struct renaming {
    enum naming baseline_naming;
    struct named functions[SIDES][4];
    const char *name_of_row_a;
} renamings[] = {
    {FIRST_RELEASE,
     {{{"step", "a.c", 'a'}}, {{"step (a.c)", "a.c", 'a'}, {"step (b.c)", "b.c", 'a'}}},
     "step"},
    {FIRST_RELEASE,
     {{{"ns::f", "a.cc", 'a'}}, {{"ns::f(int) const", "a.cc", 'a'}, {"ns::f(long)", "b.cc", 'a'}}},
     "ns::f"},
    {FIRST_RELEASE,
     {{{"F::operator()", "", 'a'}},
      {{"F::operator()(int)", "", 'a'}, {"F::operator()()", "", 'a'}}},
     "F::operator()"},
    {FIRST_RELEASE, {{{"hash", "a.c", 'a'}}, {{"audit = hash", "b.c", 'a'}}}, "audit = hash"},
    {FIRST_RELEASE, {{{"__sim_MOD_relax", "", 'a'}}, {{"sim::relax", "", 'a'}}}, "sim::relax"},
    {FIRST_RELEASE, {{{"inner.3", "a.c", 'a'}}, {{"inner", "a.c", 'a'}}}, "inner"},
    {FIRST_RELEASE,
     {{{"run::{{closure}}", "", 'a'}},
      {{"run::{closure#0}", "", 'a'}, {"run::{closure#1}", "", 'a'}}},
     "run::{closure}"},
    {FIRST_RELEASE,
     {{{"main::$_3::operator()", "", 'a'}}, {{"main::{lambda#1}::operator()", "", 'a'}}},
     "main::{lambda#1}::operator()"},
    {FIRST_RELEASE, {{{"[sub_10]", "", 'a'}}, {{"[sub_20]", "", 'b'}}}, "[sub_10]"},
    {CURRENT,
     {{{"step", "/old/a.c", 'a'}}, {{"step (a.c)", "/new/a.c", 'a'}, {"step (b.c)", "b.c", 'b'}}},
     "step (a.c)"},
    {CURRENT, {{{"step (a.c)", "a.c", 'a'}}, {{"step (b.c)", "b.c", 'b'}}}, "step (a.c)"},
    {CURRENT,
     {{{"f(int)", "a.cc", 'a'}, {"f(char)", "a.cc", 'b'}},
      {{"f(long)", "a.cc", 'a'}, {"f(char)", "a.cc", 'b'}}},
     "f(long)"},
    {CURRENT,
     {{{"draw (a.js:10)", "a.js", 'a'}, {"draw (a.js:3)", "a.js", 'b'}},
      {{"draw (a.js:12)", "a.js", 'a'}, {"draw (a.js:3)", "a.js", 'b'}}},
     "draw (a.js:12)"},
    {CURRENT,
     {{{"(anonymous) a.js:7", "a.js", 'a'}}, {{"(anonymous) a.js:9", "a.js", 'a'}}},
     "(anonymous) a.js:9"},
    {CURRENT,
     {{{"audit", "a.c", 'a'}, {"hash", "b.c", 'a'}, {"main", "a.c", 'b'}},
      {{"main", "a.c", 'b'}, {"audit = hash", "a.c", 'a'}}},
     "audit = hash"},
    {CURRENT,
     {{{"<dyn Iterator<Item = u8>>::a", "", 'a'}}, {{"<dyn Iterator<Item = u8>>::b", "", 'b'}}},
     "<dyn Iterator<Item = u8>>::a"},
};

static pmx_result *result_with(const struct named *functions, enum naming naming)
{
    pmx_result *result = result_new(NULL);
    pmx_put_text(pmx->result_info(result), "backend", "native");
    if (naming == CURRENT)
        pmx_put_number(pmx->result_info(result), NAMING_FACT, NAMING_VERSION);
    for (const struct named *named = functions; named->function; named++)
        pmx->add_frame(result, &(struct pmx_frame){.size = sizeof(struct pmx_frame),
                                                   .function = named->function,
                                                   .file = named->file,
                                                   .module = "app"});
    return result;
}

START_TEST(a_function_keeps_its_row_when_its_name_says_more)
{
    const struct renaming *renaming = &renamings[_i];
    pmx_result *baseline = result_with(renaming->functions[BASELINE], renaming->baseline_naming);
    pmx_result *candidate = result_with(renaming->functions[CANDIDATE], CURRENT);
    struct matching *matching = matching_new(baseline, candidate);
    uint32_t rows = 0;
    for (enum side side = BASELINE; side < SIDES; side++) {
        for (uint32_t i = 0; renaming->functions[side][i].function; i++) {
            uint32_t row = (uint32_t)(renaming->functions[side][i].row - 'a' + 1);
            ck_assert_uint_eq(matching_of_frame(matching, side, i + 1), row);
            rows = row > rows ? row : rows;
        }
    }
    ck_assert_uint_eq(matching_count(matching), rows);
    ck_assert_str_eq(matching_name(matching, 1), renaming->name_of_row_a);
    ck_assert(matching_mixes_namings(matching) == (renaming->baseline_naming == FIRST_RELEASE));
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
    tcase_add_loop_test(tests, a_function_keeps_its_row_when_its_name_says_more, 0,
                        COUNT_OF(renamings));
    suite_add_tcase(suite, tests);
    return suite;
}
