/* Two versions of a program, for each kind of change that a gate must judge. Build it with
 * -pthread.
 *
 *   changes work MS             computes for about so many milliseconds
 *   changes stall PERCENT       so many of its runs also wait for half a second
 *   changes orphan 0|1          1: the work is left to a child that outlives it
 *   changes lock spin|sleep     two threads share a lock, which is held during a wait
 *   changes trade 0|1           1: a large function gains more than a small one loses
 *   changes users COUNT         handles so many users, and prints that
 *   changes helper 0            calls a helper, which -DINLINE_HELPER inlines
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define TURNS_PER_MS 750000
#define SPIN(ms)                                                                                   \
    for (unsigned long turn = 0, x = __LINE__; turn < (unsigned long)(ms)*TURNS_PER_MS; turn++) {  \
        x = x * 2654435761 + __LINE__;                                                             \
        __asm__ volatile("" : "+r"(x));                                                            \
    }
#define APART __attribute__((noinline, used))

APART void work(long ms){SPIN(ms)}

APART void tidy(long ms)
{
    SPIN(ms)
}

#ifdef INLINE_HELPER
static inline __attribute__((always_inline)) void helper(long ms)
#else
APART void helper(long ms)
#endif
    {SPIN(ms)}

APART void caller(long ms)
{
    SPIN(ms)
    helper(ms);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

APART void *contend(void *spins)
{
    for (int round = 0; round < 10; round++) {
        if (spins)
            while (pthread_mutex_trylock(&lock)) {
            }
        else
            pthread_mutex_lock(&lock);
        usleep(10000);
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const char *kind = argv[1];
    long number = atol(argv[2]);
    if (!strcmp(kind, "work")) {
        work(number);
    } else if (!strcmp(kind, "stall")) {
        unsigned lot = 0;
        work(50);
        if (getrandom(&lot, sizeof lot, 0) > 0 && lot % 100 < number)
            usleep(500000);
    } else if (!strcmp(kind, "orphan")) {
        if (!number || !fork())
            work(100);
    } else if (!strcmp(kind, "lock")) {
        void *spins = strcmp(argv[2], "spin") ? NULL : &lock;
        pthread_t other;
        pthread_create(&other, NULL, contend, spins);
        contend(spins);
        pthread_join(other, NULL);
    } else if (!strcmp(kind, "trade")) {
        work(number ? 125 : 140);
        tidy(number ? 15 : 10);
    } else if (!strcmp(kind, "users")) {
        work(number);
        printf("%ld users\n", number);
    } else {
        caller(50 + number);
    }
    return 0;
}
