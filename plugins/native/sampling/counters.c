#include "plugins/native/sampling/counters.h"

#include "plugins/native/sampling/diagnosis.h"
#include "plugins/native/sampling/record.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define FLAT_RING_BYTES (256 << 10)
#define STACK_RING_BYTES (4 << 20)
#define ALL_RINGS_BYTES (64 << 20)
#define STACK_PERIOD_FACTOR 8 /* a sample with a stack costs so much more, so take fewer */
#define STACKS_PER_WAKEUP 4
#define WHOLE_SHARE 0.99
#define ATTACH_ROUNDS 20
#define FORMAT_LOST (1U << 4) /* since Linux 6.0 */
#define PARANOID_HINT "Run as root, or `sysctl kernel.perf_event_paranoid=%d`."

/* The highest perf_event_paranoid at which an ordinary user may sample each. */
enum { PARANOID_FOR_SYSTEM = 0, PARANOID_FOR_KERNEL = 1, PARANOID_FOR_PROCESS = 2 };

/* Of one event on one CPU. */
struct usage {
    bool exists;
    double running_ns;
};

static void find_online_cpus(bool *online)
{
    AUTO_FREE char *list = read_small_file("/sys/devices/system/cpu/online");
    if (!list || !parse_cpu_list(list, online, MAX_CPUS))
        for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_CONF); cpu < count && cpu < MAX_CPUS;
             cpu++)
            online[cpu] = true;
    /* Under LXCFS that list is made up, and starts at 0 wherever the container runs. */
    cpu_set_t ours[MAX_CPUS / CPU_SETSIZE];
    if (!sched_getaffinity(0, sizeof ours, ours))
        for (size_t cpu = 0; cpu < MAX_CPUS; cpu++)
            online[cpu] |= CPU_ISSET_S(cpu, sizeof ours, ours);
}

static int choose_cpus(struct counters *counters)
{
    bool online[MAX_CPUS] = {0}, wanted[MAX_CPUS] = {0};
    const char *only = counters->run->cpus;
    find_online_cpus(online);
    bool valid = !only || parse_cpu_list(only, wanted, MAX_CPUS);
    size_t capacity = 0;
    for (int cpu = 0; valid && cpu < MAX_CPUS; cpu++) {
        if (online[cpu] && (!only || wanted[cpu])) {
            GROW(counters->cpus, capacity, counters->cpu_count + 1);
            counters->cpus[counters->cpu_count++] = cpu;
        }
    }
    if (counters->cpu_count)
        return PMX_OK;
    return pmx->fail(PMX_INVALID_ARGUMENT, "Give a list of this host's CPUs, such as 0-3,8.",
                     "`affinity` \"%s\" names no CPU that is online", only ? only : "");
}

/* A buffer that is no larger than its watermark would fill up without waking us. */
static size_t least_ring_bytes(const struct run *run)
{
    return run->call_graph ? (size_t)run->stack_bytes * 2 * STACKS_PER_WAKEUP : 4096;
}

static size_t wanted_ring_bytes(const struct counters *counters)
{
    if (counters->run->buffer_bytes)
        return counters->run->buffer_bytes;
    size_t size = counters->run->call_graph ? STACK_RING_BYTES : FLAT_RING_BYTES;
    while (size > 2 * FLAT_RING_BYTES && size * counters->cpu_count > ALL_RINGS_BYTES)
        size /= 2;
    return size;
}

static void set_rate(const struct run *run, size_t place, struct perf_event_attr *attr)
{
    uint64_t period = run->events.items[place].period;
    if (place == CPU_TIME) {
        attr->sample_period = 1000000000 / run->frequency_hz;
    } else if (run->event_period) {
        attr->sample_period = run->event_period;
    } else if (period) {
        attr->sample_period =
            period > 1 && run->call_graph ? period * STACK_PERIOD_FACTOR + 3 : period;
    } else {
        /* With a fixed period this field would make the kernel sample every software event. */
        attr->sample_type |= PERF_SAMPLE_PERIOD;
        attr->sample_freq = run->frequency_hz;
        attr->freq = 1;
    }
}

static struct perf_event_attr attr_for(const struct counters *counters, size_t place)
{
    const struct run *run = counters->run;
    struct perf_event_attr attr = run->events.items[place].attr;
    attr.sample_type = RECORD_BASE_FIELDS;
    set_rate(run, place, &attr);
    attr.read_format = counters->read_format;
    attr.disabled = attr.exclude_hv = attr.sample_id_all = attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    attr.inherit = run->pid != 0;
    attr.enable_on_exec = run->program != NULL;
    attr.exclude_idle = !run->pid && place == CPU_TIME;
    attr.exclude_kernel |= run->kernel_hidden;
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = place == CPU_TIME;
    if (!run->call_graph)
        return attr; /* we are woken when a buffer is half full */

    attr.watermark = 1;
    attr.wakeup_watermark = STACKS_PER_WAKEUP * run->stack_bytes;
    attr.exclude_callchain_kernel = !run->kernel_symbols || run->kernel_hidden;
    attr.sample_type |= PERF_SAMPLE_CALLCHAIN; /* by frame pointers, for what the copy lacks */
    if (PERF_REGISTER_MASK) {
        attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr.sample_regs_user = PERF_REGISTER_MASK;
        attr.sample_stack_user = run->stack_bytes;
    }
    return attr;
}

/* A hybrid processor may have an event on only some of its cores. */
static bool cpu_lacks_event(size_t place, int cause)
{
    return place != CPU_TIME && (cause == ENOENT || cause == EINVAL || cause == EOPNOTSUPP);
}

/* 0, or the errno. */
static int try_event(struct counters *counters, size_t place, int tid)
{
    struct perf_event_attr attr = attr_for(counters, place);
    for (size_t i = 0; i < counters->cpu_count; i++) {
        AUTO_CLOSE int fd = open_counter(&attr, tid, counters->cpus[i]);
        if (fd >= 0)
            return 0;
        if (!cpu_lacks_event(place, errno))
            break;
    }
    return errno;
}

static char *how_to_allow(int needed_level)
{
    int level = perf_event_paranoid();
    if (level == PERF_EVENTS_ABSENT)
        return xstrdup("Use a kernel with CONFIG_PERF_EVENTS.");
    if (level > needed_level && geteuid())
        return xasprintf(PARANOID_HINT, needed_level);
    return xstrdup("Start a container with --cap-add PERFMON.");
}

static int refuse(const struct run *run, int cause)
{
    if (cause == EMFILE || cause == ENFILE)
        return pmx->fail(PMX_UNAVAILABLE, "Raise the limit on open files (ulimit -n).",
                         "perf events need an open file for each CPU, event and attached thread");
    if (cause == ENODEV)
        return pmx->fail(PMX_UNAVAILABLE, "Try again.", "a CPU has just gone offline");
    AUTO_FREE char *reason = why_refused(cause);
    AUTO_FREE char *hint = how_to_allow(run->pid ? PARANOID_FOR_PROCESS : PARANOID_FOR_SYSTEM);
    if (!run->pid)
        return pmx->fail(PMX_PERMISSION_DENIED, hint,
                         "the kernel refuses system-wide perf events (%s)", reason);
    return pmx->fail(PMX_UNAVAILABLE, hint, "the kernel refuses perf events (%s)", reason);
}

static int refuse_event(const struct run *run, const struct event *event, int cause)
{
    AUTO_FREE char *hint = xasprintf(PARANOID_HINT, PARANOID_FOR_KERNEL);
    if (is_kernel_only(&event->attr) && run->kernel_hidden)
        return pmx->fail(PMX_PERMISSION_DENIED, hint,
                         "%s counts in the kernel, which is not visible at this permission level",
                         event->name);
    bool none = !is_software(&event->attr) && probe_event(PERF_TYPE_HARDWARE, 0);
    if (!none)
        return pmx->fail(PMX_UNAVAILABLE,
                         "`profmux info --list events` names the events of this host.",
                         "cannot sample %s: %s", event->name, strerror(cause));
    AUTO_FREE char *advice = advise_simulation(run);
    return pmx->fail(PMX_UNAVAILABLE, advice,
                     "cannot sample %s: this machine has no hardware counters", event->name);
}

/* 0, or the errno. */
static int choose_clock(struct counters *counters, int self)
{
    struct run *run = counters->run;
    counters->read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | FORMAT_LOST;
    int cause = try_event(counters, CPU_TIME, self);
    if (cause == EINVAL) {
        counters->read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
        cause = try_event(counters, CPU_TIME, self);
    }
    if (cause == EACCES || cause == EPERM) {
        run->kernel_hidden = true;
        cause = try_event(counters, CPU_TIME, self);
    }
    return cause;
}

static int choose_events(struct counters *counters)
{
    struct run *run = counters->run;
    int self = run->pid ? 0 : -1, cause = choose_clock(counters, self);
    if (cause)
        return refuse(run, cause);

    AUTO_BUF struct buf missing = {0};
    size_t kept = 1;
    for (size_t i = kept; i < run->events.count; i++) {
        const struct event *event = &run->events.items[i];
        cause = is_kernel_only(&event->attr) && run->kernel_hidden ? EACCES
                                                                   : try_event(counters, i, self);
        if (!cause)
            run->events.items[kept++] = *event;
        else if (event->optional)
            buf_join(&missing, ", ", event->name);
        else
            return refuse_event(run, event, cause);
    }
    run->events.count = kept;
    for (size_t i = 0; i < kept; i++)
        counters->attrs[i] = attr_for(counters, i);
    AUTO_FREE char *advice = missing.length ? advise_simulation(run) : NULL;
    if (advice)
        add_line(pmx->result_info(run->result), "warnings",
                 "This machine has no hardware counters for %s: they are left out. %s",
                 missing.data, advice);
    return PMX_OK;
}

static int add_counter(struct counters *counters, uint32_t event, uint32_t tid, size_t cpu)
{
    uint64_t id;
    int fd = open_counter(&counters->attrs[event], tid ? (int)tid : -1, counters->cpus[cpu]);
    if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &id)) {
        close_indirect(&fd);
        return -1;
    }
    struct counter *counter = records_at(&counters->all, records_intern(&counters->all, &id));
    *counter = (struct counter){.id = id, .fd = fd, .event = event, .cpu = cpu, .origin = tid};
    return fd;
}

/* The first thread's clocks own the buffers, and all other counters write into those. */
static int open_rings(struct counters *counters, uint32_t tid)
{
    for (size_t cpu = 0; cpu < counters->cpu_count; cpu++)
        if ((counters->ring_fds[cpu] = add_counter(counters, CPU_TIME, tid, cpu)) < 0)
            return errno;
    counters->rings = rings_map(counters->ring_fds, counters->cpu_count,
                                wanted_ring_bytes(counters), least_ring_bytes(counters->run));
    if (counters->rings)
        return 0;
    return errno == EMFILE ? EMFILE : ENOBUFS;
}

/* 0, or the errno. */
static int open_thread(struct counters *counters, uint32_t tid)
{
    uint32_t first_new = counters->all.count + 1, event = counters->rings ? CPU_TIME : CPU_TIME + 1;
    int cause = counters->rings ? 0 : open_rings(counters, tid);
    if (cause)
        return cause;
    for (; event < counters->run->events.count; event++) {
        for (size_t cpu = 0; cpu < counters->cpu_count; cpu++) {
            int fd = add_counter(counters, event, tid, cpu);
            if (fd < 0 ? !cpu_lacks_event(event, errno)
                       : ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, counters->ring_fds[cpu]))
                return errno;
        }
    }
    for (uint32_t id = first_new; !counters->run->program && id <= counters->all.count; id++)
        ioctl(((struct counter *)records_at(&counters->all, id))->fd, PERF_EVENT_IOC_ENABLE, 0);
    return 0;
}

/* A thread that starts meanwhile may or may not inherit counters, so it gets its own as well. */
static int open_process(struct counters *counters, uint32_t pid)
{
    struct run *run = counters->run;
    struct records seen = RECORDS(uint32_t, sizeof(uint32_t));
    uint32_t first_new = counters->all.count + 1;
    int cause = 0;
    for (uint32_t round = 0, before = UINT32_MAX;
         round < ATTACH_ROUNDS && before != seen.count && !cause; round++) {
        before = seen.count;
        AUTO_FREE uint32_t *tids = proc_threads(pid);
        for (const uint32_t *tid = tids; *tid && !cause; tid++) {
            if (records_find(&seen, tid))
                continue;
            records_intern(&seen, tid);
            cause = open_thread(counters, *tid);
            cause = cause == ESRCH ? 0 : cause;
        }
    }
    /* Only now that every new mapping is announced is it safe to read the old ones. */
    for (uint32_t id = first_new; id <= counters->all.count; id++) {
        uint32_t tid = ((struct counter *)records_at(&counters->all, id))->origin;
        tasks_thread(&run->tasks, pid, tid)->origin = tid;
    }
    records_free(&seen);
    return cause;
}

static int open_attached(struct counters *counters)
{
    int cause = 0;
    for (size_t i = 0; i < counters->run->attached_count && !cause; i++)
        cause = open_process(counters, counters->run->attached[i]);
    return cause || counters->rings ? cause : ESRCH;
}

int counters_open(struct counters *counters, struct run *run)
{
    *counters = (struct counters){.run = run, .all = RECORDS(struct counter, sizeof(uint64_t))};
    if (choose_cpus(counters) || choose_events(counters))
        return pmx->status();
    counters->ring_fds = xcalloc(counters->cpu_count, sizeof *counters->ring_fds);
    int cause = run->attached_count ? open_attached(counters) : open_thread(counters, run->pid);
    if (cause == ENOBUFS)
        return pmx->fail(PMX_UNAVAILABLE, "Raise the limit on locked memory (ulimit -l).",
                         "there is too little locked memory for the buffers of perf events");
    if (cause == ESRCH)
        return pmx->fail(PMX_NOT_FOUND, "Name a process that is running.", "process %u has ended",
                         run->pid);
    return cause ? refuse(run, cause) : PMX_OK;
}

void counters_close(struct counters *counters)
{
    rings_free(counters->rings);
    for (uint32_t id = 1; id <= counters->all.count; id++)
        close(((struct counter *)records_at(&counters->all, id))->fd);
    records_free(&counters->all);
    free(counters->cpus);
    free(counters->ring_fds);
}

const struct counter *counters_find(struct counters *counters, uint64_t id)
{
    uint32_t place = records_find(&counters->all, &id);
    return place ? records_at(&counters->all, place) : NULL;
}

static struct reading read_counter(const struct counter *counter)
{
    struct reading reading = {0};
    return read(counter->fd, &reading, sizeof reading) > 0 ? reading : counter->start;
}

void counters_begin(struct counters *counters)
{
    for (uint32_t id = 1; id <= counters->all.count; id++) {
        struct counter *counter = records_at(&counters->all, id);
        counter->start = read_counter(counter);
    }
}

/* A per-CPU counter is "enabled" even while its thread runs elsewhere. So the measure for
 * multiplexing is the clock, which never has to give way, on the CPUs that have the event. */
static void scale_event(struct counters *counters, uint32_t event, const struct usage *usages)
{
    const struct usage *clocks = usages, *own = usages + event * counters->cpu_count;
    double running = 0, possible = 0, all = 0;
    for (size_t cpu = 0; cpu < counters->cpu_count; cpu++) {
        running += own[cpu].running_ns;
        possible += own[cpu].exists ? clocks[cpu].running_ns : 0;
        all += clocks[cpu].running_ns;
    }
    struct run *run = counters->run;
    pmx_value *info = pmx->result_info(run->result);
    const char *name = run->events.items[event].name;
    if (possible < WHOLE_SHARE * all)
        add_line(info, "warnings",
                 "%s covers %.0f%% of the time, as only some kinds of core have that event: choose "
                 "those with `affinity`.",
                 name, 100 * possible / all);
    if (running >= WHOLE_SHARE * possible)
        return;
    if (!running) {
        add_line(info, "warnings",
                 "%s never got a hardware counter, so its 0 means nothing: ask for fewer events, "
                 "or measure for longer.",
                 name);
        return;
    }
    run->tallies[event].counted *= possible / running;
    add_line(info, "notes",
             "%s had a hardware counter %.0f%% of the time; its values are scaled up.", name,
             100 * running / possible);
}

void counters_end(struct counters *counters)
{
    struct run *run = counters->run;
    AUTO_FREE struct usage *usages =
        xcalloc(run->events.count * counters->cpu_count, sizeof *usages);
    for (uint32_t id = 1; id <= counters->all.count; id++) {
        const struct counter *counter = records_at(&counters->all, id);
        ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
        struct reading end = read_counter(counter);
        struct usage *usage = &usages[counter->event * counters->cpu_count + counter->cpu];
        usage->exists = true;
        usage->running_ns += (double)(end.running_ns - counter->start.running_ns);
        run->tallies[counter->event].counted +=
            (double)(end.value - counter->start.value) * unit_of_event(counter->event);
        counters->lost += end.lost - counter->start.lost;
    }
    for (uint32_t event = CPU_TIME + 1; event < run->events.count; event++)
        if (!is_software(&counters->attrs[event]))
            scale_event(counters, event, usages);
}
