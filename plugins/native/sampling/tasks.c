#include "plugins/native/sampling/tasks.h"

#include <profmux/sdk/file.h>

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct known_process {
    uint32_t pid;
    struct process *process;
};

void tasks_init(struct tasks *tasks)
{
    *tasks = (struct tasks){.processes = RECORDS(struct known_process, sizeof(uint32_t)),
                            .threads = RECORDS(struct thread, sizeof(uint32_t))};
    modules_init(&tasks->modules);
}

struct process *tasks_process_at(const struct tasks *tasks, uint32_t id)
{
    return ((struct known_process *)records_at(&tasks->processes, id))->process;
}

void tasks_free(struct tasks *tasks)
{
    for (uint32_t id = 1; id <= tasks->processes.count; id++) {
        free(tasks_process_at(tasks, id)->mappings);
        free(tasks_process_at(tasks, id));
    }
    records_free(&tasks->processes);
    records_free(&tasks->threads);
    accounts_free(&tasks->accounts);
    free(tasks->identities);
    free(tasks->programs);
    strings_free(&tasks->commands);
    strings_free(&tasks->paths);
    modules_free(&tasks->modules);
}

static struct process *process_of(struct tasks *tasks, uint32_t pid)
{
    struct known_process *known =
        records_at(&tasks->processes, records_intern(&tasks->processes, &pid));
    if (!known->process) {
        known->process = xcalloc(1, sizeof *known->process);
        known->process->pid = pid;
        known->process->started_at = epoch_seconds();
    }
    return known->process;
}

static void forget_code(struct process *process)
{
    free(process->mappings);
    process->mappings = NULL;
    process->count = process->capacity = 0;
    process->code_known = false;
    process->jit = NULL;
    process->maps_read_at = 0;
}

static void set_name(char *name, const char *text)
{
    snprintf(name, TASK_NAME_SIZE, "%s", text);
}

void tasks_exit(struct tasks *tasks, uint32_t tid)
{
    uint32_t id = records_find(&tasks->threads, &tid);
    struct thread *thread = id ? records_at(&tasks->threads, id) : NULL;
    if (!thread || !thread->alive)
        return;
    thread->alive = false;
    if (thread->account)
        thread->account->ended = fmax(tasks->now, thread->account->looked_at);
    thread->account = NULL; /* the census may free it */
    if (!--thread->process->threads)
        forget_code(thread->process);
}

static struct thread *add_thread(struct tasks *tasks, struct process *process, uint32_t tid)
{
    process->threads++;
    tasks_exit(tasks, tid); /* an earlier owner of the id */
    tasks->threads_seen++;
    struct thread *thread = records_at(&tasks->threads, records_intern(&tasks->threads, &tid));
    *thread = (struct thread){.tid = tid, .alive = true, .process = process};
    thread->account = accounts_add(&tasks->accounts, process->pid, tid, tasks->now);
    return thread;
}

struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
    uint32_t id = records_find(&tasks->threads, &tid);
    struct thread *thread = id ? records_at(&tasks->threads, id) : NULL;
    return thread && thread->process->pid == pid ? thread : tasks_discover(tasks, pid, tid);
}

struct thread *tasks_discover(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
    struct task_stat stat;
    struct process *process = process_of(tasks, pid);
    struct thread *thread = add_thread(tasks, process, tid);
    if (proc_stat(tid, &stat))
        set_name(thread->name, stat.name);
    if (!process->code_known && proc_stat(pid, &stat)) {
        set_name(process->name, stat.name);
        process->program = 0;
        process->started_at = stat.started_at;
        tasks_read_maps(tasks, process);
    }
    return thread;
}

void tasks_fork(struct tasks *tasks, uint32_t parent_pid, uint32_t parent_tid, uint32_t pid,
                uint32_t tid)
{
    struct thread parent = *tasks_thread(tasks, parent_pid, parent_tid);
    uint32_t id = records_find(&tasks->threads, &tid);
    const struct thread *known = id ? records_at(&tasks->threads, id) : NULL;
    if (known && known->alive && known->origin == tid && known->process->pid == pid)
        return; /* it began while we were attaching, and has counters of its own */

    struct process *process = process_of(tasks, pid);
    set_name(add_thread(tasks, process, tid)->name, parent.name);
    if (pid != tid || process == parent.process)
        return;
    forget_code(process);
    set_name(process->name, parent.process->name);
    process->started_at = epoch_seconds();
    process->program = 0;
    tasks_copy_mappings(process, parent.process);
    if (!process->code_known)
        tasks_read_maps(tasks, process);
}

/* By now the process may run yet another program, whose command line is not this one's. */
static void describe_program(struct tasks *tasks, const struct process *process)
{
    struct program *program = tasks_program_at(tasks, process->program);
    set_name(program->name, process->name);
    AUTO_FREE char *command = program->command ? NULL : proc_command(process->pid);
    struct task_stat stat;
    if (command && proc_stat(process->pid, &stat) && !strcmp(stat.name, process->name))
        program->command = strings_at(&tasks->commands, strings_intern(&tasks->commands, command));
}

void tasks_rename(struct tasks *tasks, uint32_t pid, uint32_t tid, const char *name)
{
    struct thread *thread = tasks_thread(tasks, pid, tid);
    set_name(thread->name, name);
    if (thread->identity)
        set_name(tasks_identity_at(tasks, thread->identity)->name, name);
    if (pid != tid)
        return;
    set_name(thread->process->name, name);
    if (thread->process->program)
        describe_program(tasks, thread->process);
}

void tasks_exec(struct tasks *tasks, uint32_t pid, const char *name)
{
    /* Whichever thread called exec is now the only one, and has the id of the process. */
    struct thread *thread = tasks_thread(tasks, pid, pid);
    if (!thread->alive)
        thread = add_thread(tasks, thread->process, pid);
    forget_code(thread->process);
    thread->process->code_known = true;
    thread->process->program = thread->identity = 0;
    tasks_rename(tasks, pid, pid, name);
}

void tasks_open_accounts(struct tasks *tasks)
{
    tasks->accounts.open = true;
    for (uint32_t id = 1; id <= tasks->threads.count; id++) {
        struct thread *thread = records_at(&tasks->threads, id);
        struct schedstat times;
        if (!thread->alive || !proc_schedstat(thread->tid, &times))
            continue;
        thread->account =
            accounts_add(&tasks->accounts, thread->process->pid, thread->tid, monotonic_seconds());
        thread->account->at_start = thread->account->latest = times;
    }
}

uint32_t tasks_identity(struct tasks *tasks, struct thread *thread)
{
    struct process *process = thread->process;
    if (!process->program) {
        GROW(tasks->programs, tasks->program_capacity, tasks->program_count + 1);
        tasks->programs[tasks->program_count++] = (struct program){.pid = process->pid};
        process->program = tasks->program_count;
        describe_program(tasks, process);
    }
    if (!thread->identity) {
        GROW(tasks->identities, tasks->identity_capacity, tasks->identity_count + 1);
        struct thread_identity *identity = &tasks->identities[tasks->identity_count++];
        *identity = (struct thread_identity){
            .tid = thread->tid, .program = process->program, .account = thread->account};
        set_name(identity->name, thread->name);
        thread->identity = tasks->identity_count;
    }
    if (thread->account)
        thread->account->identity = thread->identity;
    return thread->identity;
}
