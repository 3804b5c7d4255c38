/* The scheduler counts how long a thread ran and queued. When a look finds the thread blocked, both
 * figures are up to date, and the rest of its life so far is exactly its blocked time.
 *
 * Where it was blocked is sampled. The time between two looks at the same wait is certain. Each
 * wait also gets half of the gap before its first look and after its last, as an estimate that
 * stands for the waits that no look found. The recorder scales these to the exact total. */
#include "plugins/native/sampling/census.h"

#include "plugins/native/recorder.h"
#include "plugins/native/sampling/idle.h"
#include "plugins/native/sampling/pace.h"
#include "plugins/native/sampling/tracee.h"
#include <profmux/sdk/file.h>

#include <math.h>

#define SHORTEST_GAP_SEC 0.001 /* between looks that only keep accounts */
#define USUAL_GAP_SEC 0.01
#define LONGEST_GAP_SEC 0.5
#define LOOKS_PER_LIFE 16
#define LOOKS_PER_WAIT 32
#define LOOKS_PER_WAIT_IN_CROWD 1
#define GAP_PER_THREAD_SEC 0.001 /* so that all long waits together cost some 2% of a CPU */

static const struct budget accounts_budget = {.cpu_share = 0.02, .most_sec = 0.01};
static const struct budget stacks_budget = {.cpu_share = 0.15, .most_sec = 0.1};

struct known_stack {
    struct stack_key {
        uint64_t identity, sp, pc;
    } key;
    uint32_t stack;
};

struct census {
    struct run *run;
    const struct sampler *sampler;
    void *sampler_state;
    struct accounts *accounts;
    struct budget budget;
    double began, due;
    struct records known_stacks;
    unsigned char *stack_copy;
};

struct census *census_begin(struct run *run, const struct sampler *sampler, void *state)
{
    struct census *census = xmalloc(sizeof *census);
    *census = (struct census){.run = run,
                              .sampler = sampler,
                              .sampler_state = state,
                              .accounts = &run->tasks.accounts,
                              .budget = run->wall ? stacks_budget : accounts_budget,
                              .began = monotonic_seconds(),
                              .known_stacks = RECORDS(struct known_stack, sizeof(struct stack_key)),
                              .stack_copy = xmalloc(run->stack_bytes)};
    if (run->program)
        tasks_thread(&run->tasks, run->pid, run->pid);
    tasks_open_accounts(&run->tasks);
    return census;
}

static struct thread *thread_of(struct census *census, const struct account *account)
{
    return tasks_thread(&census->run->tasks, account->pid, account->tid);
}

/* 0 if it is unknown. A thread that woke meanwhile may have torn the copy of its stack; it is then
 * taken to have had the callers that it last had at that place. */
static uint32_t find_stack(struct census *census, struct account *account,
                           const struct blocked *where)
{
    /* The thread may stand in code that it mapped a moment ago, and a wait is unwound only once. */
    if (census->sampler->catch_up)
        census->sampler->catch_up(census->sampler_state);
    if (account->ended)
        return 0;
    struct run *run = census->run;
    struct thread *thread = thread_of(census, account);
    struct stack_key key = {tasks_identity(&run->tasks, thread), where->sp, where->pc};
    if (where->call == CALL_HIDDEN)
        return 0;
    struct sample sample = {.pid = account->pid,
                            .tid = account->tid,
                            .ip = where->pc,
                            .has_snapshot = true,
                            .snapshot = {.partial = true, .still_tid = account->tid}};
    sample.snapshot.registers[REGISTER_SP] = where->sp;
    sample.snapshot.registers[REGISTER_PC] = where->pc;
    tracee_copy_stack(account->tid, &sample.snapshot, census->stack_copy, run->stack_bytes);

    struct blocked afterwards;
    bool intact =
        read_thread_state(account->tid, &account->hidden, &afterwards) == THREAD_BLOCKED &&
        same_place(where, &afterwards);
    struct known_stack *known =
        records_at(&census->known_stacks, records_intern(&census->known_stacks, &key));
    if (intact)
        known->stack = recorder_stack(run->recorder, thread, &sample);
    return known->stack;
}

static void begin_wait(struct census *census, struct account *account, const struct blocked *where,
                       double now)
{
    account->wait = (struct wait){
        .where = *where, .first_seen = now, .lead_sec = (now - account->looked_at) / 2};
    if (!census->run->wall)
        return;
    account->wait.stack = find_stack(census, account, where);
    account->wait.identity = account->identity;
}

/* The wait is taken to have lasted `trail_sec` after its last look. */
static void end_wait(struct census *census, struct account *account, double trail_sec)
{
    const struct wait *wait = &account->wait;
    struct charge charge = {.measure = WAIT_TIME,
                            .stack = wait->stack,
                            .identity = wait->identity,
                            .call = wait->where.call,
                            .from = wait->first_seen - wait->lead_sec,
                            .to = wait->last_seen + trail_sec,
                            .certain = wait->last_seen - wait->first_seen,
                            .estimate = wait->lead_sec + trail_sec,
                            .samples = wait->looks};
    account->sec_by_kind[kind_of_call(charge.call)] += charge.to - charge.from;
    account->longest_wait_sec = fmax(account->longest_wait_sec, charge.to - charge.from);
    if (census->run->wall) {
        account->wait_certain_sec += charge.certain;
        account->wait_estimate_sec += charge.estimate;
        recorder_charge(census->run->recorder, &charge);
    }
    account->wait.looks = 0;
}

/* Charges that share of the queue time which is not yet recorded, if there is a stack for it. */
static void record_queue_time(struct census *census, struct account *account, uint32_t stack,
                              double share, double now)
{
    double seconds = share * (account_queue_sec(account) - account->recorded_queue_sec);
    if (!census->run->wall || seconds <= 0 || !stack)
        return;
    account->recorded_queue_sec += seconds;
    recorder_charge(census->run->recorder,
                    &(struct charge){.measure = QUEUE_TIME,
                                     .stack = stack,
                                     .identity = account->identity,
                                     .from = fmin(account->looked_at, now - seconds),
                                     .to = now,
                                     .certain = seconds});
}

/* Too high for a thread that is running or in the queue, whose figures lag. */
static double unaccounted_sec(const struct account *account, double now)
{
    double cpu = account->latest.cpu_sec - account->at_start.cpu_sec;
    return fmax(now - account->began - cpu - account_queue_sec(account), 0);
}

static double shortest_gap(const struct census *census)
{
    return census->run->wall ? 1.0 / census->run->frequency_hz : SHORTEST_GAP_SEC;
}

static double gap_to_next_look(const struct census *census, const struct account *account,
                               double now)
{
    double gap = shortest_gap(census);
    if (!census->run->wall)
        gap = clamp((now - account->began) / LOOKS_PER_LIFE, gap, USUAL_GAP_SEC);
    if (!account->wait.looks)
        return gap;
    double waited = now - account->wait.first_seen;
    double for_crowd = (double)census->accounts->live.count * GAP_PER_THREAD_SEC;
    double for_wait = clamp(for_crowd, waited / LOOKS_PER_WAIT, waited / LOOKS_PER_WAIT_IN_CROWD);
    return fmax(gap, fmin(for_wait, LONGEST_GAP_SEC));
}

static void look_at(struct census *census, struct account *account)
{
    struct blocked where;
    struct schedstat before = account->latest;
    enum thread_state state = read_thread_state(account->tid, &account->hidden, &where);
    double now = monotonic_seconds(), gap = now - account->looked_at;
    if (state == THREAD_ENDED || !proc_schedstat(account->tid, &account->latest)) {
        account->gone_at = account->gone_at ? account->gone_at : now;
        return;
    }
    account->gone_at = 0;

    /* No stack can be read of a thread in the queue. Before its first turn after a wait it stood in
     * that wait; before later ones, about where it is seen next. */
    uint64_t turns = account->latest.turns - before.turns;
    if (account->waking && turns) {
        record_queue_time(census, account, account->wait.stack, 1.0 / (double)turns, now);
        account->waking = false;
    }
    record_queue_time(census, account, account->cpu_stack, 1, now);

    bool blocked = state == THREAD_BLOCKED, was_blocked = account->wait.looks;
    bool has_run = turns || account->latest.cpu_sec != before.cpu_sec;
    if (was_blocked && (!blocked || has_run || !same_place(&where, &account->wait.where)))
        end_wait(census, account, gap / 2);
    if (blocked) {
        if (!account->wait.looks)
            begin_wait(census, account, &where, now);
        account->wait.looks++;
        account->wait.last_seen = now;
        account->blocked_sec = unaccounted_sec(account, now);
        account->waking = true;
        account->cpu_stack = 0;
        record_queue_time(census, account, account->wait.stack, 1, now);
    } else if (was_blocked) {
        account->blocked_sec = fmin(account->blocked_sec + gap, unaccounted_sec(account, now));
    }

    account->sampled_since_look_sec = 0;
    account->seen = true;
    account->looked_at = now;
    account->next_look = now + gap_to_next_look(census, account, now) - shortest_gap(census);
}

/* A thread that was last seen waiting is taken to have waited until its end, or its last work. */
static void close_account(struct census *census, size_t place)
{
    struct account *account = census->accounts->live.items[place];
    uint32_t last_stack = account->cpu_stack ? account->cpu_stack : account->wait.stack;
    record_queue_time(census, account, last_stack, 1, account->ended);
    if (account->wait.looks) {
        double rest =
            fmax(account->ended - account->looked_at - account->sampled_since_look_sec, 0);
        account->blocked_sec += rest;
        account->wait.last_seen += rest;
        end_wait(census, account, 0);
    }
    accounts_close(census->accounts, place);
}

double census_take(struct census *census)
{
    double now = monotonic_seconds();
    if (now < census->due)
        return census->due - now;
    struct account_list *live = &census->accounts->live;
    bool wall = census->run->wall;
    double gap = wall ? shortest_gap(census) : USUAL_GAP_SEC; /* a new thread may be over soon */
    budget_start(&census->budget);
    for (size_t i = live->count; i--;) {
        struct account *account = live->items[i];
        if (account->ended) {
            close_account(census, i);
            continue;
        }
        if (now >= account->next_look && !account->held)
            look_at(census, account);
        if (!wall)
            gap = fmin(gap, gap_to_next_look(census, account, now));
    }
    census->due = now + jittered(fmax(gap, budget_stop(&census->budget)));
    return fmax(census->due - monotonic_seconds(), 0);
}

void census_end(struct census *census, double ended_at)
{
    struct run *run = census->run;
    struct account_list *live = &census->accounts->live;
    while (live->count) {
        struct account *account = live->items[live->count - 1];
        if (!account->ended)
            account->ended =
                fmax(account->gone_at ? account->gone_at : ended_at, account->looked_at);
        close_account(census, live->count - 1);
    }
    if (!run->keep_idle_threads)
        mark_idle_threads(&census->accounts->closed, ended_at - census->began);
    /* With a choice of CPUs, the counters miss the time on the others. */
    run->balance =
        accounts_balance(census->accounts, run->cpus ? 0 : run->tallies[CPU_TIME].counted);
    records_free(&census->known_stacks);
    free(census->stack_copy);
    free(census);
}
