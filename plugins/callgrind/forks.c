#include "plugins/callgrind/forks.h"

#include <string.h>

#define ONE_COUNT_FOR_ALL "`backend_options=by_thread=false` mends that."

struct fork {
    uint64_t block; /* the key: where the parent's part ends, and the child's first one begins */
    uint32_t thread;
    bool had_threads;
};

struct process {
    uint32_t pid;     /* the key */
    struct fork fork; /* that made it; all 0 once it has executed another program */
    bool known, made_threads, exited;
};

struct forks {
    pmx_value *facts;
    struct records forks, processes;
    struct strings commands;
};

struct forks *forks_new(pmx_value *facts)
{
    struct forks *forks = xmalloc(sizeof *forks);
    *forks = (struct forks){.facts = facts,
                            .forks = RECORDS(struct fork, sizeof(uint64_t)),
                            .processes = RECORDS(struct process, sizeof(uint32_t))};
    return forks;
}

void forks_free(struct forks *forks)
{
    records_free(&forks->forks);
    records_free(&forks->processes);
    strings_free(&forks->commands);
    free(forks);
}

static bool makes_threads(const struct part *part)
{
    for (size_t i = 0; i < part->count; i++)
        if (part->entries[i].is_call &&
            strstr(part_name(part, part->entries[i].target.function), "pthread_create"))
            return true;
    return false;
}

static void meet_process(struct forks *forks, struct process *process, const struct part *part)
{
    uint32_t fork = records_find(&forks->forks, &part->first_block);
    const char *command = part_name(part, part->command);
    if (fork)
        process->fork = *(struct fork *)records_at(&forks->forks, fork);
    else if (strings_find(&forks->commands, command))
        add_line(forks->facts, "warnings",
                 "Several processes ran '%.200s'. If one is a fork of another, its counts include "
                 "what its parent had done by then.",
                 command);
    process->known = true;
}

bool forks_admit(struct forks *forks, const struct part *part)
{
    const char *trigger = part_name(part, part->trigger);
    struct process *process =
        records_at(&forks->processes, records_intern(&forks->processes, &part->pid));
    if (!process->known)
        meet_process(forks, process, part);
    else if (!part->first_block)
        process->fork = (struct fork){0};
    strings_intern(&forks->commands, part_name(part, part->command));
    process->exited = same(trigger, "Program termination");

    bool may_be_copy = process->fork.thread && part->thread != process->fork.thread;
    if (may_be_copy && !process->made_threads)
        return false;
    if (may_be_copy && process->fork.had_threads)
        add_line(forks->facts, "warnings",
                 "A process with threads forked a child that made threads too, so some work of "
                 "the parent's threads is counted twice. " ONE_COUNT_FOR_ALL);
    process->made_threads = process->made_threads || makes_threads(part);

    if (strstr(trigger, "exec") && process->made_threads && part->thread) {
        add_line(forks->facts, "warnings",
                 "A process with threads executed another program, so the last counts of its "
                 "other threads are missing. " ONE_COUNT_FOR_ALL);
        process->made_threads = false;
    }
    if (strcasestr(trigger, "fork") || strstr(trigger, "spawn")) {
        bool had_threads = process->made_threads || process->fork.had_threads;
        uint32_t fork = records_intern(&forks->forks, &part->last_block);
        *(struct fork *)records_at(&forks->forks, fork) =
            (struct fork){part->last_block, part->thread, had_threads};
    }
    return true;
}

bool forks_saw_exit(struct forks *forks, uint32_t pid)
{
    uint32_t id = records_find(&forks->processes, &pid);
    return id && ((struct process *)records_at(&forks->processes, id))->exited;
}
