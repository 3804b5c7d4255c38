/* Programs whose counts can be worked out. Each prints nothing that varies.
 *
 *   counted calls           recursion, direct and mutual
 *   counted matrix          a pass by rows and one by columns over a large matrix
 *   counted branches        a branch that can be predicted, and one that cannot
 *   counted family          threads, and children of every kind; `step` runs 100000 times in all
 *   counted busy-child      a threaded process forks a child that makes a thread
 *   counted killed-child    a child is killed
 *   counted slower PCT      three functions; `medium` does PCT percent more
 *   counted avx512          an instruction that valgrind cannot run
 */
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define VISIBLE __attribute__((noinline, used, visibility("default")))
#define SIDE 1024

extern char **environ;
static volatile long sink;
static volatile double matrix[SIDE][SIDE] __attribute__((aligned(4096)));

VISIBLE void step(void)
{
    sink++;
}

VISIBLE void *steps(void *count)
{
    for (long i = 0; i < (long)count; i++)
        step();
    return NULL;
}

VISIBLE void ping(int depth);

VISIBLE void pong(int depth)
{
    ping(depth - 1);
    step();
}

VISIBLE void ping(int depth)
{
    if (depth)
        pong(depth);
    step();
}

VISIBLE void countdown(int depth)
{
    if (depth)
        countdown(depth - 1);
    step();
}

VISIBLE void by_rows(void)
{
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            (void)matrix[row][column];
}

VISIBLE void by_columns(void)
{
    for (int column = 0; column < SIDE; column++)
        for (int row = 0; row < SIDE; row++)
            (void)matrix[row][column];
}

#define DEFINE_BRANCHER(name, condition)                                                           \
    VISIBLE void name(void)                                                                        \
    {                                                                                              \
        for (unsigned long i = 0, random = 1; i < 100000; i++) {                                   \
            random = random * 6364136223846793005UL + 1442695040888963407UL;                       \
            if (condition)                                                                         \
                step();                                                                            \
        }                                                                                          \
    }
DEFINE_BRANCHER(steady, i < 50000)
DEFINE_BRANCHER(erratic, random >> 63)

#define DEFINE_LOOP(name, constant)                                                                \
    VISIBLE void name(long count)                                                                  \
    {                                                                                              \
        while (count--)                                                                            \
            sink += (constant);                                                                    \
    }
DEFINE_LOOP(heavy, 3)
DEFINE_LOOP(medium, 5)
DEFINE_LOOP(light, 7)

static void steps_in_thread(long count)
{
    pthread_t thread;
    pthread_create(&thread, NULL, steps, (void *)count);
    pthread_join(thread, NULL);
}

/* Each of these 10000 steps, before and after an exec, lies where valgrind would lose or copy it.
 */
static void family(char *self)
{
    char *leaf[] = {self, "leaf", NULL}, *relay[] = {self, "relay", NULL};
    pid_t child;
    steps((void *)10000);
    steps_in_thread(20000);
    if (!fork()) {
        steps((void *)10000);
        _exit(0);
    }
    wait(NULL);
    if (!fork()) {
        steps((void *)10000);
        execv(self, relay);
    }
    wait(NULL);
    posix_spawn(&child, self, NULL, NULL, leaf, environ);
    wait(NULL);
    steps((void *)20000);
}

static void busy_child(void)
{
    steps_in_thread(20000);
    if (!fork()) {
        steps_in_thread(10000);
        _exit(0);
    }
    wait(NULL);
}

static void killed_child(void)
{
    int ends[2];
    char byte = 0;
    if (pipe(ends))
        abort();
    pid_t child = fork();
    if (!child && write(ends[1], &byte, 1))
        pause();
    if (read(ends[0], &byte, 1))
        kill(child, SIGKILL);
    wait(NULL);
}

VISIBLE void newer_instruction(void)
{
#ifdef __x86_64__
    __asm__ volatile("vaddpd %zmm0, %zmm0, %zmm0");
#else
    __asm__ volatile(".inst 0x04bf5020"); /* SVE's rdvl */
#endif
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (!strcmp(mode, "calls")) {
        ping(50);
        countdown(30);
    } else if (!strcmp(mode, "matrix")) {
        by_rows();
        by_columns();
    } else if (!strcmp(mode, "branches")) {
        steady();
        erratic();
    } else if (!strcmp(mode, "family")) {
        family(argv[0]);
    } else if (!strcmp(mode, "relay")) {
        steps((void *)10000);
        execl(argv[0], argv[0], "leaf", NULL);
    } else if (!strcmp(mode, "leaf")) {
        steps((void *)10000);
    } else if (!strcmp(mode, "busy-child")) {
        busy_child();
    } else if (!strcmp(mode, "killed-child")) {
        killed_child();
    } else if (!strcmp(mode, "slower") && argc > 2) {
        heavy(600000);
        medium(3000 * (100 + atol(argv[2])));
        light(100000);
    } else if (!strcmp(mode, "avx512")) {
        newer_instruction();
    } else {
        return 2;
    }
    return 0;
}
