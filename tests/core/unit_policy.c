/* The policy, on the operation of a plugin that it has never heard of. */
#include "core/config/policy.h"
#include "tests/core/fixture.h"

static const char operation_json[] =
    "{'name': 'site', 'params': [{'name': 'victim', 'role': 'process'}, {'name': 'env'},"
    " {'name': 'log', 'role': 'output'}, {'name': 'feed', 'role': 'input'},"
    " {'name': 'words', 'role': 'tool_words'}, {'name': 'timeout_sec'}]}";

#define STRICT "[policy]\nallowed_programs = true\n"

static const struct {
    const char *users, *later, *params;
    const char *rule; /* that refuses them; or NULL */
} requests[] = {
    {"", "", "{'victim': 1, 'log': '/x', 'feed': '/y', 'words': ['-z']}", NULL},
    {"[policy]\nattach = no", "[policy]\nattach = yes", "{'victim': 1}", "attach"},
    {"[policy host *]\nattach = no", "", "{'victim': 1}", "attach"},
    {"[policy host no-such-host]\nattach = no", "", "{'victim': 1}", NULL},
    {"[policy]\nattach = no\n[policy host *]\nattach = yes", "", "{'victim': 1}", "attach"},
    {"[policy]\nread_only = yes", "", "{}", NULL},
    {"[policy]\nread_only = yes", "", "{'log': '/x'}", "read_only"},
    {"[policy]\nwritable_dirs = /usr", "", "{'log': '/usr/new/x'}", NULL},
    {"[policy]\nwritable_dirs = /usr", "", "{'log': '/usr/../x'}", "writable_dirs"},
    {"[policy]\nwritable_dirs = /usr", "", "{'log': '/usrx'}", "writable_dirs"},
    {"[policy]\nwritable_dirs = /usr", "", "{'words': ['-o']}", "writable_dirs"},
    {STRICT, "", "{'feed': '/y'}", "allowed_programs"},
    {STRICT "allowed_env = A*", "", "{'env': ['AB=1']}", NULL},
    {STRICT "allowed_env = A*", "", "{'env': ['AB=1', 'B=A']}", "allowed_programs"},
    {STRICT, "[policy]\nallowed_env = *", "{'env': ['AB=1']}", "allowed_programs"},
    {"[policy]\nmax_request_sec = 5", "", "{'timeout_sec': 6}", "max_request_sec"},
};

START_TEST(parameters_are_judged_by_their_role)
{
    configure(requests[_i].users, requests[_i].later);
    ck_assert_msg(!config_status(), "%s", error_message());
    AUTO_VALUE pmx_value *operation = json(operation_json);
    AUTO_VALUE pmx_value *params = json(requests[_i].params);
    int status = policy_check_request(operation, params);
    ck_assert_int_eq(status, requests[_i].rule ? PMX_PERMISSION_DENIED : PMX_OK);
    if (requests[_i].rule)
        ASSERT_ERROR_HAS(requests[_i].rule);
}

START_TEST(every_list_of_backends_applies_and_the_shortest_limit_holds)
{
    configure("[policy]\nallowed_backends = a*\nmax_request_sec = 5",
              "[policy]\nallowed_backends = *b\nmax_request_sec = 50");
    ck_assert_int_eq(policy_check_backend("ab"), PMX_OK);
    ck_assert_int_eq(policy_check_backend("a"), PMX_PERMISSION_DENIED);
    ck_assert_int_eq(policy_check_backend("b"), PMX_PERMISSION_DENIED);
    ck_assert_double_eq(policy_limit_sec("max_request_sec"), 5);
}

Suite *unit_suite(void)
{
    Suite *suite = suite_create("policy");
    TCase *all = add_case(suite);
    tcase_add_loop_test(all, parameters_are_judged_by_their_role, 0, COUNT_OF(requests));
    tcase_add_test(all, every_list_of_backends_applies_and_the_shortest_limit_holds);
    return suite;
}
