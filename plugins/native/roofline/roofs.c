/* A pinned thread on each core runs each kernel for a moment, all at once. Rates go by the threads'
 * CPU time, and the best of several rounds counts, so that other work lowers them little. */
#include "plugins/native/roofline/roofs.h"

#include "plugins/native/roofline/kernels.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define ROUNDS 10
#define TRIAL_SEC 0.01
#define ROUNDS_PER_CALL 20000 /* of arithmetic; about 0.1 ms between looks at the clock */
#define BYTES_PER_CALL (8 << 20)
#define LEAST_MEMORY_BYTES (256 << 20)
#define HUGE_PAGE_BYTES (2 << 20)
#define CALM_SHARE 0.8 /* of its time that a thread spends on its CPU */

enum { DOUBLES, SINGLES, FIRST_SWEEP, MAX_TRIALS = FIRST_SWEEP + MAX_LEVELS * SWEEPS };

struct team {
    const struct kernels *kernels;
    size_t lengths[MAX_LEVELS]; /* what each thread sweeps to stay in a level */
    size_t levels;
    pthread_mutex_t gate; /* held until all threads are there */
    pthread_barrier_t barrier;
    bool abandoned;
    atomic_size_t finished;
};

struct member {
    struct team *team;
    pthread_t thread;
    char *data;
    double rates[ROUNDS][MAX_TRIALS];
    double cpu_sec, wall_sec;
};

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Gives the operations or bytes that it did. */
static double call_kernel(const struct member *member, size_t trial)
{
    const struct kernels *kernels = member->team->kernels;
    if (trial == DOUBLES) {
        kernels->doubles(ROUNDS_PER_CALL);
        return (double)ROUNDS_PER_CALL * kernels->flops;
    }
    if (trial == SINGLES) {
        kernels->singles(ROUNDS_PER_CALL);
        return 2.0 * ROUNDS_PER_CALL * kernels->flops;
    }
    size_t length = member->team->lengths[(trial - FIRST_SWEEP) / SWEEPS];
    size_t passes = BYTES_PER_CALL / length + 1;
    kernels->sweeps[(trial - FIRST_SWEEP) % SWEEPS](member->data, length, passes);
    return (double)(length * passes);
}

static double run_trial(struct member *member, size_t trial)
{
    pthread_barrier_wait(&member->team->barrier);
    double began = monotonic_seconds(), cpu_before = thread_seconds(), work = 0;
    do
        work += call_kernel(member, trial);
    while (monotonic_seconds() < began + TRIAL_SEC);
    double cpu_sec = thread_seconds() - cpu_before;
    member->cpu_sec += cpu_sec;
    member->wall_sec += monotonic_seconds() - began;
    return work / cpu_sec;
}

static void *run_member(void *data)
{
    struct member *member = data;
    struct team *team = member->team;
    pthread_mutex_lock(&team->gate);
    pthread_mutex_unlock(&team->gate);
    if (!team->abandoned) {
        memset(member->data, 0x3f, team->lengths[team->levels - 1]); /* now on our NUMA node */
        for (size_t round = 0; round < ROUNDS; round++)
            for (size_t trial = 0; trial < FIRST_SWEEP + team->levels * SWEEPS; trial++)
                member->rates[round][trial] = run_trial(member, trial);
    }
    team->finished++;
    return NULL;
}

/* Well over what the level before holds, and well within this one. */
static void choose_lengths(const struct cores *cores, struct team *team)
{
    const double *caches = cores->cache_bytes;
    double lengths[MAX_LEVELS] = {caches[0] / 2, caches[0] + caches[1] / 2};
    if (cores->caches > 2) /* other programs and virtual machines use L3 too, so ask for little */
        lengths[2] = caches[1] + fmin(caches[2] / 2, 3 * caches[1]);
    lengths[cores->caches] = fmax(4 * (caches[cores->caches - 1] + caches[cores->caches - 2]),
                                  LEAST_MEMORY_BYTES / (double)cores->count);
    team->levels = cores->caches + 1;
    for (size_t level = 0; level < team->levels; level++)
        team->lengths[level] = (size_t)ceil(lengths[level] / SWEEP_UNIT) * SWEEP_UNIT;
}

/* Gives an error number. */
static int start_member(struct member *member, int cpu)
{
    size_t length = member->team->lengths[member->team->levels - 1];
    int error = posix_memalign((void **)&member->data, HUGE_PAGE_BYTES, length);
    if (error)
        return error;
    madvise(member->data, length, MADV_HUGEPAGE);
    cpu_set_t cpus[MAX_CPUS / CPU_SETSIZE] = {0};
    CPU_SET_S(cpu, sizeof cpus, cpus);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof cpus, cpus);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before); /* signals are for the host's thread */
    error = pthread_create(&member->thread, &attributes, run_member, member);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return error;
}

static int run_team(struct team *team, const struct cores *cores, struct member *members)
{
    size_t started = 0;
    int error = 0;
    pthread_barrier_init(&team->barrier, NULL, (unsigned)cores->count);
    pthread_mutex_lock(&team->gate);
    while (started < cores->count && !error) {
        members[started].team = team;
        error = start_member(&members[started], cores->cpus[started]);
        started += !error;
    }
    team->abandoned = error;
    pthread_mutex_unlock(&team->gate);
    while (team->finished < started) {
        pmx->cancelled(); /* a sign of life */
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    }
    for (size_t i = 0; i < started; i++)
        pthread_join(members[i].thread, NULL);
    for (size_t i = 0; i < cores->count; i++)
        free(members[i].data);
    pthread_barrier_destroy(&team->barrier);
    errno = error;
    return error ? fail_errno("cannot measure the roofs on CPU %d", cores->cpus[started]) : PMX_OK;
}

/* The best of the trials from `first` on, in any round, with all members together. */
static double best_rate(const struct member *members, size_t count, size_t first, size_t trials)
{
    double best = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t trial = first; trial < first + trials; trial++) {
            double sum = 0;
            for (size_t i = 0; i < count; i++)
                sum += members[i].rates[round][trial];
            best = fmax(best, sum);
        }
    }
    return best;
}

int measure_roofs(const struct cores *cores, struct roofs *roofs)
{
    struct team team = {.kernels = best_kernels(), .gate = PTHREAD_MUTEX_INITIALIZER};
    AUTO_FREE struct member *members = xcalloc(cores->count, sizeof *members);
    choose_lengths(cores, &team);
    if (run_team(&team, cores, members))
        return pmx->status();
    *roofs = (struct roofs){.double_flops = best_rate(members, cores->count, DOUBLES, 1),
                            .single_flops = best_rate(members, cores->count, SINGLES, 1),
                            .levels = team.levels};
    for (size_t level = 0; level < team.levels; level++)
        roofs->bytes[level] =
            best_rate(members, cores->count, FIRST_SWEEP + level * SWEEPS, SWEEPS);
    for (size_t i = 0; i < cores->count; i++)
        roofs->disturbed |= members[i].cpu_sec < CALM_SHARE * members[i].wall_sec;
    return PMX_OK;
}
