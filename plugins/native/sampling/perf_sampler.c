/* The sampler on perf_event_open(2). */
#include "plugins/native/python/python.h"
#include "plugins/native/recorder.h"
#include "plugins/native/sampling/counters.h"
#include "plugins/native/sampling/record.h"
#include "plugins/native/sampling/spawners.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <math.h>

#define DEFAULT_HZ 997 /* a prime, out of step with programs that work by the millisecond */
#define REREAD_MAPS_SEC 0.1

struct perf {
    struct run *run;
    struct counters counters;
    struct spawners *spawners;
    bool recording;
    double lost_at;
    double epoch_offset; /* from the records' clock to the time of day */
};

static void feed_python(const struct counters *counters, struct python *python)
{
    AUTO_FREE struct python_feed *feeds = xcalloc(counters->all.count, sizeof *feeds);
    for (uint32_t i = 0; i < counters->all.count; i++) {
        const struct counter *counter = records_at(&counters->all, i + 1);
        feeds[i] = (struct python_feed){.fd = counter->fd,
                                        .cpu = counters->cpus[counter->cpu],
                                        .ring = rings_page(counters->rings, counter->cpu),
                                        .is_clock = counter->event == CPU_TIME};
    }
    python_watch(python, feeds, counters->all.count);
}

static void *perf_open(struct run *run)
{
    struct perf *perf = xcalloc(1, sizeof *perf);
    uint32_t asked = run->frequency_hz;
    long limit = kernel_setting("perf_event_max_sample_rate", 0);
    run->frequency_hz = asked ? asked : DEFAULT_HZ;
    if (limit > 0 && run->frequency_hz > limit)
        run->frequency_hz = (uint32_t)limit;
    if (counters_open(&perf->counters, run)) {
        counters_close(&perf->counters);
        free(perf);
        run->frequency_hz = asked;
        run->kernel_hidden = false;
        return NULL;
    }
    if (asked > run->frequency_hz)
        add_line(pmx->result_info(run->result), "warnings",
                 "Sampled at %u Hz, the most that kernel.perf_event_max_sample_rate allows.",
                 run->frequency_hz);
    feed_python(&perf->counters, run->python);
    perf->run = run;
    perf->spawners = spawners_new();
    return perf;
}

/* The idle task, and those outside our PID namespace, have the id 0. One that has ended has -1. */
static bool is_visible(uint32_t pid, uint32_t tid)
{
    return pid && pid != UINT32_MAX && tid != UINT32_MAX;
}

static void take_sample(struct perf *perf, const struct counter *counter, struct sample *sample)
{
    struct run *run = perf->run;
    if (!perf->recording)
        return;
    const struct perf_event_attr *attr = &perf->counters.attrs[counter->event];
    sample->event = counter->event;
    if (!attr->freq)
        sample->weight = (double)attr->sample_period * unit_of_event(counter->event);
    struct thread *thread = is_visible(sample->pid, sample->tid)
                                ? tasks_thread(&run->tasks, sample->pid, sample->tid)
                                : NULL;
    if (thread && !thread->origin)
        thread->origin = counter->origin;
    if (!thread || thread->origin != counter->origin) {
        run->tallies[sample->event].skipped += sample->weight;
        return;
    }
    /* The record of a mapping may be among the lost. */
    double read_at = thread->process->maps_read_at;
    if (read_at < perf->lost_at && monotonic_seconds() - read_at > REREAD_MAPS_SEC)
        tasks_read_maps(&run->tasks, thread->process);
    recorder_add(run->recorder, thread, sample);
}

static void take_record(void *data, const unsigned char *bytes, size_t size, uint64_t time)
{
    struct perf *perf = data;
    struct tasks *tasks = &perf->run->tasks;
    const struct counter *counter = counters_find(&perf->counters, record_counter(bytes, size));
    uint64_t fields = counter ? perf->counters.attrs[counter->event].sample_type : 0;
    struct record record;
    enum record_kind kind = record_decode(bytes, size, fields, &record);
    bool of_a_task = kind != RECORD_SAMPLE && kind != RECORD_LOST && kind != RECORD_THROTTLE;
    if (of_a_task && !is_visible(record.pid, record.tid))
        return;
    tasks->now = (double)time * 1e-9;
    switch (kind) {
    case RECORD_SAMPLE:
        if (counter)
            take_sample(perf, counter, &record.sample);
        break;
    case RECORD_MAP:
        tasks_map(tasks, tasks_thread(tasks, record.pid, record.tid)->process, &record.region,
                  (double)time * 1e-9 + perf->epoch_offset);
        break;
    case RECORD_NAME:
        tasks_rename(tasks, record.pid, record.tid, record.name);
        break;
    case RECORD_EXEC:
        tasks_exec(tasks, record.pid, record.name);
        break;
    case RECORD_FORK:
        tasks_fork(tasks, record.parent_pid, record.parent_tid, record.pid, record.tid);
        if (perf->run->pid) /* the clocks of the whole system belong to CPUs */
            spawners_note_start(perf->spawners, record.parent_tid, record.tid);
        break;
    case RECORD_EXIT:
        tasks_exit(tasks, record.tid);
        spawners_note_end(perf->spawners, record.tid);
        break;
    case RECORD_LOST:
        perf->run->lost += perf->recording ? record.lost : 0;
        perf->lost_at = monotonic_seconds();
        break;
    case RECORD_THROTTLE:
        perf->run->throttled = true;
        break;
    case RECORD_IGNORED:
        break;
    }
}

static void drain(void *self)
{
    struct perf *perf = self;
    /* In this order, a delay between the clocks cannot date a mapping before its file. */
    double now = monotonic_seconds();
    perf->epoch_offset = epoch_seconds() - now;
    rings_drain(perf->counters.rings, take_record, perf);
}

static bool perf_poll(void *self, double timeout_sec)
{
    struct perf *perf = self;
    int fd = rings_fd(perf->counters.rings);
    if (python_is_watching(perf->run->python)) { /* the buffers then signal every sample */
        fd = -1;
        timeout_sec = fmin(timeout_sec, PYTHON_DRAIN_SEC);
    }
    bool ended = pmx->process_wait(perf->run->program, fd, timeout_sec);
    drain(perf);
    return ended;
}

static void perf_begin(void *self)
{
    struct perf *perf = self;
    counters_begin(&perf->counters);
    drain(perf);
    perf->recording = true;
}

static void perf_close(void *self)
{
    struct perf *perf = self;
    if (perf->recording)
        counters_end(&perf->counters);
    drain(perf);
    for (size_t event = 0; event < perf->run->events.count; event++) {
        struct tally *tally = &perf->run->tallies[event];
        if (tally->skipped)
            tally->counted *= tally->sampled / (tally->sampled + tally->skipped);
    }
    if (perf->run->lost < perf->counters.lost) /* a loss at the very end has no record */
        perf->run->lost = perf->counters.lost;
    perf->run->buffer_bytes = rings_size(perf->counters.rings);
    python_unwatch(perf->run->python);
    spawners_free(perf->spawners);
    counters_close(&perf->counters);
    free(perf);
}

const struct sampler perf_sampler = {.name = "perf",
                                     .interface = "perf_event_open",
                                     .open = perf_open,
                                     .poll = perf_poll,
                                     .begin = perf_begin,
                                     .close = perf_close,
                                     .catch_up = drain};
