#include "plugins/native/sampling/diagnosis.h"

#include "plugins/native/recorder.h"
#include <profmux/sdk/values.h>

#include <math.h>

#define NOTABLE_SHARE 0.05
#define NOTABLE_SAMPLES 5
#define SEE_THE_KERNEL "run as root, or `sysctl kernel.perf_event_paranoid=1`"

void account_for_unseen_time(struct run *run)
{
    pmx_value *info = pmx->result_info(run->result);
    const struct tally *time = &run->tallies[CPU_TIME];
    if (!run->pid) /* system-wide clocks count idle time too */
        return;
    double period = 1.0 / run->frequency_hz, least = NOTABLE_SAMPLES * period;
    double total = time->counted / 1e9;
    double unseen = total - time->sampled / 1e9, lost = fmin(unseen, (double)run->lost * period);
    if (lost > 0) {
        recorder_add_unseen(run->recorder, lost, false);
        unseen -= lost;
    }

    if (run->kernel_hidden) {
        double kernel = fmin(unseen, pmx_number(info, "system_time_sec", run->system_sec));
        if (kernel >= least) {
            recorder_add_unseen(run->recorder, kernel, true);
            unseen -= kernel;
        }
        if (kernel >= fmax(least, NOTABLE_SHARE * total))
            add_line(info, "notes",
                     "Kernel time is not visible at this permission level: the [kernel] row "
                     "(%.0f%%) is a total without callers. To sample it, " SEE_THE_KERNEL ".",
                     100 * kernel / total);
    }
    /* A thread's last moments, short of a period, are never sampled. */
    if (!run->exact_time)
        unseen = fmin(unseen, (double)run->tasks.threads_seen * period);
    if (unseen >= fmax(least, NOTABLE_SHARE * total)) {
        recorder_add_unseen(run->recorder, unseen, false);
        add_line(info, "notes",
                 "%.0f%% of the CPU time is in no row, as threads or processes ended between two "
                 "samples: raise frequency_hz (now %u).",
                 100 * unseen / total, run->frequency_hz);
    }
}

static void explain_unnamed(const struct run *run, const struct module *module, double percent)
{
    pmx_value *info = pmx->result_info(run->result);
    const char *name = base_name(module->path);
    if (module->kind == MODULE_JIT)
        add_line(info, "notes",
                 "%.0f%% of samples are in JIT code that no /tmp/perf-PID.map names. Java writes "
                 "that file at a normal exit, or on `jcmd PID Compiler.perfmap`; start node with "
                 "--perf-basic-prof, and mono with --jitmap.",
                 percent);
    else if (module->kind == MODULE_KERNEL)
        add_line(info, "notes",
                 "%.0f%% of samples are in the kernel, whose symbols are hidden: run as root, or "
                 "`sysctl kernel.kptr_restrict=0`.",
                 percent);
    else if (module->kind == MODULE_MARK)
        add_line(info, "notes", "%.0f%% of samples are at addresses where no code is known.",
                 percent);
    else if (module->kind == MODULE_UNREADABLE || module_overwritten(module))
        add_line(info, "notes",
                 "%.0f%% of samples are in %s, which could not be read, or was deleted or replaced "
                 "during the run: keep it in place and readable.",
                 percent, name);
    else if (!module->image)
        add_line(info, "notes",
                 "%.0f%% of samples are in %s, which has no symbols for them: install its debug "
                 "package or build with -g.",
                 percent, name);
}

static void check_symbols(const struct run *run)
{
    /* By path, as each process has a JIT module of its own. */
    const struct modules *modules = &run->tasks.modules;
    struct strings paths = {0};
    AUTO_FREE double *seconds = xcalloc(modules->count + 1, sizeof *seconds);
    for (size_t i = 0; i < modules->count; i++)
        seconds[strings_intern(&paths, modules->all[i]->path)] += modules->all[i]->unnamed_sec;
    double total = run->tallies[CPU_TIME].sampled / 1e9;
    double least = fmax(NOTABLE_SHARE * total, (double)NOTABLE_SAMPLES / run->frequency_hz);
    for (size_t i = 0; i < modules->count; i++) {
        double unnamed = seconds[strings_find(&paths, modules->all[i]->path)];
        if (modules->all[i]->unnamed_sec && unnamed >= least)
            explain_unnamed(run, modules->all[i], 100 * unnamed / total);
    }
    strings_free(&paths);
}

static void check_losses(const struct run *run, pmx_value *info)
{
    if (run->lost)
        add_line(info, "warnings",
                 "%llu samples (%.1f%%) were lost, as buffers of %u KiB filled up: lower "
                 "frequency_hz, or raise the option buffer_kb and `ulimit -l`.",
                 (unsigned long long)run->lost,
                 100.0 * (double)run->lost / (double)(run->lost + run->samples),
                 run->buffer_bytes >> 10);
    if (run->throttled)
        add_line(info, "warnings",
                 "The kernel throttled sampling, so some time is missing: lower frequency_hz.");
    if (run->truncated >= NOTABLE_SAMPLES &&
        (double)run->truncated >= NOTABLE_SHARE * (double)run->samples)
        add_line(info, "notes",
                 "%.0f%% of stacks are cut, and start at [truncated]: they are deeper than the "
                 "option stack_kb (now %u), or pass through code without unwind information.",
                 100.0 * (double)run->truncated / (double)run->samples,
                 (run->stack_bytes + 1023) >> 10);
}

static void check_namespace(const struct run *run, pmx_value *info)
{
    const struct tally *time = &run->tallies[CPU_TIME];
    double all = time->sampled + time->skipped;
    if (!run->pid &&
        time->skipped > fmax(NOTABLE_SHARE * all, 1e9 * NOTABLE_SAMPLES / run->frequency_hz))
        add_line(info, "warnings",
                 "%.0f%% of the CPU time is left out, as its processes are outside this PID "
                 "namespace: run on the host, or start the container with --pid=host.",
                 100 * time->skipped / all);
}

/* The end of a process goes uncounted, and takes long if it is large. So only user time tells. */
static void check_coverage(const struct run *run, pmx_value *info)
{
    double used = pmx_number(info, "user_time_sec", 0), seen = run->tallies[CPU_TIME].counted / 1e9;
    if (!run->delay_sec && used > 1.25 * seen + 0.05)
        add_line(info, "warnings",
                 "Only %.2f s of at least %.2f s of CPU time could be sampled. The kernel hides "
                 "setuid programs, such as sudo, and all they start: put sudo before profmux.",
                 seen, used);
}

void diagnose(const struct run *run)
{
    pmx_value *info = pmx->result_info(run->result), *metrics = pmx_map(info, "metrics");
    check_symbols(run);
    check_losses(run, info);
    check_namespace(run, info);
    check_coverage(run, info);
    if (run->kernel_symbols && run->kernel_hidden)
        add_line(info, "warnings",
                 "kernel_symbols has no effect, as kernel time is not visible at this permission "
                 "level: " SEE_THE_KERNEL ".");
    pmx_put_number(metrics, "samples", (double)run->samples);
    pmx_put_number(metrics, "lost_samples", (double)run->lost);
    if (run->call_graph)
        pmx_put_number(metrics, "truncated_stacks", (double)run->truncated);
}
