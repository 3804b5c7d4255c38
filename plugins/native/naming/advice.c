#include "plugins/native/naming/advice.h"

#include "plugins/native/naming/missing_lines.h"
#include "plugins/native/unwinding/unwind.h"
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#define NOTABLE_SHARE 0.05
#define NOTABLE_SAMPLES 5
#define LARGEST_STACK_KB 64

/* ---- Code without names --------------------------------------------------------------------- */

/* The rest of the sentence "12% of samples are ...". Yours to free; NULL where nothing can be done.
 */
static char *why_unnamed(const struct naming_outcome *outcome, const struct module *module)
{
    const char *name = base_name(module->path);
    if (module->kind == MODULE_JIT) {
        const struct runtime_advice *advice = runtime_advice(module->runtime);
        return xasprintf("in JIT code that has no names. %s",
                         outcome->launched ? advice->names_if_launched : advice->names_if_attached);
    }
    if (module->kind == MODULE_KERNEL)
        return xstrdup("in the kernel, whose symbols are hidden: run as root, with "
                       "kernel.kptr_restrict below 2.");
    if (module->kind == MODULE_MARK)
        return xstrdup("at addresses where no code is known.");
    if (module->kind == MODULE_UNREADABLE || module_overwritten(module))
        return xasprintf("in %s, which could not be read, or was deleted or replaced during the "
                         "run: keep it in place and readable.",
                         name);
    if (module->recovered)
        return xasprintf("in %s, which was deleted or replaced after it was loaded, so that only "
                         "its exported functions have names: keep it in place, or run as root.",
                         name);
    if (module->image)
        return NULL;
    return xasprintf("in %s, which has no symbols for them: install its debug package, or use a "
                     "build that is not stripped.",
                     name);
}

static void explain_unnamed(const struct naming_outcome *outcome)
{
    /* By path, as each process has a JIT module of its own. */
    const struct modules *modules = outcome->modules;
    struct strings paths = {0};
    AUTO_FREE double *seconds = xcalloc(modules->count + 1, sizeof *seconds);
    AUTO_FREE const struct module **worst = xcalloc(modules->count + 1, sizeof(struct module *));
    for (size_t i = 0; i < modules->count; i++) {
        const struct module *module = modules->all[i];
        uint32_t path = strings_intern(&paths, module->path);
        seconds[path] += module->unnamed_sec;
        if (!worst[path] || module->unnamed_sec > worst[path]->unnamed_sec)
            worst[path] = module;
    }
    double least =
        fmax(NOTABLE_SHARE * outcome->sampled_sec, NOTABLE_SAMPLES * outcome->period_sec);
    for (uint32_t path = 0; path <= paths.count; path++) {
        AUTO_FREE char *reason =
            seconds[path] >= least && seconds[path] ? why_unnamed(outcome, worst[path]) : NULL;
        if (reason)
            add_line(pmx->result_info(outcome->result), "notes", "%.0f%% of samples are %s",
                     100 * seconds[path] / outcome->sampled_sec, reason);
    }
    strings_free(&paths);
}

/* ---- Stacks --------------------------------------------------------------------------------- */

struct stack_counts {
    uint64_t all, cut;
};

static struct stack_counts count_stacks(const pmx_result *result)
{
    AUTO_FREE bool *is_cut = xcalloc((size_t)pmx->result_count(result, PMX_STACKS) + 1, 1);
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id = 1, parent, last; pmx->get_stack(result, id, &parent, &last); id++)
        is_cut[id] = parent ? is_cut[parent]
                            : pmx->get_frame(result, last, &frame) &&
                                  same(frame.function, TRUNCATED_FUNCTION);
    struct stack_counts counts = {0};
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(result, id, &sample); id++) {
        if (sample.metric != 1)
            continue;
        counts.all += sample.count;
        counts.cut += is_cut[sample.stack] ? sample.count : 0;
    }
    return counts;
}

static char *why_too_deep(const struct naming_outcome *outcome)
{
    if (same(pmx_text(pmx->result_info(outcome->result), "sampler", ""), "ptrace"))
        return xasprintf("they have more than %d frames", MAX_FRAMES);
    uint32_t stack_kb = (outcome->stack_bytes + 1023) >> 10;
    struct buf cause = {0};
    buf_printf(&cause,
               "they are deeper than the %u KiB that a sample copies, and frame pointers do not "
               "lead to their start. Set the backend option sampler=ptrace, which reads whole "
               "stacks",
               stack_kb);
    if (stack_kb < LARGEST_STACK_KB)
        buf_printf(&cause, ", or raise stack_kb (up to %d)", LARGEST_STACK_KB);
    return buf_take(&cause);
}

/* The commonest cause. Yours to free. */
static char *why_cut(const struct naming_outcome *outcome)
{
    const struct modules *modules = outcome->modules;
    const struct module *worst = modules->all[0];
    for (size_t i = 0; i < modules->count; i++)
        if (modules->all[i]->cut_stacks > worst->cut_stacks)
            worst = modules->all[i];
    if (modules->deep_stacks >= worst->cut_stacks)
        return why_too_deep(outcome);
    if (worst->kind == MODULE_JIT)
        return xstrdup("they pass through JIT code that has no frame pointers");
    if (worst->kind != MODULE_ELF)
        return xstrdup("they pass through code that could not be read");
    return xasprintf("they pass through code in %s that has neither unwind information nor frame "
                     "pointers. Build it with -fasynchronous-unwind-tables",
                     base_name(worst->path));
}

static bool is_notable(uint64_t samples, uint64_t all)
{
    return samples >= NOTABLE_SAMPLES && (double)samples >= NOTABLE_SHARE * (double)all;
}

/* Such a JVM's stacks may look whole, and still skip the callers that were compiled. */
static bool has_java_without_frame_pointers(const struct modules *modules, uint64_t all)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < modules->count; i++)
        samples += modules->all[i]->lacks_frame_pointers ? modules->all[i]->samples : 0;
    return is_notable(samples, all);
}

static void explain_stacks(const struct naming_outcome *outcome, struct stack_counts counts)
{
    pmx_value *info = pmx->result_info(outcome->result);
    if (has_java_without_frame_pointers(outcome->modules, counts.all)) {
        add_line(info, "notes",
                 "Stacks through compiled Java methods are cut or lack callers, unless the JVM is "
                 "started with " JAVA_FRAME_POINTERS ".");
    } else if (is_notable(counts.cut, counts.all)) {
        AUTO_FREE char *cause = why_cut(outcome);
        add_line(info, "notes",
                 "%.0f%% of stacks are cut, and start at " TRUNCATED_FUNCTION ": %s.",
                 100.0 * (double)counts.cut / (double)counts.all, cause);
    }
}

uint64_t explain_names(const struct naming_outcome *outcome)
{
    struct stack_counts counts = count_stacks(outcome->result);
    explain_unnamed(outcome);
    for (size_t i = 0; i < outcome->modules->count; i++) {
        const struct module *module = outcome->modules->all[i];
        bool matters = module->names && is_notable(module->samples, counts.all);
        AUTO_FREE char *obstacle = matters ? describe_obstacle(module->names) : NULL;
        if (obstacle)
            add_line(pmx->result_info(outcome->result), "notes", "%s", obstacle);
    }
    list_missing_lines(outcome->modules, outcome->result);
    if (outcome->call_graph)
        explain_stacks(outcome, counts);
    return counts.cut;
}
