#include "core/run/descendants.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/host.h>
#include <profmux/sdk/intern.h>

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_ENDING_SEC 3 /* a process in uninterruptible sleep cannot be ended */
#define ROUND_MICROSECONDS 1000

struct relative {
    pid_t pid, parent;
    bool alive;
};

static bool descends(struct records *all, const struct relative *process, pid_t root,
                     bool (*spare)(pid_t))
{
    for (uint32_t steps = all->count; steps && !(spare && spare(process->pid)); steps--) {
        if (process->parent == root)
            return true;
        uint32_t parent = records_find(all, &process->parent);
        if (!parent)
            break;
        process = records_at(all, parent);
    }
    return false;
}

/* With `known`, it counts only those that are not in it, and adds them. */
static size_t visit_descendants(pid_t root, int signal, bool (*spare)(pid_t), pid_t skipped_group,
                                struct records *known)
{
    struct records all = RECORDS(struct relative, sizeof(pid_t));
    AUTO_WORDS struct words names = {0};
    list_dir("/proc", &names);
    for (size_t i = 0; i < names.count; i++) {
        struct process_stat stat;
        pid_t pid = atoi(names.items[i]);
        if (pid > 0 && read_process_stat(pid, &stat))
            *(struct relative *)records_at(&all, records_intern(&all, &pid)) =
                (struct relative){pid, stat.parent, stat.state != 'Z'};
    }
    size_t found = 0;
    for (uint32_t id = 1; id <= all.count; id++) {
        const struct relative *process = records_at(&all, id);
        if (!descends(&all, process, root, spare) || getpgid(process->pid) == skipped_group)
            continue;
        /* A leader that has exited shows as a zombie while its other threads live. */
        bool signalled = !kill(process->pid, signal);
        bool reaped = !process->alive && waitpid(process->pid, NULL, WNOHANG | __WALL) > 0;
        uint32_t earlier = known ? known->count : 0;
        if (signalled && !reaped && (!known || records_intern(known, &process->pid) > earlier))
            found++;
    }
    records_free(&all);
    return found;
}

size_t signal_descendants(pid_t root, int signal, bool (*spare)(pid_t pid))
{
    return visit_descendants(root, signal, spare, 0, NULL);
}

static bool has_children(void)
{
    siginfo_t info;
    return !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL);
}

unsigned count_new_survivors(bool (*spare)(pid_t pid))
{
    static struct records known = {.item_size = sizeof(pid_t), .key_size = sizeof(pid_t)};
    return has_children() ? (unsigned)visit_descendants(getpid(), 0, spare, 0, &known) : 0;
}

void end_descendants(bool (*spare)(pid_t pid))
{
    double deadline = monotonic_seconds() + LONGEST_ENDING_SEC;
    while (has_children() && signal_descendants(getpid(), SIGKILL, spare) &&
           monotonic_seconds() < deadline)
        usleep(ROUND_MICROSECONDS);
}

void signal_tree(pid_t pid, int signal)
{
    bool leads = getpgid(pid) == pid;
    visit_descendants(pid, signal, NULL, leads ? pid : 0, NULL);
    kill(leads ? -pid : pid, signal);
    if (signal != SIGKILL)
        kill(leads ? -pid : pid, SIGCONT);
}

void stopping_plan(struct stopping *stopping, int signal, double ask_in_sec, double kill_in_sec)
{
    double now = monotonic_seconds();
    if (stopping->kill_at == 0)
        *stopping = (struct stopping){now + ask_in_sec, now + kill_in_sec, signal};
    else if (now + kill_in_sec < stopping->kill_at)
        stopping->kill_at = now + kill_in_sec;
}

void stopping_tend(struct stopping *stopping, pid_t pid)
{
    double now = monotonic_seconds();
    if (stopping->signal && now >= stopping->ask_at) {
        signal_tree(pid, stopping->signal);
        stopping->signal = 0;
    }
    if (stopping->kill_at > 0 && now >= stopping->kill_at)
        signal_tree(pid, SIGKILL);
}
