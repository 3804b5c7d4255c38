#include "plugins/uprof/mock_model.h"

#include <profmux/sdk/intern.h>

#include <math.h>
#include <string.h>

#define CORE_EVENTS CYCLES " " INSTRUCTIONS " IPC CPI "

const struct mock_function mock_functions[] = {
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

static const struct config configs[] = {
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

bool is_ratio(const char *event)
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

static double seconds_of(const struct model *model, size_t function)
{
    return mock_functions[function].seconds * (function ? 1 : model->hottest_factor);
}

double count_of(const struct model *model, const char *event, size_t function)
{
    double seconds = seconds_of(model, function), cycles = seconds * 3e9;
    if (same(event, "CPU_TIME"))
        return seconds;
    if (same(event, CYCLES))
        return round(cycles);
    if (same(event, INSTRUCTIONS))
        return round(cycles * mock_functions[function].ipc);
    return round(cycles / (double)(20 + hash_bytes(event, strlen(event), 0) % 2000));
}

const char *module_of(const struct model *model, size_t function)
{
    return mock_functions[function].module ? mock_functions[function].module : model->target;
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

struct model read_model(const pmx_value *run)
{
    AUTO_WORDS struct words args = {0};
    words_add_list(&args, pmx_get(run, "args"));
    const char *profile = pmx_text(run, "profile", "");
    struct model model = {
        .target = pmx_text(run, "target", "app"),
        .config = find_config(&args),
        .hottest_factor = same(profile, "regressed") ? 1.5 : 1,
        .has_stacks = list_has(pmx_get(run, "args"), "-g") ||
                      list_has(pmx_get(run, "args"), "--call-graph-mode"),
    };
    if (!model.config)
        model.config = &configs[0];
    if (same(profile, "improved"))
        model.hottest_factor = 0.6;
    words_split(&model.events, model.config->events, " ");
    size_t position = 0;
    for (const char *spec; (spec = next_value(&args, "-e", &position));)
        if (starts_with(spec, "event="))
            add_event(&model, spec);
    return model;
}

void model_free(struct model *model)
{
    words_free(&model->events);
}
