/* The report of an imagined solver, which takes 10 s of CPU time in the profile `baseline`. */
#include "plugins/uprof/mock.h"

#include <profmux/sdk/intern.h>

#include <math.h>
#include <string.h>

#define LIBC "/usr/lib/x86_64-linux-gnu/libc.so.6"
#define LIBM "/usr/lib/x86_64-linux-gnu/libm.so.6"
#define KERNEL "[kernel.kallsyms]"
#define CYCLES "CYCLES_NOT_IN_HALT"
#define INSTRUCTIONS "RETIRED_INST"
#define CORE_EVENTS CYCLES " " INSTRUCTIONS " IPC CPI "
#define MAIN_THREAD_SHARE 0.6

static const struct function {
    const char *name, *module; /* NULL for the program itself */
    double seconds, ipc;
} functions[] = {
    {"multiply_matrices", NULL, 4.2, 2.5},
    {"Solver::relax(std::vector<double, std::allocator<double> >&, int)", NULL, 2.1, 1.25},
    {"lookup_key", NULL, 1.2, 0.5},
    {"__memmove_avx_unaligned_erms", LIBC, 0.8, 1},
    {"exp", LIBM, 0.5, 2},
    {"parse_input", NULL, 0.4, 1.5},
    {"clear_page_erms", KERNEL, 0.3, 0.25},
    {"malloc", LIBC, 0.2, 1},
    {"free", LIBC, 0.12, 1},
    {"write_output", NULL, 0.1, 1.5},
    {"checksum", NULL, 0.05, 3},
    {"main", NULL, 0.03, 1},
};

static const struct config {
    const char *name, *title, *events;
} configs[] = {
    {"tbp", "Time-based Sampling", "CPU_TIME"},
    {"hotspots", "Hotspots", "CPU_TIME"},
    {"threading", "Threading Analysis", "CPU_TIME " CORE_EVENTS},
    {"overview", "Overview", "CPU_TIME " CORE_EVENTS},
    {"assess", "Assess Performance", CORE_EVENTS "RETIRED_BR_INST_MISP L1_DC_ACCESSES_ALL"},
    {"assess_ext", "Assess Performance (Extended)",
     CORE_EVENTS "RETIRED_BR_INST_MISP L1_DC_ACCESSES_ALL L1_DTLB_MISSES MISALIGNED_LOADS"},
    {"branch", "Investigate Branching", CORE_EVENTS "RETIRED_BR_INST RETIRED_BR_INST_MISP"},
    {"cpi", "Investigate CPI", CORE_EVENTS},
    {"data_access", "Investigate Data Access", CORE_EVENTS "L1_DC_ACCESSES_ALL L1_DTLB_MISSES"},
    {"inst_access", "Investigate Instruction Access", CORE_EVENTS "L1_IC_MISSES L1_ITLB_MISSES"},
    {"ibs", "Instruction-based Sampling", "IBS_ALL_OPS IBS_LOAD IBS_STORE"},
    {"memory", "Cache Analysis", "IBS_ALL_OPS IBS_LOAD IBS_STORE"},
};

static const struct config *find_config(const struct words *args)
{
    for (size_t i = 0; i < COUNT_OF(configs); i++)
        if (same(configs[i].name, option_value(args, "--config", "tbp")))
            return &configs[i];
    return NULL;
}

const char *mock_collect_error(const struct words *args)
{
    return find_config(args) ? NULL : "Failed to read profile config file.";
}

void list_mock_configs(struct buf *text)
{
    buf_puts(text, "These configs can be given to 'collect --config':\n\n");
    for (size_t i = 0; i < COUNT_OF(configs); i++)
        buf_printf(text, "  %-12s: %s\n\n", configs[i].name, configs[i].title);
}

static bool is_ratio(const char *event)
{
    return same(event, "IPC") || same(event, "CPI");
}

void list_mock_events(struct buf *text)
{
    AUTO_WORDS struct words events = {0};
    for (size_t i = 0; i < COUNT_OF(configs); i++)
        words_split(&events, configs[i].events, " ");
    words_sort(&events);
    buf_puts(text, "These events can be given to 'collect --event':\n\n");
    for (size_t i = 0; i < events.count; i++)
        if (!is_ratio(events.items[i]) && (!i || !same(events.items[i], events.items[i - 1])))
            buf_printf(text, "  %-22s: A synthetic event\n", events.items[i]);
}

struct model {
    const char *target;
    double hottest_factor; /* what the profile does to the first function */
    struct words events;
    bool inclusive;
    size_t cutoff;
};

static double seconds_of(const struct model *model, size_t function)
{
    return functions[function].seconds * (function ? 1 : model->hottest_factor);
}

static double count_of(const struct model *model, const char *event, size_t function)
{
    double seconds = seconds_of(model, function), cycles = seconds * 3e9;
    if (same(event, "CPU_TIME"))
        return seconds;
    if (same(event, CYCLES))
        return round(cycles);
    if (same(event, INSTRUCTIONS))
        return round(cycles * functions[function].ipc);
    return round(cycles / (double)(20 + hash_bytes(event, strlen(event), 0) % 2000));
}

static const char *module_of(const struct model *model, size_t function)
{
    return functions[function].module ? functions[function].module : model->target;
}

/* Over one function, or with a negative one over a module's (NULL: over all). */
static double sum_of(const struct model *model, const char *event, int function, const char *module)
{
    double sum = 0;
    for (int i = 0; i < (int)COUNT_OF(functions); i++)
        if (function < 0 ? !module || same(module, module_of(model, i)) : i == function)
            sum += count_of(model, event, i);
    return sum;
}

static void add_values(struct buf *csv, const struct model *model, int function, const char *module,
                       double share)
{
    double ipc =
        sum_of(model, INSTRUCTIONS, function, module) / sum_of(model, CYCLES, function, module);
    for (size_t i = 0; i < model->events.count; i++) {
        const char *event = model->events.items[i];
        double value = same(event, "IPC") ? ipc : 1 / ipc;
        buf_printf(csv, ",%.4f",
                   is_ratio(event) ? value : share * sum_of(model, event, function, module));
    }
}

static void add_header(struct buf *csv, const struct model *model, const char *subjects,
                       const char *first_columns)
{
    buf_puts(csv, "\n\"");
    if (model->cutoff)
        buf_printf(csv, "%zu ", model->cutoff);
    buf_printf(csv, "HOTTEST %s (Sort Event - %s)\"\n%s", subjects, model->events.items[0],
               first_columns);
    for (size_t i = 0; i < model->events.count; i++)
        buf_printf(csv, ",\"%s\"%s", model->events.items[i],
                   same(model->events.items[i], "CPU_TIME") ? " (seconds)" : "");
}

static void add_tables(struct buf *csv, const struct model *model)
{
    add_header(csv, model, "FUNCTIONS", "FUNCTION");
    buf_puts(csv, model->inclusive ? ",Inclusive Time (seconds),Module\n" : ",Module\n");
    for (size_t i = 0; i < COUNT_OF(functions) && (!model->cutoff || i < model->cutoff); i++) {
        buf_printf(csv, "\"%s\"", functions[i].name);
        add_values(csv, model, (int)i, NULL, 1);
        if (model->inclusive)
            buf_printf(
                csv, ",%.4f",
                sum_of(model, "CPU_TIME", same(functions[i].name, "main") ? -1 : (int)i, NULL));
        buf_printf(csv, ",\"%s\"\n", module_of(model, i));
    }
    add_header(csv, model, "PROCESSES", "PROCESS");
    buf_printf(csv, "\n\"%.15s (PID:1000)\"", base_name(model->target));
    add_values(csv, model, -1, NULL, 1);
    buf_putc(csv, '\n');

    add_header(csv, model, "MODULES", "MODULE");
    const char *modules[] = {model->target, LIBC, LIBM, KERNEL};
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        buf_printf(csv, "\n\"%s\"", modules[i]);
        add_values(csv, model, -1, modules[i], 1);
    }
    buf_putc(csv, '\n');

    add_header(csv, model, "THREADS", "THREAD,THREAD ID");
    for (int thread = 0; thread < 2; thread++) {
        buf_printf(csv, "\n\"%.15s (PID:1000)\",\"%d\"", base_name(model->target), 1000 + thread);
        add_values(csv, model, -1, NULL, thread ? 1 - MAIN_THREAD_SHARE : MAIN_THREAD_SHARE);
    }
    buf_putc(csv, '\n');
}

static void add_event(struct model *model, const char *spec)
{
    AUTO_FREE char *name = xstrdup(spec + strlen("event="));
    name[strcspn(name, ",")] = '\0';
    for (size_t i = 0; i < model->events.count; i++)
        if (same(model->events.items[i], name))
            return;
    if (*name && !same(name, "timer"))
        words_add(&model->events, name);
}

void write_mock_report(struct buf *csv, const pmx_value *run, const struct words *args)
{
    AUTO_WORDS struct words collect_args = {0};
    words_add_list(&collect_args, pmx_get(run, "args"));
    const struct config *config = find_config(&collect_args);
    if (!config)
        config = &configs[0];
    const char *profile = pmx_text(run, "profile", "");
    struct model model = {
        .target = pmx_text(run, "target", "app"),
        .hottest_factor = same(profile, "regressed")  ? 1.5
                          : same(profile, "improved") ? 0.6
                                                      : 1,
        .inclusive = starts_with(config->events, "CPU_TIME") &&
                     (list_has(pmx_get(run, "args"), "-g") ||
                      list_has(pmx_get(run, "args"), "--call-graph-mode")),
        .cutoff = strtoul(option_value(args, "--cutoff", "0"), NULL, 10),
    };
    words_split(&model.events, config->events, " ");
    size_t position = 0;
    for (const char *spec; (spec = next_value(&collect_args, "-e", &position));)
        if (starts_with(spec, "event="))
            add_event(&model, spec);

    buf_printf(csv,
               "\n\"AMD uProf (Version:" MOCK_VERSION ")\"\nPERFORMANCE ANALYSIS REPORT\n\n"
               "EXECUTION\n" MOCK_MARK "Target Path:,\"%s\"\n"
               "CPU Details:,\"Family(0x19), Model(0x1), Number of Cores(%d)\"\n\n"
               "PROFILE DETAILS\nProfile Session Type:,\"%s\"\n"
               "Profile Duration:,\"%.3f seconds\"\n",
               model.target, MOCK_CORES, config->title,
               MAIN_THREAD_SHARE * sum_of(&model, "CPU_TIME", -1, NULL));
    if (starts_with(config->events, "CPU_TIME"))
        buf_puts(csv, "\nMONITORED EVENTS\nTBP Events:,Name,Interval\n"
                      ",\"CPU_TIME\",\"1.000 milliseconds\"\n");
    buf_puts(csv, "\nAPPLICATION PERFORMANCE SNAPSHOT\nNumber Of Threads,\"2\"\n");
    add_tables(csv, &model);
    if (same(config->name, "memory"))
        buf_puts(csv, "\nSHARED DATA CACHELINE SUMMARY\n"
                      "Cache Line Address,IBS_LOAD_STORE,IBS_LOAD,IBS_STORE,IBS_DC_MISS_LAT\n"
                      "0x55d0c0de0040,4200,2800,1400,912000\n0x55d0c0de0180,600,550,50,73000\n");
    words_free(&model.events);
}
