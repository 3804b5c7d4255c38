#include "plugins/native/sampling/accounts.h"

#include <profmux/sdk/alloc.h>

#include <math.h>

#define BRIEF_SEC 0.03
#define LARGEST_SCALE 2.5

static void append(struct account_list *list, struct account *account)
{
    GROW(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = account;
}

struct account *accounts_add(struct accounts *accounts, uint32_t pid, uint32_t tid, double now)
{
    if (!accounts->open)
        return NULL;
    struct account *account = xmalloc(sizeof *account);
    *account = (struct account){.pid = pid, .tid = tid, .began = now, .looked_at = now};
    append(&accounts->live, account);
    return account;
}

void account_add_sample(struct account *account, uint32_t stack, double cpu_sec)
{
    if (account->wait.looks) /* that wait is over */
        account->next_look = 0;
    account->cpu_stack = stack;
    account->sampled_sec += cpu_sec;
    account->sampled_since_look_sec += cpu_sec;
}

double account_life_sec(const struct account *account)
{
    return account->ended - account->began;
}

/* The scheduler's figure is as old as the last look, and the samples go on to the end. */
double account_cpu_sec(const struct account *account)
{
    return fmax(account->latest.cpu_sec - account->at_start.cpu_sec, account->sampled_sec);
}

double account_queue_sec(const struct account *account)
{
    return account->latest.queue_sec - account->at_start.queue_sec + account->held_sec;
}

double scale_of_estimates(double total, double certain, double estimated)
{
    return estimated > 0 ? fmin(fmax(total - certain, 0) / estimated, LARGEST_SCALE) : 0;
}

double account_wait_scale(const struct account *account)
{
    return scale_of_estimates(account->blocked_sec, account->wait_certain_sec,
                              account->wait_estimate_sec);
}

static void add_time(struct thread_time *sum, const struct account *account)
{
    sum->all_sec += account_life_sec(account);
    sum->cpu_sec += account_cpu_sec(account);
    sum->queue_sec += account_queue_sec(account);
    sum->blocked_sec += account->blocked_sec;
}

void accounts_close(struct accounts *accounts, size_t place)
{
    struct account *account = accounts->live.items[place];
    accounts->live.items[place] = accounts->live.items[--accounts->live.count];
    bool brief = account_life_sec(account) < BRIEF_SEC;
    if (brief && account->seen)
        add_time(&accounts->brief, account);
    if (brief && !account->seen)
        accounts->unseen_sec += account_life_sec(account);
    if (brief && !account->identity) {
        add_time(&accounts->dropped, account);
        free(account);
    } else {
        append(&accounts->closed, account);
    }
}

static void free_list(struct account_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
}

void accounts_free(struct accounts *accounts)
{
    free_list(&accounts->live);
    free_list(&accounts->closed);
}

struct balance accounts_balance(const struct accounts *accounts, double cpu_sec)
{
    struct thread_time total = accounts->dropped;
    struct balance balance = {0};
    for (size_t i = 0; i < accounts->closed.count; i++) {
        const struct account *account = accounts->closed.items[i];
        add_time(&total, account);
        balance.idle_sec += account->idle ? account->blocked_sec : 0;
    }
    if (accounts->brief.all_sec > 0)
        total.blocked_sec +=
            accounts->unseen_sec * accounts->brief.blocked_sec / accounts->brief.all_sec;

    balance.cpu_sec = cpu_sec > 0 ? cpu_sec : total.cpu_sec;
    double off_cpu = fmax(total.all_sec - balance.cpu_sec - balance.idle_sec, 0);
    double blocked = fmax(total.blocked_sec - balance.idle_sec, 0);
    /* The scheduler's queue time lacks each thread's last moments, so it is a lower bound. */
    balance.ready_sec = fmax(off_cpu - blocked, total.queue_sec);
    balance.blocked_sec = fmax(off_cpu - balance.ready_sec, 0);
    return balance;
}
