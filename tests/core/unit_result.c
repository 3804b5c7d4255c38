/* Seeded properties of the profile model, the stored file and the roll-up. */
#include "core/result/file.h"
#include "core/result/table.h"
#include "tests/unit.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SEEDS = 10, SUM = 1, OTHER_SUM, MEAN, RATIO };

static uint32_t below(uint32_t limit)
{
    return (uint32_t)random() % limit;
}

static uint32_t add_frame(pmx_result *result, uint32_t function, uint32_t line)
{
    char name[32];
    snprintf(name, sizeof name, "f%u \xff\n", function);
    struct pmx_frame frame = {sizeof frame,      .function = name, .module = "/m",
                              .file = "f.c",     .line = line,     .address = 0x401000ULL * line,
                              .build_id = "ab12"};
    return pmx->add_frame(result, &frame);
}

static pmx_result *with_metrics(void)
{
    pmx_result *result = result_new(NULL);
    struct pmx_metric metrics[] = {
        {sizeof *metrics, PMX_SUM, .name = "time", .unit = "seconds"},
        {sizeof *metrics, PMX_SUM, .name = "work"},
        {sizeof *metrics, PMX_MEAN, .name = "occupancy", .better = PMX_HIGHER_IS_BETTER},
        {sizeof *metrics, PMX_RATIO, .name = "rate", .numerator = OTHER_SUM, .denominator = SUM},
    };
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        pmx->add_metric(result, &metrics[i]);
    return result;
}

static void add(pmx_result *result, uint32_t stack, uint32_t metric, double value, uint64_t count)
{
    pmx->add_sample(result, &(struct pmx_sample){sizeof(struct pmx_sample), .stack = stack,
                                                 .metric = metric, .value = value, .count = count});
}

static pmx_result *random_result(int seed)
{
    srandom((unsigned)seed + 1);
    pmx_result *result = with_metrics();
    pmx_put_number(result->info, "seed", seed);
    pmx_table *table = pmx->add_table(result, "table");
    pmx->add_column(table, "number", PMX_NUMBER, "W");
    pmx->add_column(table, "text", PMX_STRING, NULL);
    for (int i = 0; i < 300; i++) {
        uint32_t frame = add_frame(result, below(12), below(3));
        pmx->add_stack(result, below(result->stacks.count + 1), frame);
        add(result, below(result->stacks.count + 1), SUM + below(3), below(1000), below(5));
        double at = below(5000) / 100.0;
        pmx->add_sample(result, &(struct pmx_sample){sizeof(struct pmx_sample), .stack = 1,
                                                     .metric = OTHER_SUM, .value = 1, .count = 1,
                                                     .from_sec = at, .to_sec = at + below(3)});
        pmx->set_cell(table, below(50), below(2), below(9) / 7.0, below(2) ? "" : "x");
    }
    return result;
}

static void encode(pmx_result *result, struct buf *bytes)
{
    AUTO_CLOSE int fd = memfd_create("result", 0);
    ck_assert_int_eq(result_write(result, fd), PMX_OK);
    lseek(fd, 0, SEEK_SET);
    ck_assert(read_fd(fd, bytes, SIZE_MAX));
}

START_TEST(a_stored_result_comes_back_whole)
{
    AUTO_RESULT pmx_result *result = random_result(_i);
    AUTO_BUF struct buf first = {0};
    AUTO_BUF struct buf second = {0};
    encode(result, &first);
    AUTO_RESULT pmx_result *read = result_decode(first.data, first.length);
    encode(read, &second);
    ck_assert_uint_eq(first.length, second.length);
    ck_assert_mem_eq(first.data, second.data, first.length);
    ck_assert_uint_eq(add_frame(read, 0, 0), add_frame(result, 0, 0));
    for (uint32_t row = 0; row < 60; row++)
        ck_assert_pstr_eq(pmx->cell_text(read->tables[0], row, 1),
                          pmx->cell_text(result->tables[0], row, 1));
}

START_TEST(any_changed_or_missing_byte_is_noticed)
{
    AUTO_RESULT pmx_result *result = random_result(0);
    AUTO_BUF struct buf bytes = {0};
    encode(result, &bytes);
    for (size_t at = 0; at < bytes.length; at += at < 100 ? 1 : 13) {
        ck_assert_ptr_null(result_decode(bytes.data, at));
        bytes.data[at] ^= 4;
        ck_assert_ptr_null(result_decode(bytes.data, bytes.length));
        bytes.data[at] ^= 4;
    }
}

START_TEST(inclusive_values_agree_with_walking_every_stack)
{
    AUTO_RESULT pmx_result *result = random_result(_i);
    AUTO_ROLLUP struct rollup *rollup = rollup_new(result, BY_FUNCTION, NULL);
    for (uint32_t row = 1; row <= rollup_rows(rollup); row++) {
        double expected = 0;
        struct pmx_sample sample = {.size = sizeof sample};
        for (uint32_t id = 1; pmx->get_sample(result, id, &sample); id++) {
            bool passes = false;
            for (uint32_t stack = sample.stack, frame;
                 pmx->get_stack(result, stack, &stack, &frame);)
                passes = passes || rollup_row_of_frame(rollup, frame) == row;
            expected += passes && sample.metric == SUM ? sample.value : 0;
        }
        ck_assert_double_eq(rollup_inclusive(rollup, row, SUM), expected);
    }
}

START_TEST(merging_adds_sums_and_keeps_means_and_ratios)
{
    AUTO_RESULT pmx_result *result = random_result(_i);
    AUTO_RESULT pmx_result *both = result_new(NULL);
    pmx->result_merge(both, result, PMX_AS_RANK, 0);
    pmx->result_merge(both, result, PMX_AS_RANK, 1);
    AUTO_ROLLUP struct rollup *one = rollup_new(result, BY_LINE, NULL);
    AUTO_ROLLUP struct rollup *two = rollup_new(both, BY_RANK, NULL);
    ck_assert_double_eq(rollup_value(two, 0, SUM), 2 * rollup_value(one, 0, SUM));
    ck_assert_double_eq(rollup_value(two, 2, SUM), rollup_value(one, 0, SUM));
    ck_assert_double_eq_tol(rollup_value(two, 0, MEAN), rollup_value(one, 0, MEAN), 1e-9);
    ck_assert_double_eq_tol(rollup_value(two, 0, RATIO), rollup_value(one, 0, RATIO), 1e-9);
}

static double sliced_total(const pmx_result *result, double from_sec)
{
    double total = 0;
    struct pmx_sample slice = {.size = sizeof slice};
    for (uint32_t id = 1; pmx->get_slice(result, id, &slice); id++)
        total += slice.from_sec >= from_sec ? slice.value : 0;
    return total;
}

START_TEST(slices_widen_as_a_run_grows_and_lose_nothing)
{
    enum { MOMENTS = 360000 }; /* ten hours, at 10 Hz */
    AUTO_RESULT pmx_result *result = with_metrics();
    AUTO_RESULT pmx_result *merged = with_metrics();
    struct pmx_sample sample = {sizeof sample, .metric = SUM, .value = 1, .count = 1};
    for (int i = 1; i <= MOMENTS; i++) {
        sample.from_sec = sample.to_sec = i / 10.0;
        pmx->add_sample(result, &sample);
    }
    ck_assert_uint_le(pmx->result_count(result, PMX_SLICES), 512);
    ck_assert_double_eq(sliced_total(result, 0), MOMENTS);
    pmx->result_merge(merged, result, PMX_AS_REPEAT, 0);
    pmx->result_merge(merged, result, PMX_AS_REPEAT, 1);
    ck_assert_double_eq(sliced_total(merged, 9000), 2 * sliced_total(result, 9000));
    pmx->result_narrow(result, 9000, 18000, NULL, NULL);
    pmx->get_sample(result, 1, &sample);
    ck_assert_double_eq_tol(sample.value, MOMENTS / 4.0, 2);
}

START_TEST(means_are_weighted_and_ratios_derived)
{
    AUTO_RESULT pmx_result *result = with_metrics();
    uint32_t stack = pmx->add_stack(result, 0, add_frame(result, 1, 1));
    add(result, stack, MEAN, 100, 3);
    add(result, stack, MEAN, 20, 0);
    add(result, stack, SUM, 2, 0);
    add(result, stack, OTHER_SUM, 7, 0);
    AUTO_ROLLUP struct rollup *rollup = rollup_new(result, BY_FUNCTION, NULL);
    ck_assert_double_eq(rollup_value(rollup, 1, MEAN), 80);
    ck_assert_double_eq(rollup_value(rollup, 1, RATIO), 3.5);
    ck_assert_ptr_null(result->misuse);
    add(result, stack, SUM, NAN, 0);
    ck_assert_ptr_nonnull(result->misuse);
}

START_TEST(a_stack_of_a_million_frames_needs_no_recursion)
{
    AUTO_RESULT pmx_result *result = with_metrics();
    uint32_t stack = 0, frames[] = {add_frame(result, 0, 0), add_frame(result, 1, 0)};
    for (int depth = 0; depth < 1000000; depth++)
        stack = pmx->add_stack(result, stack, frames[depth % 2]);
    add(result, stack, SUM, 5, 1);
    AUTO_ROLLUP struct rollup *rollup = rollup_new(result, BY_FUNCTION, NULL);
    ck_assert_double_eq(rollup_inclusive(rollup, 1, SUM), 5);
}

START_TEST(a_shorter_struct_is_read_and_filled_no_further)
{
    AUTO_RESULT pmx_result *result = with_metrics();
    struct pmx_frame frame = {offsetof(struct pmx_frame, module), .function = "f",
                              .module = "unread"};
    uint32_t id = pmx->add_frame(result, &frame);
    pmx->get_frame(result, id, &frame);
    ck_assert_str_eq(frame.module, "unread");
    frame.size = sizeof frame;
    pmx->get_frame(result, id, &frame);
    ck_assert_str_eq(frame.module, "");
}

Suite *unit_suite(void)
{
    Suite *suite = suite_create("result");
    TCase *all = tcase_create("result");
    tcase_set_timeout(all, 120);
    tcase_add_loop_test(all, a_stored_result_comes_back_whole, 0, SEEDS);
    tcase_add_test(all, any_changed_or_missing_byte_is_noticed);
    tcase_add_loop_test(all, inclusive_values_agree_with_walking_every_stack, 0, SEEDS);
    tcase_add_loop_test(all, merging_adds_sums_and_keeps_means_and_ratios, 0, SEEDS);
    tcase_add_test(all, slices_widen_as_a_run_grows_and_lose_nothing);
    tcase_add_test(all, means_are_weighted_and_ratios_derived);
    tcase_add_test(all, a_stack_of_a_million_frames_needs_no_recursion);
    tcase_add_test(all, a_shorter_struct_is_read_and_filled_no_further);
    suite_add_tcase(suite, all);
    return suite;
}
