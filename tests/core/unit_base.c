#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/params.h"
#include "tests/unit.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <stdio.h>
#include <string.h>

static pmx_value *parse(const char *json)
{
    return json_parse(json, strlen(json));
}

static void assert_prints(const pmx_value *value, const char *expected)
{
    AUTO_FREE char *json = json_print(value);
    ck_assert_str_eq(json, expected);
}

static const char *const malformed[] = {
    "",
    "{} junk",
    "01",
    "1.",
    "-",
    "1e999",
    "{\"a\":1,\"a\":2}",
    "\"a\\u0000b\"",
    "\"\\uZZZZ\"",
    "\"\xff\"",
    "\"\xc0\x80\"",
    "\"\xed\xa0\x80\"",
    "\"a\tb\"",
    "\"open",
    "\"\\",
    "[1,]",
    "\1 1",
};

START_TEST(malformed_json_is_refused)
{
    ck_assert_ptr_null(parse(malformed[_i]));
    ck_assert_int_eq(error_status(), PMX_BAD_INPUT);
}

static const char *const exact[] = {
    "9007199254740991",
    "4510000000000001",
    "1000000000000000",
    "0.1",
    "-1.5e-07",
    "\"\\\\u0000 \\\" \\n \\u001b \xc3\xa9\"",
    "{\"\":[true,false,null],\"A\":{},\"a\":[]}",
};

START_TEST(json_comes_back_as_it_was)
{
    AUTO_VALUE pmx_value *value = parse(exact[_i]);
    assert_prints(value, exact[_i]);
}

START_TEST(nesting_has_its_limit)
{
    for (size_t depth = 64; depth <= 65; depth++) {
        char json[131] = "";
        memset(json, '[', depth);
        memset(json + depth, ']', depth);
        AUTO_VALUE pmx_value *value = parse(json);
        ck_assert_int_eq(value != NULL, depth == 64);
    }
}

START_TEST(a_repeated_key_is_found_among_many)
{
    AUTO_BUF struct buf json = {0};
    for (int i = 0; i <= 100; i++)
        buf_printf(&json, "%c\"%d\":1", i ? ',' : '{', i % 100);
    buf_putc(&json, '}');
    ck_assert_ptr_null(parse(json.data));
}

START_TEST(invalid_utf8_is_repaired)
{
    AUTO_VALUE pmx_value *value = pmx->value_new(PMX_STRING, 0, "a\xff\xe2\x82z");
    assert_prints(value, "\"a\\ufffd\\ufffd\\ufffdz\"");
}

START_TEST(members_are_replaced_in_place_and_removed)
{
    AUTO_VALUE pmx_value *map = pmx_new_map();
    pmx_put_number(map, "a", 1);
    pmx_put_number(map, "a", 2);
    pmx_put_number(map, "b", 3);
    pmx_put_number(map, "b", 4);
    pmx_put_number(map, "c", 5);
    pmx_put_number(map, "a", 6);
    assert_prints(map, "{\"a\":6,\"b\":4,\"c\":5}");
    pmx->value_put(map, "c", NULL);
    pmx->value_put(map, "a", NULL);
    pmx_put_number(map, "d", 7);
    assert_prints(map, "{\"b\":4,\"d\":7}");
}

START_TEST(a_large_map_finds_replaces_and_removes_its_members)
{
    enum { MEMBERS = 200000 };
    AUTO_VALUE pmx_value *map = pmx_new_map();
    char key[16];
    for (int i = 0; i < 2 * MEMBERS; i++) {
        snprintf(key, sizeof key, "%d", i % MEMBERS);
        pmx_put_number(map, key, i);
    }
    pmx->value_put(map, "7", NULL);
    AUTO_VALUE pmx_value *copy = pmx->value_copy(map);
    ck_assert_uint_eq(pmx_count(copy), MEMBERS - 1);
    ck_assert_ptr_null(pmx_get(map, "7"));
    ck_assert_double_eq(pmx_number(map, "199999", 0), 2 * MEMBERS - 1);
    ck_assert_double_eq(pmx_number(copy, "1000", 0), MEMBERS + 1000);
}

START_TEST(notes_are_kept_once_and_not_without_end)
{
    AUTO_VALUE pmx_value *map = pmx_new_map();
    for (int i = 0; i < 1000; i++)
        add_line(map, "notes", "%d", i / 2);
    ck_assert_uint_eq(pmx_count(pmx_get(map, "notes")), 201);
    ck_assert(list_has(pmx_get(map, "notes"), "199"));
    ck_assert(list_has(pmx_get(map, "notes"), "Further ones are left out."));
}

static const char declared_json[] =
    "[{\"name\":\"n\",\"type\":\"integer\",\"minimum\":1,\"maximum\":9,\"clamp\":true,\"default\":"
    "5},"
    "{\"name\":\"way\",\"choices\":[\"up\",\"down\"]},{\"name\":\"command\",\"type\":\"command\"}]";
static const char *const checks[][2] = {
    {"{\"way\":null,\"command\":[]}", "{\"n\":5}"},
    {"{\"n\":70,\"way\":\"UP\"}", "{\"n\":9,\"way\":\"up\"}"},
    {"{\"n\":1.5}", "`n` must be a whole number, not 1.5"},
    {"{\"n\":\"1\"}", "`n` must be a whole number, not \"1\""},
    {"{\"way\":\"dwon\"}", "`way` must be one of up, down, not \"dwon\""},
    {"{\"command\":[1]}", "`command` must be a list of strings, not 1"},
    {"{\"m\":1}", "it has no parameter 'm'"},
    {"[]", "the parameters of it are not an object"},
};

START_TEST(parameters_are_checked)
{
    AUTO_VALUE pmx_value *declared = parse(declared_json);
    AUTO_VALUE pmx_value *given = parse(checks[_i][0]);
    AUTO_VALUE pmx_value *checked = params_check(declared, given, "it");
    if (checked)
        assert_prints(checked, checks[_i][1]);
    else
        ck_assert_str_eq(error_message(), checks[_i][1]);
}

static const char *const folders[][2] = {
    {"/a/b", "/a"}, {"/a/b/", "/a"}, {"/a", "/"}, {"/", "/"}, {"a", "."}, {"", "."},
};

START_TEST(every_path_has_a_folder)
{
    AUTO_FREE char *folder = folder_of(folders[_i][0]);
    ck_assert_str_eq(folder, folders[_i][1]);
}

Suite *unit_suite(void)
{
    Suite *suite = suite_create("base");
    TCase *all = tcase_create("base");
    tcase_set_timeout(all, 120);
    tcase_add_loop_test(all, malformed_json_is_refused, 0, COUNT_OF(malformed));
    tcase_add_loop_test(all, json_comes_back_as_it_was, 0, COUNT_OF(exact));
    tcase_add_test(all, nesting_has_its_limit);
    tcase_add_test(all, a_repeated_key_is_found_among_many);
    tcase_add_test(all, invalid_utf8_is_repaired);
    tcase_add_test(all, members_are_replaced_in_place_and_removed);
    tcase_add_test(all, a_large_map_finds_replaces_and_removes_its_members);
    tcase_add_test(all, notes_are_kept_once_and_not_without_end);
    tcase_add_loop_test(all, parameters_are_checked, 0, COUNT_OF(checks));
    tcase_add_loop_test(all, every_path_has_a_folder, 0, COUNT_OF(folders));
    suite_add_tcase(suite, all);
    return suite;
}
