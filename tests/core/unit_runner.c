/* The steps of a launch, tools, and the ending of process trees. */
#include "core/base/signals.h"
#include "core/run/descendants.h"
#include "core/run/launch_steps.h"
#include "tests/core/fixture.h"

#include <sys/prctl.h>

static const struct {
    const char *params;
    const char *tools; /* what a tool has made of the inherited /inherited; or NULL */
    const char *programs;
} library_paths[] = {
    {"{'command': ['true']}", NULL, "/inherited"},
    {"{'command': ['true'], 'full_env': true}", NULL, NULL},
    {"{'command': ['true'], 'full_env': true}", "/tool", "/tool"},
    {"{'command': ['true'], 'env': ['LD_LIBRARY_PATH=/a', 'LD_LIBRARY_PATH=/b']}", NULL, "/b"},
    {"{'command': ['true'], 'env': ['LD_LIBRARY_PATH=/a']}", "/tool", "/tool:/a"},
};

START_TEST(the_environment_joins_ours_a_tools_and_the_requests)
{
    configure("", "");
    setenv("LD_LIBRARY_PATH", "/inherited", 1);
    AUTO_VALUE pmx_value *params = json(library_paths[_i].params);
    AUTO_WORDS struct words steps = {0};
    ck_assert_int_eq(launch_plan(params, KEYS("ADDED=1", "HOME"), NULL, &steps), PMX_OK);
    if (library_paths[_i].tools)
        setenv("LD_LIBRARY_PATH", library_paths[_i].tools, 1);
    ck_assert_int_eq(launch_arrange(&steps), 0);
    ck_assert_pstr_eq(getenv("LD_LIBRARY_PATH"), library_paths[_i].programs);
    ck_assert_pstr_eq(getenv("ADDED"), "1");
    ck_assert_ptr_null(getenv("HOME"));
}

static const char *const refusals[][2] = {
    {"{'command': ['no-such-program']}", "was not found in PATH"},
    {"{'command': ['./later.ini']}", "is not an executable file"},
    {"{'command': ['true'], 'env': ['PATH=/nonexistent']}", "was not found"},
    {"{'command': ['true'], 'working_dir': '/nonexistent'}", "is no folder"},
    {"{'command': ['true'], 'stdin': 'later.ini', 'stdout': './later.ini'}", "are one file"},
};

START_TEST(what_cannot_be_launched_is_refused_beforehand)
{
    configure("", "");
    AUTO_VALUE pmx_value *params = json(refusals[_i][0]);
    AUTO_WORDS struct words steps = {0};
    ck_assert_int_ne(launch_plan(params, NULL, NULL, &steps), PMX_OK);
    ASSERT_ERROR_HAS(refusals[_i][1]);
}

static int run_script(const char *script, pmx_value *outcome)
{
    signals_catch();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return pmx->process_finish(pmx->tool_start(KEYS("sh", "-c", script), KEYS("A=b")), outcome);
}

START_TEST(a_tools_status_and_both_streams_come_back)
{
    configure("", "");
    AUTO_VALUE pmx_value *outcome = pmx_new_map();
    ck_assert_int_eq(run_script("echo $A; echo c >&2; exit 3", outcome), PMX_OK);
    ck_assert_double_eq(pmx_number(outcome, "exit_code", 0), 3);
    ck_assert_str_eq(pmx_text(outcome, "output", ""), "b\nc\n");
}

START_TEST(a_tool_that_hangs_is_ended_with_all_that_it_started)
{
    configure("[core]\ntool_timeout_sec = 0.2", "");
    ck_assert_int_eq(run_script("trap '' TERM; setsid sleep 600 & wait", NULL), PMX_TIMEOUT);
    ck_assert_uint_eq(count_new_survivors(NULL), 0);
}

START_TEST(a_survivor_is_counted_once)
{
    configure("", "");
    ck_assert_int_eq(run_script("sleep 600 &", NULL), PMX_OK);
    unsigned first = count_new_survivors(NULL), second = count_new_survivors(NULL);
    end_descendants(NULL);
    ck_assert_uint_eq(first, 1);
    ck_assert_uint_eq(second, 0);
}

Suite *unit_suite(void)
{
    Suite *suite = suite_create("runner");
    TCase *all = add_case(suite);
    tcase_add_loop_test(all, the_environment_joins_ours_a_tools_and_the_requests, 0,
                        COUNT_OF(library_paths));
    tcase_add_loop_test(all, what_cannot_be_launched_is_refused_beforehand, 0, COUNT_OF(refusals));
    tcase_add_test(all, a_tools_status_and_both_streams_come_back);
    tcase_add_test(all, a_tool_that_hangs_is_ended_with_all_that_it_started);
    tcase_add_test(all, a_survivor_is_counted_once);
    return suite;
}
