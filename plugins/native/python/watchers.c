#include "plugins/native/python/watchers.h"

#include "plugins/native/sampling/proc.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LONGEST_USUAL_DELAY_SEC 100e-6
#define DELAY_STEP 1.05
#define SHORTEST_SLICE_NS 100000
#define PATIENCE_SEC 0.01
/* A capture that is so much older than the sample at hand is left over. */
#define PASSED_OVER_NS 100000000
#define UNCLAIMED_NS 10000000000
#define STAT_NAME_FIELD 2
#define STAT_CPU_FIELD 39
#define STACK_BYTES (512 << 10)

/* How every sample begins: RECORD_BASE_FIELDS. */
struct sample_head {
    struct perf_event_header header;
    uint64_t counter, ip;
    uint32_t pid, tid;
    uint64_t time_ns;
};

struct watcher {
    struct watchers *all;
    struct python_feed *feeds; /* of one CPU, so they share a ring */
    size_t count, capacity;
    uint64_t position;      /* in the ring: all before it is captured */
    double usual_delay_sec; /* from a sample to its waking; follows the median */
    struct stack_reader reader;
    uint32_t stat_tid; /* the thread that `stat_fd` is open for */
    int stat_fd;
    pthread_t thread;
    bool started, pinned;
};

struct known_runtime {
    uint32_t pid;
    struct runtime runtime;
};

struct watchers {
    struct watcher **of_cpu;
    size_t cpu_count, depth;
    bool running, stopping;

    pthread_mutex_t lock; /* for what follows */
    struct records runtimes;
    struct runtime latest;
    TAILQ_HEAD(, capture) captures;
};

struct whereabouts {
    bool runnable;
    long cpu; /* that it last ran on */
};

struct attempt {
    bool read, runnable;
    bool undisturbed; /* the watcher held the thread's CPU all the while */
};

/* The kernel's struct sched_attr, which only recent C libraries declare. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice_ns, deadline, period;
};

void capture_free(struct capture *capture)
{
    if (!capture)
        return;
    free(capture->stack.frames);
    free(capture);
}

static void drop_captures_before(struct watchers *all, uint64_t time_ns, uint64_t margin_ns)
{
    struct capture *oldest = TAILQ_FIRST(&all->captures);
    while (oldest && oldest->time_ns + margin_ns < time_ns) {
        struct capture *next = TAILQ_NEXT(oldest, link);
        TAILQ_REMOVE(&all->captures, oldest, link);
        capture_free(oldest);
        oldest = next;
    }
}

static uint64_t ring_head(const struct watcher *watcher)
{
    return __atomic_load_n(&watcher->feeds->ring->data_head, __ATOMIC_ACQUIRE);
}

static void copy_record(const struct watcher *watcher, void *out, size_t size)
{
    const struct perf_event_mmap_page *ring = watcher->feeds->ring;
    const unsigned char *data = (const unsigned char *)ring + ring->data_offset;
    size_t start = watcher->position % ring->data_size, first = MIN(size, ring->data_size - start);
    memcpy(out, data + start, first);
    memcpy((char *)out + first, data, size - first);
}

/* A process that is not known yet may be a fork, with its runtime where the last one was. */
static struct runtime runtime_of(struct watchers *all, uint32_t pid)
{
    pthread_mutex_lock(&all->lock);
    uint32_t id = records_find(&all->runtimes, &pid);
    struct runtime runtime =
        id ? ((struct known_runtime *)records_at(&all->runtimes, id))->runtime : all->latest;
    pthread_mutex_unlock(&all->lock);
    return runtime;
}

static long own_switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Opening the file costs more than reading it, and the next sample is mostly of the same thread. */
static void read_stat(struct watcher *watcher, uint32_t tid, char *text, size_t size)
{
    ssize_t length = tid == watcher->stat_tid ? pread(watcher->stat_fd, text, size - 1, 0) : -1;
    if (length < 0) {
        AUTO_FREE char *path = xasprintf("/proc/%u/task/%u/stat", tid, tid);
        close_once(&watcher->stat_fd);
        watcher->stat_fd = open(path, O_RDONLY | O_CLOEXEC);
        watcher->stat_tid = tid;
        length = pread(watcher->stat_fd, text, size - 1, 0);
    }
    text[MAX(length, 0)] = '\0';
}

static struct whereabouts whereabouts_of(struct watcher *watcher, uint32_t tid)
{
    char text[1024];
    read_stat(watcher, tid, text, sizeof text);
    const char *field = strrchr(text, ')');
    struct whereabouts found = {.runnable = field && starts_with(field, ") R"), .cpu = -1};
    for (int number = STAT_NAME_FIELD; field && number < STAT_CPU_FIELD; number++)
        field = strchr(field + 1, ' ');
    if (field)
        found.cpu = strtol(field, NULL, 10);
    return found;
}

static struct attempt attempt_read(struct watcher *watcher, const struct sample_head *head,
                                   struct python_stack *stack)
{
    struct runtime runtime = runtime_of(watcher->all, head->pid);
    long switches = own_switches();
    struct attempt attempt = {
        .read = stack_read(&watcher->reader, &runtime, head->pid, head->tid, stack)};
    if (attempt.read && !stack->count)
        return attempt;
    struct whereabouts thread = whereabouts_of(watcher, head->tid);
    attempt.runnable = thread.runnable;
    attempt.undisturbed =
        watcher->pinned && thread.cpu == watcher->feeds->cpu && own_switches() == switches;
    return attempt;
}

static uint64_t hash_of(const struct python_stack *stack)
{
    return hash_bytes(stack->frames, stack->count * sizeof *stack->frames, 0);
}

/* Any delay beyond the kernel's work for the sample and the switch is time that the thread ran. */
static bool woke_promptly(struct watcher *watcher, const struct sample_head *head)
{
    double delay = monotonic_seconds() - (double)head->time_ns / 1e9;
    double *usual = &watcher->usual_delay_sec;
    *usual = delay > *usual ? *usual * DELAY_STEP : *usual / DELAY_STEP;
    *usual = MIN(*usual, LONGEST_USUAL_DELAY_SEC);
    return delay < 2 * *usual;
}

static enum timing read_in_time(struct watcher *watcher, const struct sample_head *head,
                                struct python_stack *stack)
{
    bool prompt = woke_promptly(watcher, head);
    bool in_kernel = (head->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    struct attempt first = attempt_read(watcher, head, stack);
    if (first.read && !stack->count)
        return ON_TIME;
    /* A thread that sleeps right after a sample in the kernel does so in the sampled call. */
    if (first.read && first.undisturbed && prompt && (first.runnable || in_kernel))
        return ON_TIME;
    if (!first.runnable)
        return MISSED;
    if (first.undisturbed)
        return first.read ? LATE : MISSED;

    /* It may have run while its frames were read, and have torn them. */
    uint64_t first_hash = first.read && stack->count ? hash_of(stack) : 0;
    struct attempt second = attempt_read(watcher, head, stack);
    if (!second.read || !second.runnable)
        return MISSED;
    return second.undisturbed || hash_of(stack) == first_hash ? LATE : MISSED;
}

static void capture_sample(struct watcher *watcher, const struct sample_head *head)
{
    struct watchers *all = watcher->all;
    struct capture *capture = xmalloc(sizeof *capture);
    *capture = (struct capture){.tid = head->tid, .time_ns = head->time_ns};
    capture->timing = read_in_time(watcher, head, &capture->stack);

    pthread_mutex_lock(&all->lock);
    drop_captures_before(all, head->time_ns, UNCLAIMED_NS);
    TAILQ_INSERT_TAIL(&all->captures, capture, link);
    pthread_mutex_unlock(&all->lock);
}

/* Records are only looked at: it is the sampler that gives their room back to the kernel. */
static void capture_new_samples(struct watcher *watcher)
{
    uint64_t ring_size = watcher->feeds->ring->data_size;
    for (uint64_t end; (end = ring_head(watcher)) != watcher->position;) {
        struct sample_head head;
        copy_record(watcher, &head, sizeof head);
        uint64_t waiting = end - watcher->position;
        bool intact = waiting <= ring_size && head.header.size && head.header.size <= waiting;
        if (intact && head.header.type == PERF_RECORD_SAMPLE && head.tid)
            capture_sample(watcher, &head);
        uint64_t next = intact ? watcher->position + head.header.size : end;
        __atomic_store_n(&watcher->position, next, __ATOMIC_RELEASE);
    }
}

static bool pin_to(int cpu)
{
    cpu_set_t only[MAX_CPUS / CPU_SETSIZE];
    CPU_ZERO_S(sizeof only, only);
    CPU_SET_S(cpu, sizeof only, only);
    return !sched_setaffinity(0, sizeof only, only);
}

/* A real-time thread always preempts. Any user may have the shortest slice, which mostly does. */
static void take_precedence(void)
{
    struct scheduling real_time = {.size = sizeof real_time, .policy = SCHED_FIFO, .priority = 1};
    struct scheduling short_slice = {.size = sizeof short_slice,
                                     .nice = getpriority(PRIO_PROCESS, 0),
                                     .slice_ns = SHORTEST_SLICE_NS};
    if (syscall(SYS_sched_setattr, 0, &real_time, 0))
        syscall(SYS_sched_setattr, 0, &short_slice, 0);
}

static void *watch(void *data)
{
    struct watcher *watcher = data;
    watcher->pinned = pin_to(watcher->feeds->cpu);
    take_precedence();
    struct f_owner_ex owner = {F_OWNER_TID, gettid()};
    for (size_t i = 0; i < watcher->count; i++) {
        int fd = watcher->feeds[i].fd;
        if (!fcntl(fd, F_SETOWN_EX, &owner))
            fcntl(fd, F_SETFL, O_ASYNC);
    }
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGIO);
    while (!__atomic_load_n(&watcher->all->stopping, __ATOMIC_ACQUIRE)) {
        capture_new_samples(watcher);
        sigwaitinfo(&wanted, NULL);
    }
    for (size_t i = 0; i < watcher->count; i++)
        fcntl(watcher->feeds[i].fd, F_SETFL, 0);
    return NULL;
}

static void start_all(struct watchers *all)
{
    sigset_t every, before;
    sigfillset(&every);
    pthread_sigmask(SIG_BLOCK, &every, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (size_t cpu = 0; cpu < all->cpu_count; cpu++) {
        struct watcher *watcher = all->of_cpu[cpu];
        if (!watcher || !watcher->count)
            continue;
        watcher->position = ring_head(watcher);
        watcher->started = !pthread_create(&watcher->thread, &attributes, watch, watcher);
        all->running = true;
    }
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct watchers *watchers_new(size_t depth)
{
    struct watchers *all = xcalloc(1, sizeof *all);
    all->of_cpu = xcalloc(MAX_CPUS, sizeof(struct watcher *));
    all->depth = depth;
    all->runtimes = RECORDS(struct known_runtime, sizeof(uint32_t));
    pthread_mutex_init(&all->lock, NULL);
    TAILQ_INIT(&all->captures);
    return all;
}

void watchers_add_feed(struct watchers *all, struct python_feed feed)
{
    struct watcher *watcher = all->of_cpu[feed.cpu];
    if (!watcher) {
        watcher = all->of_cpu[feed.cpu] = xcalloc(1, sizeof *watcher);
        watcher->all = all;
        watcher->stat_fd = -1;
        watcher->usual_delay_sec = LONGEST_USUAL_DELAY_SEC / 2;
        stack_reader_init(&watcher->reader, all->depth);
        all->cpu_count = MAX(all->cpu_count, (size_t)feed.cpu + 1);
    }
    GROW(watcher->feeds, watcher->capacity, watcher->count + 1);
    watcher->feeds[watcher->count++] = feed;
}

void watchers_add_process(struct watchers *all, uint32_t pid, const struct runtime *runtime)
{
    pthread_mutex_lock(&all->lock);
    struct known_runtime *known = records_at(&all->runtimes, records_intern(&all->runtimes, &pid));
    known->runtime = all->latest = *runtime;
    pthread_mutex_unlock(&all->lock);
    if (!all->running)
        start_all(all);
}

bool watchers_running(const struct watchers *all)
{
    return all->running;
}

void watchers_stop(struct watchers *all)
{
    __atomic_store_n(&all->stopping, true, __ATOMIC_RELEASE);
    for (size_t cpu = 0; cpu < all->cpu_count; cpu++) {
        struct watcher *watcher = all->of_cpu[cpu];
        if (!watcher)
            continue;
        if (watcher->started) {
            pthread_kill(watcher->thread, SIGIO);
            pthread_join(watcher->thread, NULL);
        }
        watcher->started = false;
        watcher->count = 0;
    }
    all->running = all->stopping = false;
}

void watchers_free(struct watchers *all)
{
    watchers_stop(all);
    drop_captures_before(all, UINT64_MAX, 0);
    for (size_t cpu = 0; cpu < all->cpu_count; cpu++) {
        if (!all->of_cpu[cpu])
            continue;
        stack_reader_free(&all->of_cpu[cpu]->reader);
        close_once(&all->of_cpu[cpu]->stat_fd);
        free(all->of_cpu[cpu]->feeds);
        free(all->of_cpu[cpu]);
    }
    pthread_mutex_destroy(&all->lock);
    records_free(&all->runtimes);
    free(all->of_cpu);
    free(all);
}

static struct capture *take_if_there(struct watchers *all, const struct sample *sample)
{
    struct capture *capture;
    pthread_mutex_lock(&all->lock);
    drop_captures_before(all, sample->time_ns, PASSED_OVER_NS);
    TAILQ_FOREACH(capture, &all->captures, link)
    if (capture->tid == sample->tid && capture->time_ns == sample->time_ns)
        break;
    if (capture)
        TAILQ_REMOVE(&all->captures, capture, link);
    pthread_mutex_unlock(&all->lock);
    return capture;
}

/* Whether a watcher has yet to pass the record that the sampler has in hand. */
static bool any_is_behind(const struct watchers *all)
{
    for (size_t cpu = 0; cpu < all->cpu_count; cpu++) {
        const struct watcher *watcher = all->of_cpu[cpu];
        if (!watcher || !watcher->started)
            continue;
        uint64_t position = __atomic_load_n(&watcher->position, __ATOMIC_ACQUIRE);
        if (position != ring_head(watcher) && position <= watcher->feeds->ring->data_tail)
            return true;
    }
    return false;
}

struct capture *watchers_take(struct watchers *all, const struct sample *sample)
{
    double deadline = (double)sample->time_ns / 1e9 + PATIENCE_SEC;
    for (;;) {
        bool may_yet_come = any_is_behind(all) && monotonic_seconds() < deadline;
        struct capture *capture = take_if_there(all, sample);
        if (capture || !may_yet_come)
            return capture;
        nanosleep(&(struct timespec){.tv_nsec = SHORTEST_SLICE_NS}, NULL);
    }
}
