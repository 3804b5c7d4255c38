#include "core/result/result.h"
#include "plugins/common/symbols/demangle.h"
#include "plugins/common/symbols/symbols.h"
#include "tests/unit.h"
#include <profmux/sdk/text.h>
#include <profmux/sdk/values.h>

#include <link.h>

static const char *const manglings[][2] = {
    {"_ZN2ns5solveEi", "ns::solve"},
    {"_ZN2ns5solveEi._omp_fn.1", "ns::solve._omp_fn.1"},
    {"_ZN3app3run17h0123456789abcdefE", "app::run"},
    {"_RNvCs1234_3app3run", "app::run"},
    {"_D3app5solveFiZv", "app.solve(int)"},
    {"__physics_MOD_relax", "physics::relax"},
    {"physics_mp_relax_", "physics::relax"},
    {"_QMphysicsPrelax", "physics::relax"},
    {"_QMphysicsFrelaxPinner", "physics::relax::inner"},
    {"main", NULL},
    {"gnutls_mp_init", NULL},
    {"_Quit", NULL},
    {"__", NULL},
    {"", NULL},
};

START_TEST(every_mangling_is_undone)
{
    AUTO_FREE char *name = demangle(manglings[_i][0]);
    ck_assert_pstr_eq(name, manglings[_i][1]);
}
END_TEST

static __attribute__((noinline, used)) int costly(int number)
{
    return number * 31 + 7;
}

static const char *cell(const pmx_result *result, const char *table_name, const char *column)
{
    pmx_table *table;
    for (uint32_t id = 1; (table = pmx->get_table(result, id)); id++)
        if (same(pmx_text(pmx->table_info(table), "name", ""), table_name))
            return pmx->cell_text(table, 0, pmx->add_column(table, column, PMX_STRING, NULL));
    return NULL;
}

static int note_bias(struct dl_phdr_info *program, size_t size, void *bias)
{
    (void)size;
    *(uintptr_t *)bias = program->dlpi_addr;
    return 1;
}

/* A result with one sample in costly(), whose frame has that build id; NULL for the true one. */
static pmx_result *result_with_code(const char *build_id)
{
    uintptr_t bias = 0;
    dl_iterate_phdr(note_bias, &bias);
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    pmx_result *result = result_new(NULL);
    struct pmx_frame frame = {.size = sizeof frame,
                              .function = "costly",
                              .module = program,
                              .address = (uintptr_t)costly - bias + 1,
                              .build_id = build_id};
    struct pmx_metric metric = {.size = sizeof metric, .name = "cpu_time", .unit = "seconds"};
    pmx->add_sample(result, &(struct pmx_sample){
                                .size = sizeof(struct pmx_sample),
                                .stack = pmx->add_stack(result, 0, pmx->add_frame(result, &frame)),
                                .metric = pmx->add_metric(result, &metric),
                                .value = 1,
                                .count = 1});
    struct symbols *symbols = symbols_new();
    keep_code(symbols, result);
    symbols_free(symbols);
    return result;
}

START_TEST(a_costly_functions_code_is_kept_from_its_start)
{
    pmx_result *result = result_with_code(NULL);
    ck_assert_pstr_eq(cell(result, "code", "function"), "costly");
    const char *kept = cell(result, "code", "bytes");
    ck_assert_uint_gt(strlen(kept), 4);
    AUTO_BUF struct buf running = {0};
    for (const unsigned char *code = (const void *)(uintptr_t)costly;
         running.length < strlen(kept);)
        buf_printf(&running, "%02x", *code++);
    ck_assert_str_eq(kept, running.data);
    result_free(result);
}
END_TEST

START_TEST(the_code_of_another_build_is_not_kept)
{
    pmx_result *result = result_with_code("0123");
    ck_assert_ptr_null(cell(result, "code", "bytes"));
    result_free(result);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("symbols");
    TCase *tests = tcase_create("names and code");
    tcase_set_timeout(tests, 180);
    tcase_add_loop_test(tests, every_mangling_is_undone, 0, COUNT_OF(manglings));
    tcase_add_test(tests, a_costly_functions_code_is_kept_from_its_start);
    tcase_add_test(tests, the_code_of_another_build_is_not_kept);
    suite_add_tcase(suite, tests);
    return suite;
}
