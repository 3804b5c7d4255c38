#include "plugins/native/naming/advice.h"

#include "plugins/common/symbols/symbol_file.h"
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#define NOTABLE_SHARE 0.05
#define NOTABLE_SAMPLES 5
#define LARGEST_STACK_KB 64

enum runtime { RUNTIME_OTHER, RUNTIME_JAVA, RUNTIME_NODE, RUNTIME_DOTNET, RUNTIME_MONO };

static const struct {
    const char *module; /* how the name of the file with its compiler begins */
    const char *if_launched, *if_attached;
} runtimes[] = {
    [RUNTIME_OTHER] = {NULL, "Have the program's runtime write that file.",
                       "Have the program's runtime write that file."},
    [RUNTIME_JAVA] =
        {"libjvm.so",
         "Java 17 and later write it when they exit normally, if the option jit is on.",
         "On Java 17 or later, run \"jcmd PID Compiler.perfmap\" and profile again."},
    [RUNTIME_NODE] = {"node", "Leave the option jit on, or start node with --perf-basic-prof.",
                      "Start node with --perf-basic-prof."},
    [RUNTIME_DOTNET] = {"libcoreclr.so", "Leave the option jit on, or set DOTNET_PerfMapEnabled=3.",
                        "Start the program with DOTNET_PerfMapEnabled=3."},
    [RUNTIME_MONO] = {"mono", "Leave the option jit on, or start mono with --jitmap.",
                      "Start mono with --jitmap."},
};

static enum runtime runtime_of(const struct modules *modules)
{
    for (size_t i = 0; i < modules->count; i++) {
        const char *name = base_name(modules->all[i]->path);
        if (starts_with(name, "libnode."))
            return RUNTIME_NODE;
        for (enum runtime runtime = RUNTIME_JAVA; runtime < COUNT_OF(runtimes); runtime++)
            if (starts_with(name, runtimes[runtime].module))
                return runtime;
    }
    return RUNTIME_OTHER;
}

/* ---- Code without names --------------------------------------------------------------------- */

/* What follows "12% of samples are". Yours to free; NULL where nothing can be done. */
static char *why_unnamed(const struct naming_outcome *outcome, const struct module *module)
{
    const char *name = base_name(module->path);
    if (module->kind == MODULE_JIT) {
        enum runtime runtime = runtime_of(outcome->modules);
        return xasprintf("in JIT code that no /tmp/perf-PID.map names. %s",
                         outcome->launched ? runtimes[runtime].if_launched
                                           : runtimes[runtime].if_attached);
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
    for (size_t i = 0; i < modules->count; i++)
        seconds[strings_intern(&paths, modules->all[i]->path)] += modules->all[i]->unnamed_sec;
    double least =
        fmax(NOTABLE_SHARE * outcome->sampled_sec, NOTABLE_SAMPLES * outcome->period_sec);
    for (size_t i = 0; i < modules->count; i++) {
        const struct module *module = modules->all[i];
        double unnamed = seconds[strings_find(&paths, module->path)];
        AUTO_FREE char *reason =
            module->unnamed_sec && unnamed >= least ? why_unnamed(outcome, module) : NULL;
        if (reason)
            add_line(pmx->result_info(outcome->result), "notes", "%.0f%% of samples are %s",
                     100 * unnamed / outcome->sampled_sec, reason);
    }
    strings_free(&paths);
}

/* ---- Debug information that could not be read ----------------------------------------------- */

static void explain_obstacle(pmx_value *info, const struct symbol_file *file)
{
    const char *name = base_name(file->path), *version = dwfl_version(NULL);
    switch (file->obstacle) {
    case OBSTACLE_SIZE:
        add_line(info, "notes",
                 "%s has no lines or inlined functions here, as its debug file would take %.0f MB "
                 "of memory: to read it, set debug_limit_mb = %.0f under [backend.native].",
                 name, file->session.inflated_mb, ceil(file->session.inflated_mb));
        break;
    case OBSTACLE_ZSTD:
        add_line(
            info, "notes",
            "%s has no lines or inlined functions here, as its debug information is compressed "
            "with zstd, which this elfutils (%s) cannot read: run objcopy "
            "--decompress-debug-sections on the file that holds it.",
            name, version);
        break;
    case OBSTACLE_SPLIT:
        add_line(
            info, "notes",
            "%s lacks inlined functions here, as its .dwo files are not where they were built. "
            "Keep them there, or build without -gsplit-dwarf; a package (%s.dwp) needs "
            "elfutils 0.191, and this is %s.",
            name, name, version);
        break;
    case OBSTACLE_NONE:
        break;
    }
}

/* ---- Stacks --------------------------------------------------------------------------------- */

struct stack_counts {
    uint64_t all, cut;
    uint64_t cut_in_jit; /* of those, how many have JIT code as their outermost known frame */
};

static struct stack_counts count_stacks(const pmx_result *result)
{
    enum { WHOLE, MARK, CUT, CUT_IN_JIT };
    AUTO_FREE uint8_t *states = xcalloc((size_t)pmx->result_count(result, PMX_STACKS) + 1, 1);
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id = 1, parent, last; pmx->get_stack(result, id, &parent, &last); id++) {
        pmx->get_frame(result, last, &frame);
        if (!parent)
            states[id] = same(frame.function, TRUNCATED_FUNCTION) ? MARK : WHOLE;
        else if (states[parent] == MARK)
            states[id] = same(frame.module, JIT_PATH) ? CUT_IN_JIT : CUT;
        else
            states[id] = states[parent];
    }
    struct stack_counts counts = {0};
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(result, id, &sample); id++) {
        if (sample.metric != 1)
            continue;
        counts.all += sample.count;
        counts.cut += states[sample.stack] != WHOLE ? sample.count : 0;
        counts.cut_in_jit += states[sample.stack] == CUT_IN_JIT ? sample.count : 0;
    }
    return counts;
}

static void explain_cut_stacks(const struct naming_outcome *outcome, struct stack_counts counts)
{
    uint32_t stack_kb = (outcome->stack_bytes + 1023) >> 10;
    AUTO_BUF struct buf cause = {0};
    if (counts.cut_in_jit <= counts.cut / 2) {
        buf_printf(&cause,
                   "they are deeper than the %u KiB that a sample copies, or pass through code "
                   "without unwind information. Build with -fno-omit-frame-pointer",
                   stack_kb);
        if (stack_kb < LARGEST_STACK_KB)
            buf_printf(&cause, ", or raise the option stack_kb (up to %d)", LARGEST_STACK_KB);
    } else if (runtime_of(outcome->modules) == RUNTIME_JAVA) {
        buf_puts(&cause, "compiled Java methods have frame pointers only in a JVM that was started "
                         "with -XX:+PreserveFramePointer");
    } else {
        buf_puts(&cause, "they pass through JIT code that has no frame pointers, or are very deep");
    }
    add_line(pmx->result_info(outcome->result), "notes",
             "%.0f%% of stacks are cut, and start at " TRUNCATED_FUNCTION ": %s.",
             100.0 * (double)counts.cut / (double)counts.all, buf_text(&cause));
}

static bool is_notable(uint64_t samples, uint64_t all)
{
    return samples >= NOTABLE_SAMPLES && (double)samples >= NOTABLE_SHARE * (double)all;
}

uint64_t explain_names(const struct naming_outcome *outcome)
{
    struct stack_counts counts = count_stacks(outcome->result);
    explain_unnamed(outcome);
    for (size_t i = 0; i < outcome->modules->count; i++) {
        const struct module *module = outcome->modules->all[i];
        if (module->names && is_notable(module->samples, counts.all))
            explain_obstacle(pmx->result_info(outcome->result), module->names);
    }
    if (is_notable(counts.cut, counts.all))
        explain_cut_stacks(outcome, counts);
    return counts.cut;
}
