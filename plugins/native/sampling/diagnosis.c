#include "plugins/native/sampling/diagnosis.h"

#include "plugins/native/naming/advice.h"
#include <profmux/sdk/values.h>

#include <math.h>

#define NOTABLE_QUEUE_SEC 0.05

static void check_losses(const struct run *run, pmx_value *info)
{
    if (run->lost)
        add_line(info, "warnings",
                 "%llu samples (%.1f%%) were lost, as buffers of %u KiB filled up: lower "
                 "`frequency_hz`, or raise the option buffer_kb and `ulimit -l`.",
                 (unsigned long long)run->lost,
                 100.0 * (double)run->lost / (double)(run->lost + run->samples),
                 run->buffer_bytes >> 10);
    if (run->throttled)
        add_line(info, "warnings",
                 "The kernel throttled sampling, so some time is missing: lower `frequency_hz`.");
}

static void check_namespace(const struct run *run, pmx_value *info)
{
    const struct tally *time = &run->tallies[CPU_TIME];
    double all = time->sampled + time->skipped;
    if (!run->pid &&
        time->skipped > fmax(NOTABLE_SHARE * all, (double)NOTABLE_SAMPLES / run->frequency_hz))
        add_line(info, "warnings",
                 "%.0f%% of the CPU time is left out, as its processes are outside this PID "
                 "namespace: run on the host, or start the container with --pid=host.",
                 100 * time->skipped / all);
}

/* Compares with user time only: the kernel's work at a large process's exit is never counted. */
static void check_coverage(const struct run *run, pmx_value *info)
{
    double used = pmx_number(info, "user_time_sec", 0), seen = run->tallies[CPU_TIME].counted;
    if (!run->delay_sec && used > 1.25 * seen + 0.05)
        add_line(info, "warnings",
                 "Only %.2f s of at least %.2f s of CPU time could be sampled. The kernel hides "
                 "setuid programs, such as sudo, and all they start: put sudo before profmux.",
                 seen, used);
}

static void check_hidden_waits(const struct run *run, pmx_value *info)
{
    const struct account_list *accounts = &run->tasks.accounts.closed;
    double hidden = 0;
    for (size_t i = 0; i < accounts->count; i++)
        if (accounts->items[i]->hidden && !accounts->items[i]->idle)
            hidden += accounts->items[i]->blocked_sec;
    if (run->wall && hidden > NOTABLE_SHARE * run->balance.blocked_sec)
        add_line(info, "warnings",
                 "%.2f s of waiting has no stack, as the kernel shows those only to a user who may "
                 "trace the process (kernel.yama.ptrace_scope is %ld): launch the program from "
                 "profmux, or run as root.",
                 hidden, kernel_setting("yama/ptrace_scope", 0));
}

static void check_queueing(const struct run *run, pmx_value *info)
{
    const struct balance *balance = &run->balance;
    double total = balance->cpu_sec + balance->ready_sec + balance->blocked_sec;
    if (run->wall && balance->ready_sec > fmax(2 * NOTABLE_SHARE * total, NOTABLE_QUEUE_SEC))
        add_line(info, "notes",
                 "%.0f%% of the thread time went to waiting for a free CPU, and is charged to the "
                 "nearest stack that was seen. The metrics cpu_time and wait_time are without it.",
                 100 * balance->ready_sec / total);
}

static void put_balance(const struct balance *balance, pmx_value *metrics)
{
    pmx_put_number(metrics, "on_cpu_sec", balance->cpu_sec);
    pmx_put_number(metrics, "ready_sec", balance->ready_sec);
    pmx_put_number(metrics, "blocked_sec", balance->blocked_sec);
    pmx_put_number(metrics, "idle_threads_sec", balance->idle_sec);
}

char *advise_simulation(const struct run *run)
{
    const pmx_value *command = pmx_get(run->params, "command");
    const struct config *config = find_config(pmx_text(run->params, "config", "tbp"));
    struct buf advice = {0};
    buf_printf(
        &advice,
        "valgrind can simulate counters: profmux profile --backend callgrind --config %s -- ",
        config->events[0] ? config->name : "assess");
    if (command)
        buf_command(&advice, command);
    else
        buf_puts(&advice, "PROGRAM");
    return advice.data;
}

void diagnose(const struct run *run)
{
    pmx_value *info = pmx->result_info(run->result), *metrics = pmx_map(info, "metrics");
    uint64_t truncated =
        !pmx->result_count
            ? 0
            : explain_names(&(struct naming_outcome){.result = run->result,
                                                     .modules = &run->tasks.modules,
                                                     .period_sec = 1.0 / run->frequency_hz,
                                                     .sampled_sec = run->tallies[CPU_TIME].sampled,
                                                     .stack_bytes = run->stack_bytes,
                                                     .call_graph = run->call_graph,
                                                     .launched = run->program != NULL});
    check_losses(run, info);
    check_namespace(run, info);
    check_coverage(run, info);
    check_hidden_waits(run, info);
    check_queueing(run, info);
    if (run->kernel_symbols && run->kernel_hidden)
        add_line(info, "warnings",
                 "`kernel_symbols` has no effect, as kernel time is not visible at this permission "
                 "level: " SEE_THE_KERNEL ".");
    pmx_put_number(metrics, "samples", (double)run->samples);
    pmx_put_number(metrics, "lost_samples", (double)run->lost);
    if (run->call_graph)
        pmx_put_number(metrics, "truncated_stacks", (double)truncated);
    if (run->tasks.accounts.open)
        put_balance(&run->balance, metrics);
}
