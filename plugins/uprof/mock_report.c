/* The report of the mock's imagined solver. */
#include "plugins/uprof/mock_model.h"

#include <string.h>

/* Over one function, or with a negative one over a module's (NULL: over all). */
static double sum_of(const struct model *model, const char *event, int function, const char *module)
{
    double sum = 0;
    for (int i = 0; i < MOCK_FUNCTIONS; i++)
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
    bool has_inclusive_time = model->has_stacks && same(model->events.items[0], "CPU_TIME");
    add_header(csv, model, "FUNCTIONS", "FUNCTION");
    buf_puts(csv, has_inclusive_time ? ",Inclusive Time (seconds),Module\n" : ",Module\n");
    for (size_t i = 0; i < MOCK_FUNCTIONS && (!model->cutoff || i < model->cutoff); i++) {
        buf_printf(csv, "\"%s\"", mock_functions[i].name);
        add_values(csv, model, (int)i, NULL, 1);
        if (has_inclusive_time)
            buf_printf(csv, ",%.4f",
                       sum_of(model, "CPU_TIME", same(mock_functions[i].name, "main") ? -1 : (int)i,
                              NULL));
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

void write_mock_report(struct buf *csv, const pmx_value *run, const struct words *args)
{
    AUTO_MODEL struct model model = read_model(run);
    const struct config *config = model.config;
    model.cutoff = strtoul(option_value(args, "--cutoff", "0"), NULL, 10);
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
}
