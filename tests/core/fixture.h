/* What the Check suites of the core share. Each test runs in a process of its own. */
#ifndef TESTS_CORE_FIXTURE_H
#define TESTS_CORE_FIXTURE_H

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/scratch.h"
#include "core/config/config.h"
#include "tests/unit.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <string.h>
#include <unistd.h>

/* JSON in which ' stands for ". Yours to free. */
static inline pmx_value *json(const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    pmx_value *value = json_parse(copy, strlen(copy));
    ck_assert_msg(value, "%s", error_message());
    return value;
}

/* Loads these as the user's file and a later one, in an empty home that is the current folder. */
static inline void configure(const char *users, const char *later)
{
    ck_assert(!chdir(scratch_dir()) && make_dirs("profmux", 0700));
    clearenv();
    setenv("PATH", "/usr/bin:/bin", 1);
    setenv("HOME", "/home/user", 1);
    setenv("XDG_CONFIG_HOME", scratch_dir(), 1);
    ck_assert(write_file("profmux/profmux.ini", users, strlen(users)));
    ck_assert(write_file("later.ini", later, strlen(later)));
    config_load("later.ini", NULL);
}

static inline TCase *add_case(Suite *suite)
{
    TCase *all = tcase_create("all");
    tcase_set_timeout(all, 120);
    tcase_add_checked_fixture(all, NULL, scratch_remove);
    suite_add_tcase(suite, all);
    return all;
}

#define ASSERT_ERROR_HAS(text) ck_assert_msg(strstr(error_message(), text), "%s", error_message())

#endif
