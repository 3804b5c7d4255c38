/* The promises of fit_value(), on seeded random values. */
#include "frontends/mcp/fit.h"
#include "tests/unit.h"
#include <profmux/sdk/values.h>

static unsigned seed;

static int below(int limit)
{
    return rand_r(&seed) % limit;
}

static void add_random_text(struct buf *text)
{
    static const char *const pieces[] = {"a", "word ", "\"", "\n", "\x01", "\xc3\xa9", "\xff"};
    for (int count = below(below(8) ? 10 : 1500); count; count--)
        buf_puts(text, pieces[below(COUNT_OF(pieces))]);
}

static pmx_value *random_value(int depth)
{
    uint32_t type = (uint32_t)below(depth ? PMX_MAP + 1 : PMX_LIST);
    AUTO_BUF struct buf text = {0};
    add_random_text(&text);
    pmx_value *value = pmx->value_new(type, -below(1000) / 7e100, buf_text(&text));
    for (int count = type < PMX_LIST ? 0 : below(below(6) ? 6 : 60); count; count--) {
        buf_clear(&text);
        add_random_text(&text);
        pmx->value_put(value, type == PMX_MAP ? buf_text(&text) : NULL, random_value(depth - 1));
    }
    return value;
}

START_TEST(stays_within_the_limit_and_keeps_what_is_small)
{
    seed = (unsigned)_i;
    for (int round = 0; round < 30; round++) {
        AUTO_VALUE pmx_value *reply = pmx_new_map();
        pmx->value_put(reply, "large", random_value(3));
        pmx->value_put(reply, "larger", random_value(3));
        pmx_put_text(pmx_map(reply, "verdict"), "outcome", "regression");
        size_t limit = 200 + (size_t)below(4000);
        AUTO_VALUE pmx_value *cut = fit_value(reply, limit);
        ck_assert_uint_le(json_size(cut), limit);
        ck_assert_str_eq(pmx_text(pmx_get(cut, "verdict"), "outcome", ""), "regression");
        ck_assert_uint_eq(pmx->value_type(pmx_get(cut, "large")),
                          pmx->value_type(pmx_get(reply, "large")));
        if (json_size(reply) <= limit)
            ck_assert_uint_eq(json_size(cut), json_size(reply));
    }
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("fit");
    TCase *cases = tcase_create("properties");
    tcase_set_timeout(cases, 180);
    tcase_add_loop_test(cases, stays_within_the_limit_and_keeps_what_is_small, 0, 5);
    suite_add_tcase(suite, cases);
    return suite;
}
