/* How the time of each thread divides: on a CPU, ready without one, and blocked. */
#ifndef NATIVE_SAMPLING_ACCOUNTS_H
#define NATIVE_SAMPLING_ACCOUNTS_H

#include "plugins/native/sampling/blocked.h"
#include "plugins/native/sampling/proc.h"

/* One stay in one blocking call. Times here are on the monotonic clock. */
struct wait {
    struct blocked where;
    double first_seen, last_seen;
    double lead_sec; /* how long it is taken to have lasted before it was first seen */
    uint64_t looks;  /* 0: the thread is not waiting */
    uint32_t identity;
    uint32_t stack; /* the recorder's; 0 if unknown */
};

struct account {
    uint32_t pid, tid;
    double began, ended; /* `ended` is 0 while the thread lives */

    /* From the samplers and the recorder. */
    uint32_t identity;  /* under which it was last recorded; 0 if never */
    uint32_t cpu_stack; /* of its newest CPU sample since it was last seen blocked; or 0 */
    double sampled_sec, sampled_since_look_sec;
    bool held;       /* the ptrace sampler is stopping it */
    double held_sec; /* which counts as ready, not as blocked */

    /* From the census. */
    struct schedstat at_start, latest;
    double looked_at, next_look;
    double gone_at;    /* when a look found no such thread; or 0 */
    bool seen, hidden; /* it was looked at; we may not see where it waits */
    struct wait wait;
    bool waking; /* it has had no turn on a CPU since it was last seen blocked */
    double blocked_sec, recorded_queue_sec;
    double wait_certain_sec, wait_estimate_sec; /* what was recorded of `blocked_sec` */
    double sec_by_kind[WAIT_KINDS], longest_wait_sec;

    bool idle;
};

struct account_list {
    struct account **items;
    size_t count, capacity;
};

struct thread_time {
    double all_sec, cpu_sec, queue_sec, blocked_sec;
};

/* Starts as {0}. */
struct accounts {
    bool open; /* until then, no account is kept */
    struct account_list live, closed;
    /* Brief threads without a sample leave only these sums, so that they take no memory. */
    struct thread_time dropped;
    /* Brief threads that were looked at stand for those that were not. */
    struct thread_time brief;
    double unseen_sec;
};

/* The seconds of all threads. Those that idle threads were blocked are in `idle_sec` alone. */
struct balance {
    double cpu_sec, ready_sec, blocked_sec, idle_sec;
};

struct account *accounts_add(struct accounts *accounts, uint32_t pid, uint32_t tid, double now);
/* Takes the account at that place off the live list, whose last one moves there. */
void accounts_close(struct accounts *accounts, size_t place);
void accounts_free(struct accounts *accounts);

void account_add_sample(struct account *account, uint32_t stack, double cpu_sec);
double account_life_sec(const struct account *account); /* once it has ended */
double account_cpu_sec(const struct account *account);
double account_queue_sec(const struct account *account);
double account_wait_scale(const struct account *account); /* for its estimates */
/* What makes the estimates fill the rest of the total, as far as they can stand for it. */
double scale_of_estimates(double total, double certain, double estimated);
/* Once all are closed. `cpu_sec` is the CPU time of all threads if that is known, or else 0. */
struct balance accounts_balance(const struct accounts *accounts, double cpu_sec);

#endif
