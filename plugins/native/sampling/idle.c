/* A thread that only waits may be a spare worker, or the very reason why the program is slow. So it
 * counts as idle only where the threads that remain explain the run without it. */
#include "plugins/native/sampling/idle.h"

#include <math.h>

#define NEARLY_ALL 0.9
#define MOST 0.5
#define IDLE_CPU_SHARE 0.01    /* of its own life */
#define IDLE_WORK_SHARE 0.05   /* of the busiest thread's CPU time */
#define STARTING_CPU_SEC 0.005 /* which even a thread with nothing to do may take */

struct scene {
    double run_sec, busiest_cpu_sec;
};

/* Each of hundreds of threads that queue on a lock runs little, but they do the work. */
static bool hardly_works(const struct account *thread, const struct scene *scene)
{
    double cpu = account_cpu_sec(thread);
    return cpu <= STARTING_CPU_SEC || (cpu < IDLE_CPU_SHARE * account_life_sec(thread) &&
                                       cpu < IDLE_WORK_SHARE * scene->busiest_cpu_sec);
}

/* Time in the queue for a CPU is the machine's doing, and says nothing about the thread. */
static bool is_nearly_all(const struct account *thread, double seconds)
{
    return seconds > 0 && seconds >= NEARLY_ALL * (thread->blocked_sec + account_cpu_sec(thread));
}

static bool waits_once(const struct account *thread)
{
    return is_nearly_all(thread, thread->longest_wait_sec);
}

/* Such as a parent in wait(), the thread that joins the others, or a spare worker. */
static bool waits_for_others(const struct account *thread, const struct scene *scene)
{
    double for_children = thread->sec_by_kind[WAIT_FOR_CHILD];
    return is_nearly_all(thread, for_children) ||
           (is_nearly_all(thread, for_children + thread->sec_by_kind[WAIT_FOR_THREAD]) &&
            (waits_once(thread) || hardly_works(thread, scene)));
}

static bool waits_throughout(const struct account *thread, const struct scene *scene)
{
    return account_life_sec(thread) >= MOST * scene->run_sec && hardly_works(thread, scene) &&
           is_nearly_all(thread, thread->blocked_sec);
}

/* Such as a listener that gets no connection. */
static bool is_never_woken(const struct account *thread, const struct scene *scene)
{
    return waits_throughout(thread, scene) && waits_once(thread);
}

typedef bool idle_test(const struct account *thread, const struct scene *scene);

static double life_sec(const struct account *thread)
{
    return account_life_sec(thread);
}

static double active_sec(const struct account *thread)
{
    return account_life_sec(thread) - thread->blocked_sec;
}

/* Marks the threads that pass the test, if the `measure` of the others covers most of the run. */
static void mark(const struct account_list *threads, const struct scene *scene, idle_test *test,
                 double (*measure)(const struct account *))
{
    double covered = 0;
    for (size_t i = 0; i < threads->count; i++)
        if (!threads->items[i]->idle && !test(threads->items[i], scene))
            covered += measure(threads->items[i]);
    for (size_t i = 0; covered >= MOST * scene->run_sec && i < threads->count; i++)
        threads->items[i]->idle |= test(threads->items[i], scene);
}

void mark_idle_threads(const struct account_list *threads, double run_sec)
{
    struct scene scene = {.run_sec = run_sec};
    for (size_t i = 0; i < threads->count; i++)
        scene.busiest_cpu_sec = fmax(scene.busiest_cpu_sec, account_cpu_sec(threads->items[i]));
    mark(threads, &scene, waits_for_others, life_sec);
    mark(threads, &scene, is_never_woken, life_sec);
    mark(threads, &scene, waits_throughout, active_sec);
}
