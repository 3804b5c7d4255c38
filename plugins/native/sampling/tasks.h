/* The processes and threads under watch, and what each process has mapped where. */
#ifndef NATIVE_SAMPLING_TASKS_H
#define NATIVE_SAMPLING_TASKS_H

#include "plugins/native/naming/modules.h"
#include "plugins/native/sampling/proc.h"

struct process {
    uint32_t pid;
    uint32_t threads; /* that are known and alive */
    char name[TASK_NAME_SIZE];
    double started_at;
    struct mapping *mappings; /* in the order of addresses, without overlap */
    size_t count, capacity;
    bool code_known; /* the mappings were read whole, or followed since exec */
    struct module *jit;
    double maps_read_at; /* monotonic; 0 if never */
};

struct thread {
    uint32_t tid;
    bool alive;
    char name[TASK_NAME_SIZE];
    struct process *process;
    uint32_t labels; /* in the result; 0 until it is sampled under this name */
    uint32_t origin; /* the thread from which it has the counters that count for it */
};

struct tasks {
    struct records processes, threads;
    struct strings paths;
    struct strings folders; /* in which programs were started */
    struct modules modules;
    uint64_t threads_seen;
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
void tasks_fork(struct tasks *tasks, uint32_t parent_pid, uint32_t parent_tid, uint32_t pid,
                uint32_t tid);
void tasks_rename(struct tasks *tasks, uint32_t pid, uint32_t tid, const char *name);
void tasks_exec(struct tasks *tasks, uint32_t pid, const char *name);
void tasks_exit(struct tasks *tasks, uint32_t tid);
void tasks_map(struct tasks *tasks, struct process *process, const struct region *region,
               double mapped_at);
void tasks_read_maps(struct tasks *tasks, struct process *process); /* from /proc */
/* Its module is NULL if no code is mapped there. */
struct site tasks_locate(struct tasks *tasks, struct process *process, uint64_t address);

#endif
