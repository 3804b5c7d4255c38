/* Loading a plugin's file, its settings, and the blame for a failed call. */
#include "core/plugins/declarations.h"
#include "core/plugins/loader.h"
#include "tests/core/fixture.h"

#include <sys/stat.h>

/* A private copy of a plugin that every build has. */
static const char *copy_of_plugin(void)
{
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *folder = folder_of(self);
    AUTO_FREE char *built = xasprintf("%s/../../plugins/reports.so", folder);
    ck_assert(copy_tree(built, "copy.so") && !chmod("copy.so", 0755));
    return "./copy.so";
}

START_TEST(a_plugin_is_loaded_once_under_its_own_name)
{
    configure("", "");
    const struct plugin *plugin = plugin_load(copy_of_plugin());
    ck_assert_msg(plugin, "%s", error_message());
    ck_assert_ptr_eq(plugin_load("./copy.so"), plugin);
    ck_assert_ptr_eq(plugin_loaded("reports"), plugin);
    ck_assert_int_eq(plugin_check_settings(plugin), PMX_OK);
}

START_TEST(a_mistake_in_its_section_is_kept_for_its_first_use)
{
    configure("[plugin.reports]\nnonsense = 1", "");
    ck_assert_int_eq(config_status(), PMX_OK);
    ck_assert_int_eq(plugin_check_settings(plugin_load(copy_of_plugin())), PMX_BAD_INPUT);
    ASSERT_ERROR_HAS("profmux.ini:2");
}

START_TEST(a_file_that_is_cut_or_open_to_strangers_is_not_mapped)
{
    configure("", "");
    const char *path = copy_of_plugin();
    ck_assert(!truncate(path, 6000));
    ck_assert_ptr_null(plugin_load(path));
    ASSERT_ERROR_HAS("cut short");
    ck_assert(!chmod(path, 0757));
    ck_assert_ptr_null(plugin_load(path));
    ASSERT_ERROR_HAS("writable by everyone");
}

static int fail_in_silence(pmx_value *reply)
{
    (void)reply;
    ck_assert_str_eq(plugin_running(), "mute");
    return PMX_IO;
}

START_TEST(a_failure_without_a_reason_names_the_plugin)
{
    struct plugin mute = {.table = {.name = "mute", .check = fail_in_silence}};
    ck_assert_int_eq(PLUGIN_CALL(&mute, check(NULL)), PMX_IO);
    ASSERT_ERROR_HAS("the plugin mute failed without a reason");
    ck_assert_str_eq(plugin_running(), "");
}

START_TEST(a_manifest_can_use_the_shared_groups_and_its_own)
{
    AUTO_VALUE pmx_value *manifest = json("{'shared': {'mine': [{'name': 'depth'}]}}");
    AUTO_VALUE pmx_value *declared = json("{'name': 'site', 'params': ['selection', 'mine']}");
    AUTO_VALUE pmx_value *whole = declaration_expanded(declared, manifest);
    ck_assert_ptr_nonnull(list_find(pmx_get(whole, "params"), "name", "from_sec"));
    ck_assert_ptr_nonnull(list_find(pmx_get(whole, "params"), "name", "depth"));
    ck_assert_ptr_null(declaration_expanded(declared, NULL));
    ASSERT_ERROR_HAS("mine");
}

Suite *unit_suite(void)
{
    Suite *suite = suite_create("loader");
    TCase *all = add_case(suite);
    tcase_add_test(all, a_plugin_is_loaded_once_under_its_own_name);
    tcase_add_test(all, a_mistake_in_its_section_is_kept_for_its_first_use);
    tcase_add_test(all, a_file_that_is_cut_or_open_to_strangers_is_not_mapped);
    tcase_add_test(all, a_failure_without_a_reason_names_the_plugin);
    tcase_add_test(all, a_manifest_can_use_the_shared_groups_and_its_own);
    return suite;
}
