/* Programs that wait, or work in bursts. Those that time their functions print the seconds of
 * each as JSON. Build it with -pthread.
 *
 *   waiting PATTERN ROUNDS [THREADS]
 */
#include "burn.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SPIN(turns)                                                                                \
    for (unsigned long turn = 0, x = __LINE__; turn < (turns); turn++, x = x * 2654435761 + 1)     \
    __asm__ volatile("" : "+r"(x))

static long rounds, thread_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t asked, locked;
static int there[2], back[2], file;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void check(int ok)
{
    if (!ok)
        abort();
}

static pthread_t start(void *(*function)(void *))
{
    pthread_t thread;
    check(!pthread_create(&thread, NULL, function, NULL));
    return thread;
}

struct step {
    const char *name;
    void (*run)(void);
    double seconds;
};

static VISIBLE void take_turns(struct step *steps, double (*clock)(void))
{
    for (long round = 0; round < rounds; round++) {
        for (struct step *step = steps; step->name; step++) {
            double before = clock();
            step->run();
            step->seconds += clock() - before;
        }
    }
    for (struct step *step = steps; step->name; step++)
        printf("%s\"%s\": %.6f", step == steps ? "{" : ", ", step->name, step->seconds);
    puts("}");
}

static VISIBLE void *partner(void *unused)
{
    for (;;) {
        sem_wait(&asked);
        pthread_mutex_lock(&lock);
        sem_post(&locked);
        usleep(4000);
        pthread_mutex_unlock(&lock);
        usleep(2000);
        check(write(back[1], "", 1) == 1);
    }
    return unused;
}

static VISIBLE void nap(void)
{
    usleep(6000);
    NO_TAIL_CALL();
}

static VISIBLE void take_lock(void)
{
    sem_post(&asked);
    sem_wait(&locked);
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    NO_TAIL_CALL();
}

static VISIBLE void read_pipe(void)
{
    char byte;
    check(read(back[0], &byte, 1) == 1);
}

static VISIBLE void sync_file(void)
{
    for (int i = 0; i < 4; i++)
        check(write(file, "line\n", 5) == 5 && !fsync(file));
}

static VISIBLE void compute(void)
{
    SPIN(3000000);
}

static void mixed(void)
{
    file = open("waiting.log", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    start(partner);
    take_turns((struct step[]){{"nap", nap, 0},
                               {"take_lock", take_lock, 0},
                               {"read_pipe", read_pipe, 0},
                               {"sync_file", sync_file, 0},
                               {"compute", compute, 0},
                               {0}},
               now);
}

static VISIBLE void *spare_worker(void *unused)
{
    sem_wait(&asked);
    return unused;
}

static VISIBLE void *heartbeat(void *unused)
{
    for (;;)
        usleep(500000);
    return unused;
}

static void pool(void) /* one thread works, and THREADS have next to nothing to do */
{
    for (long i = 0; i < thread_count; i++)
        start(i % 10 == 9 ? heartbeat : spare_worker);
    take_turns((struct step[]){{"compute", compute, 0}, {0}}, now);
}

static VISIBLE void *contend(void *unused)
{
    for (long round = 0; round < rounds; round++) {
        pthread_mutex_lock(&lock);
        compute();
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void convoy(void) /* THREADS queue on one mutex */
{
    pthread_t *all = calloc(thread_count, sizeof *all);
    for (long i = 0; i < thread_count; i++)
        all[i] = start(contend);
    for (long i = 0; i < thread_count; i++)
        pthread_join(all[i], NULL);
    free(all);
}

static VISIBLE void *echo(void *unused)
{
    for (char byte; read(there[0], &byte, 1) == 1;) {
        SPIN(12000);
        check(write(back[1], &byte, 1) == 1);
    }
    return unused;
}

static VISIBLE void switches(void) /* two context switches a round */
{
    start(echo);
    for (long round = 0; round < rounds; round++) {
        SPIN(12000);
        check(write(there[1], "", 1) == 1);
        read_pipe();
    }
}

static VISIBLE void handle_request(void)
{
    SPIN(40000);
}

static VISIBLE void serve(void)
{
    for (int i = 0; i < 20; i++) {
        handle_request();
        usleep(200 + random() % 400);
    }
}

static VISIBLE void batch(void)
{
    SPIN(800000);
}

static void bursts(void) /* as much work in short bursts as in long ones */
{
    take_turns((struct step[]){{"serve", serve, 0}, {"batch", batch, 0}, {0}}, thread_seconds);
}

static void *nothing(void *unused)
{
    return unused;
}

static VISIBLE void spawn(void)
{
    pthread_join(start(nothing), NULL);
    NO_TAIL_CALL();
}

static VISIBLE void compute_briefly(void)
{
    SPIN(200000);
}

static void spawning(void)
{
    take_turns((struct step[]){{"compute_briefly", compute_briefly, 0}, {"spawn", spawn, 0}, {0}},
               thread_seconds);
}

static void phases(void) /* ROUNDS of computing, and then as many naps */
{
    take_turns((struct step[]){{"compute", compute, 0}, {0}}, now);
    take_turns((struct step[]){{"nap", nap, 0}, {0}}, now);
}

static void renamed(void)
{
    BURN(0.05);
    prctl(PR_SET_NAME, "named-late");
    BURN(0.05);
}

/* Waits ROUNDS milliseconds under a stream of signals that it ignores. Prints what it got. */
static void signalled(void)
{
    pid_t parent = getpid();
    if (!fork()) {
        while (!usleep(50000) && getppid() == parent)
            kill(parent, SIGURG);
        _exit(0);
    }
    struct epoll_event event;
    double before = now();
    int result = epoll_wait(epoll_create1(0), &event, 1, (int)rounds);
    printf("{\"result\": %d, \"seconds\": %.6f}\n", result, now() - before);
}

static void on_signal(int number)
{
    (void)number;
    kill(getpid(), SIGURG); /* which a tracer sees once the handler has returned */
}

/* A handler is to break each of ROUNDS waits. Prints how many it broke. */
static void handled(void)
{
    struct sigaction action = {.sa_handler = on_signal};
    sigset_t alarm_only, none;
    sigfillset(&action.sa_mask);
    sigemptyset(&none);
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    check(!sigaction(SIGALRM, &action, NULL) && !sigprocmask(SIG_BLOCK, &alarm_only, NULL));
    int epoll = epoll_create1(0), broken = 0;
    for (long round = 0; round < rounds; round++) {
        struct epoll_event event;
        ualarm(1000, 0);
        broken += epoll_pwait(epoll, &event, 1, 10000, &none) < 0 && errno == EINTR;
    }
    printf("{\"broken\": %d}\n", broken);
}

int main(int argc, char **argv)
{
    static const struct step patterns[] = {{"mixed", mixed, 0},         {"pool", pool, 0},
                                           {"convoy", convoy, 0},       {"switches", switches, 0},
                                           {"bursts", bursts, 0},       {"spawning", spawning, 0},
                                           {"phases", phases, 0},       {"renamed", renamed, 0},
                                           {"signalled", signalled, 0}, {"handled", handled, 0}};
    check(!sem_init(&asked, 0, 0) && !sem_init(&locked, 0, 0) && !pipe(there) && !pipe(back));
    for (size_t i = 0; argc > 2 && i < sizeof patterns / sizeof *patterns; i++) {
        if (!strcmp(argv[1], patterns[i].name)) {
            rounds = atol(argv[2]);
            thread_count = argc > 3 ? atol(argv[3]) : 0;
            patterns[i].run();
            return 0;
        }
    }
    fputs("usage: waiting PATTERN ROUNDS [THREADS]\n", stderr);
    return 2;
}
