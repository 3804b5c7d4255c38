/* The syntax of INI files, and which line wins. */
#include "tests/core/fixture.h"

static const struct {
    const char *users, *later, *results_dir;
} settings[] = {
    {"", "", "/home/user/.local/share/profmux"},
    {"[core]\nresults_dir = /a", "[core]\nresults_dir = /b", "/b"},
    {"[host *]\nresults_dir = /a", "[core]\nresults_dir = /b", "/a"},
    {"[core host *]\nresults_dir = /a", "[core]\nresults_dir = /b", "/a"},
    {"[host no-such-host]\nresults_dir = /a\nnonsense", "[core]\nresults_dir = /b", "/b"},
    {"[core]\nverbose = no\n  results_dir = /indented", "", "/indented"},
    {"[CORE]\r\nResults-Dir : /a b ; why\r\n", "", "/a b"},
    {"[core]\nresults_dir = \"/a ;b\" ; why", "", "/a ;b"},
    {"[core]\nresults_dir = /a;b", "", "/a;b"},
    {"[core]\nresults_dir = ${UNSET:-$HOME}/r", "", "/home/user/r"},
    {"[core]\nresults_dir = ${UNSET:-${HOME}/x}/r", "", "/home/user/x/r"},
    {"[core]\nresults_dir = ~/$$r", "", "/home/user/$r"},
    {"[host aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa *]\nresults_dir = /long",
     "", "/long"},
};

START_TEST(a_setting_has_its_value)
{
    configure(settings[_i].users, settings[_i].later);
    ck_assert_msg(!config_status(), "%s", error_message());
    ck_assert_str_eq(pmx_text(core_settings(), "results_dir", ""), settings[_i].results_dir);
}

static const char *const mistakes[][2] = {
    {"verbose = true", "later.ini:1: 'verbose' stands before any section"},
    {"[core]\n\nverbose", "later.ini:3: this line is not understood"},
    {"[core]\nverbos = true", "later.ini:2: [core] has no key 'verbos'"},
    {"[core]\nresults_dir = $UNSET", "later.ini:2: the variable UNSET is not set"},
    {"[policy host *]\nattach = maybe", "later.ini:2: `attach` must be true or false"},
    {"[cores]\nverbose = true", "later.ini:2: there is no section [cores]"},
};

START_TEST(a_mistake_is_named_by_its_line)
{
    configure("", mistakes[_i][0]);
    ck_assert_int_eq(config_status(), PMX_BAD_INPUT);
    ASSERT_ERROR_HAS(mistakes[_i][1]);
}

START_TEST(a_later_plugin_path_comes_before_the_earlier_one)
{
    configure("[core]\nplugin_path = /site", "[core]\nplugin_path = /mine:/site");
    AUTO_FREE char *path = json_print(pmx_get(core_settings(), "plugin_path"));
    ck_assert_str_eq(path, "[\"/mine\",\"/site\"]");
}

Suite *unit_suite(void)
{
    Suite *suite = suite_create("config");
    TCase *all = add_case(suite);
    tcase_add_loop_test(all, a_setting_has_its_value, 0, COUNT_OF(settings));
    tcase_add_loop_test(all, a_mistake_is_named_by_its_line, 0, COUNT_OF(mistakes));
    tcase_add_test(all, a_later_plugin_path_comes_before_the_earlier_one);
    return suite;
}
