#include "plugins/native/sampling/tasks.h"

#include <profmux/sdk/file.h>

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct mapping {
    struct region region; /* its path is in tasks.paths */
    double mapped_at;
    bool looked_up; /* a file is opened only once a sample needs it */
    struct module *file;
};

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
    strings_free(&tasks->paths);
    strings_free(&tasks->folders);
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
    return thread;
}

struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
    uint32_t id = records_find(&tasks->threads, &tid);
    struct thread *thread = id ? records_at(&tasks->threads, id) : NULL;
    if (thread && thread->process->pid == pid)
        return thread;

    struct task_stat stat;
    struct process *process = process_of(tasks, pid);
    thread = add_thread(tasks, process, tid);
    if (proc_stat(tid, &stat))
        set_name(thread->name, stat.name);
    if (!process->code_known && proc_stat(pid, &stat)) {
        set_name(process->name, stat.name);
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
    process->count = parent.process->count;
    if (process->count)
        memcpy(GROW(process->mappings, process->capacity, process->count), parent.process->mappings,
               process->count * sizeof *process->mappings);
    process->code_known = parent.process->code_known;
    if (!process->code_known)
        tasks_read_maps(tasks, process);
}

void tasks_rename(struct tasks *tasks, uint32_t pid, uint32_t tid, const char *name)
{
    struct thread *thread = tasks_thread(tasks, pid, tid);
    set_name(thread->name, name);
    thread->labels = 0;
    if (pid == tid)
        set_name(thread->process->name, name);
}

void tasks_exec(struct tasks *tasks, uint32_t pid, const char *name)
{
    /* Whichever thread called exec is now the only one, and has the id of the process. */
    struct thread *thread = tasks_thread(tasks, pid, pid);
    if (!thread->alive)
        thread = add_thread(tasks, thread->process, pid);
    forget_code(thread->process);
    thread->process->code_known = true;
    tasks_rename(tasks, pid, pid, name);

    char folder[PATH_MAX] = "";
    AUTO_FREE char *link = xasprintf("/proc/%u/cwd", pid);
    if (readlink(link, folder, sizeof folder - 1) > 0)
        strings_intern(&tasks->folders, folder);
}

/* The place of the first mapping that ends after the address. */
static size_t first_after(const struct process *process, uint64_t address)
{
    size_t low = 0;
    for (size_t high = process->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (process->mappings[middle].region.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void tasks_map(struct tasks *tasks, struct process *process, const struct region *region,
               double mapped_at)
{
    size_t first = first_after(process, region->start), last = first, added = 0;
    while (last < process->count && process->mappings[last].region.start < region->end)
        last++;

    /* The new mapping takes the place of those it overlaps, less their ends that stick out. */
    struct mapping pieces[3];
    if (first < last && process->mappings[first].region.start < region->start) {
        pieces[added] = process->mappings[first];
        pieces[added++].region.end = region->start;
    }
    pieces[added] = (struct mapping){.region = *region, .mapped_at = mapped_at};
    pieces[added++].region.path =
        strings_at(&tasks->paths, strings_intern(&tasks->paths, region->path));
    if (first < last && process->mappings[last - 1].region.end > region->end) {
        pieces[added] = process->mappings[last - 1];
        pieces[added].region.offset += region->end - pieces[added].region.start;
        pieces[added++].region.start = region->end;
    }
    GROW(process->mappings, process->capacity, process->count + added);
    memmove(process->mappings + first + added, process->mappings + last,
            (process->count - last) * sizeof *pieces);
    memcpy(process->mappings + first, pieces, added * sizeof *pieces);
    process->count += added - (last - first);
}

struct reading {
    struct tasks *tasks;
    struct process *process;
};

static void map_if_new(void *data, const struct region *region)
{
    struct reading *reading = data;
    size_t place = first_after(reading->process, region->start);
    if (place < reading->process->count) {
        const struct region *old = &reading->process->mappings[place].region;
        if (old->start == region->start && old->end == region->end &&
            old->offset == region->offset && old->inode == region->inode)
            return;
    }
    tasks_map(reading->tasks, reading->process, region, epoch_seconds());
}

void tasks_read_maps(struct tasks *tasks, struct process *process)
{
    process->code_known |=
        proc_regions(process->pid, map_if_new, &(struct reading){tasks, process});
    process->maps_read_at = monotonic_seconds();
}

struct site tasks_locate(struct tasks *tasks, struct process *process, uint64_t address)
{
    size_t place = first_after(process, address);
    if (place == process->count || process->mappings[place].region.start > address)
        return (struct site){0};
    struct mapping *mapping = &process->mappings[place];
    if (!mapping->looked_up) {
        mapping->file =
            modules_file(&tasks->modules, process->pid, &mapping->region, mapping->mapped_at);
        mapping->looked_up = true;
    }
    if (mapping->file) {
        uint64_t offset = address - mapping->region.start + mapping->region.offset;
        return (struct site){mapping->file, module_address(mapping->file, offset)};
    }
    if (!process->jit)
        process->jit = modules_add_jit(&tasks->modules, process->pid, process->started_at);
    return (struct site){process->jit, address};
}
