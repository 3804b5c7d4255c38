/* One program for each way in which code gets to run. Build it with -pthread -ldl.
 *
 *   shapes SHAPE SECONDS [ARG...]   SECONDS is the CPU time to use in all
 */
#include "burn.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096
#define MAX_THREADS 1000

static double seconds;
static char **arguments;

static VISIBLE void leaf(double share)
{
    BURN(seconds * share);
}

static VISIBLE void left(void)
{
    leaf(0.75);
    NO_TAIL_CALL();
}

static VISIBLE void right(void)
{
    leaf(0.25);
    NO_TAIL_CALL();
}

static VISIBLE void calls(void)
{
    left();
    right();
    NO_TAIL_CALL();
}

static inline __attribute__((always_inline)) void inlined_inner(void)
{
    BURN(seconds); /* the hot line */
}

static inline __attribute__((always_inline)) void inlined_outer(void)
{
    inlined_inner();
}

static VISIBLE void inlines(void)
{
    inlined_outer();
}

static VISIBLE void descend(long depth)
{
    volatile char frame[200];
    frame[0] = 0;
    if (depth)
        descend(depth - 1);
    else
        leaf(1);
    frame[1] = frame[0];
}

static VISIBLE void recursion(void) /* ARG: the depth */
{
    descend(atol(arguments[0]));
    NO_TAIL_CALL();
}

static VISIBLE int compare_slowly(const void *a, const void *b)
{
    leaf(1);
    return *(const int *)a - *(const int *)b;
}

static VISIBLE void callback(void)
{
    int numbers[] = {2, 1};
    qsort(numbers, 2, sizeof *numbers, compare_slowly);
}

static VISIBLE void on_signal(int number)
{
    (void)number;
    leaf(1); /* NOLINT(bugprone-signal-handler): it only reads a clock */
    NO_TAIL_CALL();
}

static VISIBLE void handler(void)
{
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    NO_TAIL_CALL();
}

static pthread_barrier_t everyone;

static VISIBLE void *worker(void *count)
{
    prctl(PR_SET_NAME, "worker");
    pthread_barrier_wait(&everyone);
    leaf(1.0 / (double)*(long *)count);
    return NULL;
}

static VISIBLE void threads(void) /* ARG: how many */
{
    static pthread_t all[MAX_THREADS];
    long count = atol(arguments[0]);
    pthread_barrier_init(&everyone, NULL, count);
    for (long i = 0; i < count; i++)
        if (i == MAX_THREADS || pthread_create(&all[i], NULL, worker, &count))
            exit(1);
    for (long i = 0; i < count; i++)
        pthread_join(all[i], NULL);
}

static VISIBLE void children(void) /* ARG: how many */
{
    for (long i = 0, count = atol(arguments[0]); i < count; i++) {
        if (!fork()) {
            leaf(1.0 / (double)count);
            _exit(0);
        }
        wait(NULL);
    }
}

static VISIBLE void *replace(void *unused)
{
    leaf(1);
    execv(arguments[0], arguments);
    return unused;
}

static VISIBLE void exec(void) /* ARG...: the program that a second thread runs next */
{
    pthread_t thread;
    pthread_create(&thread, NULL, replace, NULL);
    pthread_join(thread, NULL);
    exit(1);
}

static VISIBLE void libraries(void) /* ARG...: paths, loaded and unloaded in turn */
{
    for (char **path = arguments; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        if (!library)
            exit(1);
        ((void (*)(double))dlsym(library, "library_entry"))(seconds);
        dlclose(library);
    }
}

static VISIBLE void touch(long pages)
{
    char *memory = mmap(NULL, pages * PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * PAGE, MADV_NOHUGEPAGE);
    for (long i = 0; i < pages; i++)
        memory[i * PAGE] = 1;
    munmap(memory, pages * PAGE);
}

static VISIBLE void faults(void) /* ARG: how many */
{
    touch(atol(arguments[0]));
    leaf(1);
    NO_TAIL_CALL();
}

static VISIBLE void kernel(void)
{
    static char bytes[1 << 16];
    while (thread_seconds() < seconds)
        for (int i = 0; i < 20; i++) /* reading the clock invites a preemption */
            if (getrandom(bytes, sizeof bytes, 0) < 0 && errno != EINTR)
                exit(1);
}

static VISIBLE void clocks(void)
{
    struct timespec now;
    while (thread_seconds() < seconds)
        for (int i = 0; i < 10000; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
}

/* Works and waits in turn, while children end. Prints how many of its waits failed. */
static VISIBLE void waits(void)
{
    struct epoll_event event;
    int epoll = epoll_create1(0), failed = 0;
    for (int i = 0; i < 200; i++) {
        leaf(1.0 / 200);
        if (i % 20 == 0 && !fork())
            _exit(0);
        failed += epoll_wait(epoll, &event, 1, 2) < 0;
    }
    printf("%d\n", failed);
}

static VISIBLE void *old_thread(void *unused)
{
    for (;;)
        BURN(1);
    return unused;
}

static VISIBLE void *new_thread(void *unused)
{
    BURN(0.02);
    return unused;
}

/* To attach to: one thread that is always there, and new ones all the time, for SECONDS. */
static VISIBLE void server(void)
{
    pthread_t thread;
    alarm((unsigned)seconds);
    pthread_create(&thread, NULL, old_thread, NULL);
    puts("ready");
    fflush(stdout);
    while (!pthread_create(&thread, NULL, new_thread, NULL))
        pthread_join(thread, NULL);
}

static VISIBLE void headless(void) /* the first thread ends, and another goes on for SECONDS */
{
    pthread_t thread;
    alarm((unsigned)seconds);
    pthread_create(&thread, NULL, old_thread, NULL);
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } shapes[] = {{"calls", calls},       {"inlines", inlines}, {"recursion", recursion},
                  {"callback", callback}, {"handler", handler}, {"threads", threads},
                  {"children", children}, {"exec", exec},       {"libraries", libraries},
                  {"faults", faults},     {"kernel", kernel},   {"clocks", clocks},
                  {"waits", waits},       {"server", server},   {"headless", headless}};
    for (size_t i = 0; argc > 2 && i < sizeof shapes / sizeof *shapes; i++) {
        if (!strcmp(argv[1], shapes[i].name)) {
            seconds = atof(argv[2]);
            arguments = argv + 3;
            shapes[i].run();
            return 0;
        }
    }
    fputs("usage: shapes SHAPE SECONDS [ARG...]\n", stderr);
    return 2;
}
