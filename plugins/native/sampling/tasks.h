/* The processes and threads under watch, and what each process has mapped where. */
#ifndef NATIVE_SAMPLING_TASKS_H
#define NATIVE_SAMPLING_TASKS_H

#include "plugins/native/naming/modules.h"
#include "plugins/native/sampling/accounts.h"

struct process {
    uint32_t pid;
    uint32_t threads; /* that are known and alive */
    char name[TASK_NAME_SIZE];
    double started_at;
    struct mapping *mappings; /* in the order of addresses, without overlap */
    size_t count, capacity;
    bool code_known; /* the mappings were read whole, or followed since exec */
    struct module *jit;
    enum jit_runtime runtime;
    double maps_read_at, missed_at; /* monotonic; 0 if never */
    uint32_t program;               /* 0 until it is sampled after its last exec */
};

struct thread {
    uint32_t tid;
    bool alive;
    char name[TASK_NAME_SIZE];
    struct process *process;
    struct account *account; /* NULL where none is kept */
    uint32_t identity;       /* 0 until it is sampled after its last exec */
    uint32_t origin;         /* the thread from which it has the counters that count for it */
};

/* A process from one exec to the next. It and its threads go by the last names that they took. */
struct program {
    uint32_t pid;
    char name[TASK_NAME_SIZE];
    const char *command; /* NULL if it was gone too soon */
};

/* Whom a sample belongs to. It outlasts the thread, whose id may be used again. */
struct thread_identity {
    uint32_t tid, program;
    char name[TASK_NAME_SIZE];
    const struct account *account; /* or NULL */
};

struct tasks {
    double now; /* when the forks and exits that are being told happened, on the monotonic clock */
    struct records processes, threads;
    struct strings paths, commands;
    struct modules modules;
    uint64_t threads_seen;
    struct accounts accounts;
    struct program *programs;
    struct thread_identity *identities;
    size_t program_count, program_capacity, identity_count, identity_capacity;

    bool mappings_are_polled; /* nobody tells of changes: see tasks_suspect_mappings() */
    uint64_t suspicions;
    uint32_t suspect_tid;
};

/* A place in code. In an ELF file, the address is the one that its own tables use. */
struct site {
    struct module *module;
    uint64_t address;
};

void tasks_init(struct tasks *tasks);
void tasks_free(struct tasks *tasks);

struct process *tasks_process_at(const struct tasks *tasks, uint32_t id); /* from 1 */
/* An unknown thread is looked up in /proc. The pointer lasts until the next call of tasks_*(). */
struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid);
/* A thread that is new, even if its id is not. */
struct thread *tasks_discover(struct tasks *tasks, uint32_t pid, uint32_t tid);
void tasks_fork(struct tasks *tasks, uint32_t parent_pid, uint32_t parent_tid, uint32_t pid,
                uint32_t tid);
void tasks_rename(struct tasks *tasks, uint32_t pid, uint32_t tid, const char *name);
void tasks_exec(struct tasks *tasks, uint32_t pid, const char *name);
void tasks_exit(struct tasks *tasks, uint32_t tid);
void tasks_open_accounts(struct tasks *tasks); /* of the threads so far, and all later ones */
uint32_t tasks_identity(struct tasks *tasks, struct thread *thread); /* from 1 */

static inline struct thread_identity *tasks_identity_at(const struct tasks *tasks, uint32_t id)
{
    return &tasks->identities[id - 1];
}

static inline struct program *tasks_program_at(const struct tasks *tasks, uint32_t id)
{
    return &tasks->programs[id - 1];
}

void tasks_map(struct tasks *tasks, struct process *process, const struct region *region,
               double mapped_at);
void tasks_read_maps(struct tasks *tasks, struct process *process); /* from /proc */
void tasks_copy_mappings(struct process *to, const struct process *from);
/* Where mappings are polled, has tasks_locate() check each again. The thread must stand still. */
void tasks_suspect_mappings(struct tasks *tasks, const struct thread *thread);
/* Its module is NULL if no code is mapped there. */
struct site tasks_locate(struct tasks *tasks, struct process *process, uint64_t address);

#endif
