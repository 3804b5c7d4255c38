/* Finding tools, checking their arguments and reading the topology, in a tree of made-up files. */
#include "plugins/common/topology.h"
#include "tests/unit.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

static char *root;

static void make_root(void)
{
    const char *parent = getenv("TMPDIR");
    root = xasprintf("%s/profmux-test-XXXXXX", parent ? parent : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(root));
}

static void remove_root(void)
{
    remove_tree(root);
    free(root);
}

PRINTF_LIKE(2, 3) static void put_file(const char *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *name = xvasprintf(format, args);
    va_end(args);
    AUTO_FREE char *path = xasprintf("%s/%s", root, name);
    AUTO_FREE char *folder = xstrdup(path);
    ck_assert(make_dirs(dirname(folder), 0700) && write_file(path, text, strlen(text)));
    chmod(path, 0700);
}

static void expect_tool(const struct tool_search *search, const char *name)
{
    AUTO_FREE char *found = find_tool(search);
    ck_assert_ptr_nonnull(found);
    ck_assert_str_eq(found + strlen(root) + 1, name);
}

START_TEST(the_setting_beats_path_which_beats_the_newest_folder)
{
    AUTO_FREE char *pattern = xasprintf("%s/Tool_*/bin", root);
    AUTO_FREE char *module = xasprintf("%s/module", root);
    AUTO_FREE char *chosen = xasprintf("%s/Tool_5.9-1", root);
    struct tool_search search = {"binary", NULL, (const char *const[]){"tool", NULL},
                                 (const char *const[]){pattern, NULL}, "Install it."};
    setenv("PATH", module, 1);
    ck_assert_ptr_null(find_tool(&search));
    ck_assert_int_eq(pmx->status(), PMX_UNAVAILABLE);
    put_file("", "Tool_5.9-1/bin/tool");
    put_file("", "Tool_5.10-1/bin/tool");
    put_file("", "Tool_Linux_x64_4.2.1/bin/tool");
    put_file("", "Tool_6.0-1/bin/half-removed");
    expect_tool(&search, "Tool_5.10-1/bin/tool");
    put_file("", "module/tool");
    expect_tool(&search, "module/tool");
    search.configured = chosen;
    expect_tool(&search, "Tool_5.9-1/bin/tool");
    search.configured = root;
    ck_assert_ptr_null(find_tool(&search));
}

static const struct {
    const char *entry, *words; /* NULL if it is refused */
} arguments[] = {
    {"--cutoff=5", "--cutoff=5"},
    {"--view all of it", "--view|all of it"},
    {"-g", "-g"},
    {"--order", "--order"},
    {"value", NULL},
    {"--", NULL},
    {"-o", NULL},
    {"-o/elsewhere", NULL},
    {"--output-dir=x", NULL},
    {"--out x", NULL},
    {"-g --output-dir=x", NULL},
};

START_TEST(extra_args)
{
    AUTO_VALUE pmx_value *list = pmx_new_list();
    AUTO_WORDS struct words argv = {0};
    AUTO_BUF struct buf words = {0};
    pmx_put_text(list, NULL, arguments[_i].entry);
    int status = add_extra_args(&argv, list, (const char *const[]){"o", "output-dir", NULL});
    for (size_t i = 0; i < argv.count; i++)
        buf_join(&words, "|", argv.items[i]);
    ck_assert_int_eq(status, arguments[_i].words ? PMX_OK : PMX_INVALID_ARGUMENT);
    ck_assert_pstr_eq(words.data, arguments[_i].words);
}

static void put_cache(int cpu, int index, const char *level, const char *type, const char *size,
                      const char *sharers)
{
    const char *files[][2] = {
        {"level", level}, {"type", type}, {"size", size}, {"shared_cpu_list", sharers}};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        put_file(files[i][1], "devices/system/cpu/cpu%d/cache/index%d/%s", cpu, index, files[i][0]);
}

START_TEST(two_sockets_with_two_threads_a_core)
{
    static const char *const cores[] = {"0-1", "2-3", "4-5", "6-7"};
    for (int cpu = 0; cpu < 8; cpu++) {
        put_file(cpu < 4 ? "0" : "1", "devices/system/cpu/cpu%d/topology/physical_package_id", cpu);
        put_file(cores[cpu / 2], "devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu);
        put_cache(cpu, 0, "1", "Data", "32K", cores[cpu / 2]);
        put_cache(cpu, 1, "3", "Unified", "16384K", cpu < 4 ? "0-3" : "4-7");
    }
    put_file("0", "devices/system/cpu/cpu8/online");
    put_file("", "devices/system/cpu/cpufreq/boost");
    put_file("4-7", "devices/system/node/node10/cpulist");
    put_file("0-3", "devices/system/node/node2/cpulist");
    put_file("Node 2 MemTotal:  1024 kB\n", "devices/system/node/node2/meminfo");
    AUTO_VALUE pmx_value *topology = pmx_new_map();
    AUTO_BUF struct buf json = {0};
    describe_topology(root, topology);
    buf_json(&json, topology);
    for (char *quote = json.data; (quote = strchr(quote, '"'));)
        *quote = '\'';
    ck_assert_str_eq(
        json.data,
        "{'sockets':2,'numa_nodes':2,'cores':4,'threads':8,'threads_per_core':2,"
        "'nodes':[{'node':2,'cpus':'0-3','memory_bytes':1048576},{'node':10,'cpus':'4-7'}],"
        "'caches':[{'name':'L1d','level':1,'type':'Data','size_bytes':32768,'instances':4},"
        "{'name':'L3','level':3,'type':'Unified','size_bytes':16777216,'instances':2}]}");
}

START_TEST(nothing_is_invented_without_sysfs)
{
    AUTO_VALUE pmx_value *topology = pmx_new_map();
    describe_topology(root, topology);
    ck_assert_uint_eq(pmx_count(topology), 0);
}

Suite *unit_suite(void)
{
    Suite *suite = suite_create("host");
    TCase *cases = tcase_create("host");
    tcase_set_timeout(cases, 120);
    tcase_add_checked_fixture(cases, make_root, remove_root);
    tcase_add_test(cases, the_setting_beats_path_which_beats_the_newest_folder);
    tcase_add_loop_test(cases, extra_args, 0, COUNT_OF(arguments));
    tcase_add_test(cases, two_sockets_with_two_threads_a_core);
    tcase_add_test(cases, nothing_is_invented_without_sysfs);
    suite_add_tcase(suite, cases);
    return suite;
}
