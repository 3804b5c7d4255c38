#include "plugins/native/sampling/unseen.h"

#include "plugins/native/recorder.h"
#include "plugins/native/sampling/diagnosis.h"
#include <profmux/sdk/values.h>

#include <math.h>

#define ROUNDING_ERROR 1e-9

static void add_without_row(struct run *run, uint32_t measure, double amount)
{
    if (amount > ROUNDING_ERROR)
        recorder_charge(
            run->recorder,
            &(struct charge){.measure = measure, .call = CALL_HIDDEN, .certain = amount});
}

static bool is_notable(const struct run *run, double seconds, double total)
{
    return seconds >= fmax((double)NOTABLE_SAMPLES / run->frequency_hz, NOTABLE_SHARE * total);
}

static void scale_cpu_estimates(struct run *run)
{
    struct tally *time = &run->tallies[CPU_TIME];
    double certain = time->sampled - time->estimated;
    run->cpu_scale = scale_of_estimates(time->counted, certain, time->estimated);
    time->sampled = certain + time->estimated * run->cpu_scale;
}

/* Gives the seconds that it added. */
static double add_hidden_kernel_time(struct run *run, double unseen)
{
    pmx_value *info = pmx->result_info(run->result);
    double total = run->tallies[CPU_TIME].counted;
    double kernel = fmin(unseen, pmx_number(info, "system_time_sec", run->system_sec));
    if (!is_notable(run, kernel, 0))
        return 0;
    recorder_charge(run->recorder, &(struct charge){.measure = CPU_TIME,
                                                    .stack = recorder_kernel_stack(run->recorder),
                                                    .certain = kernel});
    if (is_notable(run, kernel, total))
        add_line(info, "notes",
                 "Kernel time is not visible at this permission level: the [kernel] row (%.0f%% of "
                 "the CPU time) is a total without callers. To sample it, " SEE_THE_KERNEL ".",
                 100 * kernel / total);
    return kernel;
}

static void explain_unseen_cpu_time(const struct run *run, double percent)
{
    pmx_value *info = pmx->result_info(run->result);
    if (run->exact_time)
        add_line(info, "notes",
                 "%.0f%% of the CPU time is in no row, as threads ran in bursts that were over "
                 "before ptrace could stop them: raise `frequency_hz` (now %u), or allow perf "
                 "events.",
                 percent, run->frequency_hz);
    else
        add_line(info, "notes",
                 "%.0f%% of the CPU time is in no row, as threads or processes ended between two "
                 "samples: raise `frequency_hz` (now %u).",
                 percent, run->frequency_hz);
}

static void add_unseen_cpu_time(struct run *run)
{
    const struct tally *time = &run->tallies[CPU_TIME];
    double period = 1.0 / run->frequency_hz;
    double unseen = time->counted - time->sampled, lost = fmin(unseen, (double)run->lost * period);
    if (lost > 0) {
        add_without_row(run, CPU_TIME, lost);
        unseen -= lost;
    }
    if (run->kernel_hidden)
        unseen -= add_hidden_kernel_time(run, unseen);
    /* A thread's last moments, short of a period, are never sampled. */
    if (!run->exact_time)
        unseen = fmin(unseen, (double)run->tasks.threads_seen * period);
    if (is_notable(run, unseen, time->counted)) {
        add_without_row(run, CPU_TIME, unseen);
        explain_unseen_cpu_time(run, 100 * unseen / time->counted);
    }
}

static double recorded_wait_sec(const struct account_list *accounts)
{
    double seconds = 0;
    for (size_t i = 0; i < accounts->count; i++) {
        const struct account *account = accounts->items[i];
        if (!account->idle)
            seconds += account->wait_certain_sec +
                       account->wait_estimate_sec * account_wait_scale(account);
    }
    return seconds;
}

static void add_unseen_off_cpu_time(struct run *run)
{
    const struct balance *balance = &run->balance;
    double queued = fmax(balance->ready_sec - run->tallies[QUEUE_TIME].sampled, 0);
    double waited = fmax(balance->blocked_sec - recorded_wait_sec(&run->tasks.accounts.closed), 0);
    double total = balance->cpu_sec + balance->ready_sec + balance->blocked_sec;
    if (!is_notable(run, queued + waited, total))
        return;
    add_without_row(run, QUEUE_TIME, queued);
    add_without_row(run, WAIT_TIME, waited);
    add_line(pmx->result_info(run->result), "notes",
             "%.0f%% of the thread time is in no row, as it went to waits, queues or threads "
             "that were over between two looks: raise `frequency_hz` (now %u).",
             100 * (queued + waited) / total, run->frequency_hz);
}

void account_for_unseen_time(struct run *run)
{
    for (uint32_t event = CPU_TIME + 1; event < run->events.count; event++)
        if (!run->tallies[event].samples && run->tallies[event].counted)
            add_without_row(run, event, run->tallies[event].counted);
    scale_cpu_estimates(run);
    if (run->pid) /* system-wide clocks count idle time too */
        add_unseen_cpu_time(run);
    if (run->wall)
        add_unseen_off_cpu_time(run);
}
