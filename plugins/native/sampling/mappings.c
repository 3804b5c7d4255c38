/* The part of tasks.h that knows what each process has mapped where. */
#include "plugins/native/sampling/tasks.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAPS_LAST_SEC 0.1
#define REST_AFTER_MISS_SEC 0.01

struct mapping {
    struct region region; /* its path is in tasks.paths */
    double mapped_at;
    bool looked_up; /* a file is opened only once a sample needs it */
    struct module *file;
    uint64_t checked; /* the `suspicions` when it was last found to be still there */
};

void tasks_copy_mappings(struct process *to, const struct process *from)
{
    to->count = from->count;
    if (to->count)
        memcpy(GROW(to->mappings, to->capacity, to->count), from->mappings,
               to->count * sizeof *to->mappings);
    to->code_known = from->code_known;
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

static void look_up_file(struct tasks *tasks, const struct process *process,
                         struct mapping *mapping)
{
    if (mapping->looked_up)
        return;
    mapping->file =
        modules_file(&tasks->modules, process->pid, &mapping->region, mapping->mapped_at);
    mapping->looked_up = true;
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
    if (!process->runtime)
        process->runtime = runtime_of_file(region->path);
    if (modules_may_vanish(region->path))
        look_up_file(tasks, process, &process->mappings[first_after(process, region->start)]);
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

void tasks_suspect_mappings(struct tasks *tasks, const struct thread *thread)
{
    if (!tasks->mappings_are_polled)
        return;
    tasks->suspicions++;
    tasks->suspect_tid = thread->tid;
    if (monotonic_seconds() - thread->process->maps_read_at > MAPS_LAST_SEC)
        tasks_read_maps(tasks, thread->process);
}

static struct mapping *mapping_at(const struct process *process, uint64_t address)
{
    size_t place = first_after(process, address);
    if (place == process->count || process->mappings[place].region.start > address)
        return NULL;
    return &process->mappings[place];
}

/* A library that was unloaded may have left its place to another. One link in /proc tells, at a
 * fraction of the cost of all the maps. */
static bool is_still_there(const struct tasks *tasks, struct mapping *mapping)
{
    const struct region *region = &mapping->region;
    if (mapping->checked == tasks->suspicions || !region->inode)
        return true;
    mapping->checked = tasks->suspicions;
    char link[80], path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tasks->suspect_tid,
             region->start, region->end);
    ssize_t length = readlink(link, path, sizeof path - 1);
    path[length > 0 ? length : 0] = '\0';
    if (!starts_with(path, region->path))
        return false;
    const char *rest = path + strlen(region->path);
    return !*rest || same(rest, " (deleted)");
}

static struct mapping *current_mapping_at(struct tasks *tasks, struct process *process,
                                          uint64_t address)
{
    struct mapping *mapping = mapping_at(process, address);
    if (!tasks->mappings_are_polled || (mapping && is_still_there(tasks, mapping)))
        return mapping;
    if (!mapping && monotonic_seconds() - process->missed_at < REST_AFTER_MISS_SEC)
        return NULL; /* an unwinder that has lost its way asks for any address */
    tasks_read_maps(tasks, process);
    mapping = mapping_at(process, address);
    if (!mapping)
        process->missed_at = monotonic_seconds();
    return mapping;
}

struct site tasks_locate(struct tasks *tasks, struct process *process, uint64_t address)
{
    struct mapping *mapping = current_mapping_at(tasks, process, address);
    if (!mapping)
        return (struct site){0};
    look_up_file(tasks, process, mapping);
    if (mapping->file) {
        uint64_t offset = address - mapping->region.start + mapping->region.offset;
        return (struct site){mapping->file, module_address(mapping->file, offset)};
    }
    if (!process->jit)
        process->jit =
            modules_add_jit(&tasks->modules, process->pid, process->started_at, process->runtime);
    return (struct site){process->jit, address};
}
