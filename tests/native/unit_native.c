#include "plugins/common/symbols/demangle.h"
#include "plugins/common/symbols/spans.h"
#include "plugins/native/naming/perf_map.h"
#include "plugins/native/sampling/record.h"
#include "plugins/native/sampling/tasks.h"
#include "tests/unit.h"
#include <profmux/sdk/buf.h>

#include <string.h>
#include <unistd.h>

#define NO_PROCESS 0x7ffffff0

static void add_word(struct buf *bytes, uint64_t word)
{
    buf_add(bytes, &word, sizeof word);
}

START_TEST(a_sample_is_decoded_whole_or_not_at_all)
{
    const uint64_t fields = RECORD_BASE_FIELDS | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
                            PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    const uint64_t head[] = {42,   0x1234, 7 | 8ULL << 32, 99,
                             1000, 1,      0xc0de,         PERF_SAMPLE_REGS_ABI_64};
    const uint64_t tail[] = {16, 0xaaaa, 0xbbbb, 8};
    struct perf_event_header header = {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 0};
    AUTO_BUF struct buf bytes = {0};
    buf_add(&bytes, &header, sizeof header);
    buf_add(&bytes, head, sizeof head);
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        add_word(&bytes, 100 + register_of_perf(i));
    buf_add(&bytes, tail, sizeof tail);

    struct record record;
    const unsigned char *data = (const unsigned char *)bytes.data;
    for (size_t size = 0; size < bytes.length; size++)
        ck_assert_int_eq(record_decode(data, size, fields, &record), RECORD_IGNORED);
    ck_assert_int_eq(record_decode(data, bytes.length, fields, &record), RECORD_SAMPLE);
    ck_assert_uint_eq(record_counter(data, bytes.length), 42);
    ck_assert(record.sample.pid == 7 && record.sample.tid == 8 && !record.sample.in_kernel);
    ck_assert(record.sample.ip == 0x1234 && record.sample.weight == 1000);
    ck_assert(record.sample.chain_length == 1 && record.sample.snapshot.stack_size == 8);
    ck_assert_uint_eq(record.sample.snapshot.registers[REGISTER_PC], 100 + REGISTER_PC);
}
END_TEST

START_TEST(the_last_line_of_a_perf_map_wins)
{
    static const char map[] = "100 100 old\r\n"
                              "0x0000000000000140 0x10 long Spin.run(int, long)\r\n"
                              "nonsense\n\n"
                              "300 10 JS:*get size /a b/c.js:12:3\n"
                              "400\t10\tLazyCompile:~ file:///d.mjs:5:1\n"
                              "500 1";
    static const uint64_t addresses[] = {0xff, 0x100, 0x14f, 0x150, 0x200, 0x300, 0x400, 0x500};
    static const char *const names[] = {
        "[unknown]", "old",      "long Spin.run(int, long)", "old",
        "[unknown]", "get size", "(anonymous) d.mjs:5",      "[unknown]"};
    struct places places = {0};
    perf_map_add(map, strlen(map), addresses, COUNT_OF(addresses), &places);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ck_assert_str_eq(places.items[i].function, names[i]);
    ck_assert_str_eq(places.items[5].file, "/a b/c.js");
    ck_assert_uint_eq(places.items[5].line, 12);
    ck_assert_str_eq(places.items[6].file, "/d.mjs");
    places_free(&places);
}
END_TEST

START_TEST(the_innermost_span_is_found)
{
    struct spans spans = {0};
    spans_add(&spans, 20, 30, 3, 1);
    spans_add(&spans, 10, 15, 2, 1);
    spans_add(&spans, 10, 50, 1, 0);
    spans_sort(&spans);
    ck_assert(!spans_around(&spans, 9) && !spans_around(&spans, 50));
    ck_assert_uint_eq(spans_around(&spans, 10)->item, 2);
    ck_assert_uint_eq(spans_around(&spans, 29)->item, 3);
    ck_assert_uint_eq(spans_around(&spans, 30)->item, 1);
    spans_free(&spans);
}
END_TEST

START_TEST(a_mapping_splits_the_one_below_it)
{
    struct tasks tasks;
    tasks_init(&tasks);
    struct process *parent = tasks_thread(&tasks, NO_PROCESS, NO_PROCESS)->process;
    tasks_map(&tasks, parent, &(struct region){0x1000, 0x9000, 0, 1, "/missing/below"}, 0);
    tasks_fork(&tasks, NO_PROCESS, NO_PROCESS, NO_PROCESS + 1, NO_PROCESS + 1);
    tasks_map(&tasks, parent, &(struct region){0x3000, 0x4000, 0, 2, "/missing/above"}, 0);

    ck_assert_str_eq(tasks_locate(&tasks, parent, 0x2fff).module->path, "/missing/below");
    ck_assert_str_eq(tasks_locate(&tasks, parent, 0x3000).module->path, "/missing/above");
    ck_assert_uint_eq(tasks_locate(&tasks, parent, 0x4000).address, 0x3000);
    ck_assert(!tasks_locate(&tasks, parent, 0x9000).module);
    struct process *child = tasks_thread(&tasks, NO_PROCESS + 1, NO_PROCESS + 1)->process;
    ck_assert_str_eq(tasks_locate(&tasks, child, 0x3000).module->path, "/missing/below");
    tasks_free(&tasks);
}
END_TEST

START_TEST(code_is_known_though_the_first_thread_seen_has_ended)
{
    struct tasks tasks;
    uint32_t self = (uint32_t)getpid();
    tasks_init(&tasks);
    tasks_thread(&tasks, self, NO_PROCESS);
    struct process *process = tasks_thread(&tasks, self, self)->process;
    ck_assert(tasks_locate(&tasks, process, (uintptr_t)add_word).module);
    tasks_free(&tasks);
}
END_TEST

START_TEST(code_is_known_though_the_parent_has_ended)
{
    struct tasks tasks;
    uint32_t self = (uint32_t)getpid();
    tasks_init(&tasks);
    tasks_fork(&tasks, NO_PROCESS, NO_PROCESS, self, self);
    struct process *process = tasks_thread(&tasks, self, self)->process;
    ck_assert(tasks_locate(&tasks, process, (uintptr_t)add_word).module);
    tasks_free(&tasks);
}
END_TEST

START_TEST(names_are_as_they_were_written)
{
    static const char *const cases[][2] = {
        {"_ZN4text7CounterIiE3addERKi.isra.0", "text::Counter<int>::add"},
        {"_ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE5clearEv",
         "std::vector<std::string>::clear"},
        {"_ZNSt3mapIiSt6vectorIiSaIiEESt4lessIiESaISt4pairIKiS2_EEE5clearEv",
         "std::map<int, std::vector<int> >::clear"},
        {"_ZN4spin7numbers8scramble17h0123456789abcdefE", "spin::numbers::scramble"},
        {"_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"},
        {"solve.constprop.0.cold", "solve"},
        {"solve.cold", "solve"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"main.coldStart", "main.coldStart"},
        {"main.part.String", "main.part.String"},
        {"i", "i"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *symbol = xstrdup(cases[i][0]);
        strip_suffixes(symbol);
        AUTO_FREE char *name = demangle(symbol);
        ck_assert_str_eq(name ? name : symbol, cases[i][1]);
    }
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("native");
    TCase *all = tcase_create("all");
    tcase_set_timeout(all, 0);
    tcase_add_test(all, a_sample_is_decoded_whole_or_not_at_all);
    tcase_add_test(all, the_last_line_of_a_perf_map_wins);
    tcase_add_test(all, the_innermost_span_is_found);
    tcase_add_test(all, a_mapping_splits_the_one_below_it);
    tcase_add_test(all, code_is_known_though_the_first_thread_seen_has_ended);
    tcase_add_test(all, code_is_known_though_the_parent_has_ended);
    tcase_add_test(all, names_are_as_they_were_written);
    suite_add_tcase(suite, all);
    return suite;
}
