#include "plugins/selftest/known_shape.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Few and long turns, so that even 100 samples give the shares closely. */
#define TURNS 3
#define LEAST_STEPS 200000
#define NAP_USEC 50000

static volatile unsigned long sink;

/* Each has its own constant, so that the linker cannot fold them into one. */
#define DEFINE_BURNER(name, constant)                                                              \
    __attribute__((visibility("default"), noinline)) void name(long steps);                        \
    void name(long steps)                                                                          \
    {                                                                                              \
        while (steps--)                                                                            \
            sink = sink * 69069 + (constant);                                                      \
    }
DEFINE_BURNER(selftest_heavy, 1)
DEFINE_BURNER(selftest_medium, 3)
DEFINE_BURNER(selftest_light, 5)

static double seconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

__attribute__((noinline)) static void burn(double cpu_seconds, double *times)
{
    /* Calls through a volatile pointer keep the compiler from cloning them under other names. */
    void (*volatile burners[])(long) = {selftest_heavy, selftest_medium, selftest_light};
    static const double shares[] = {0.6, 0.3, 0.1};
    double steps_done = 0, time_spent = 0;
    for (int i = 0; i < TURNS * KNOWN_FUNCTIONS; i++) {
        int function = i % KNOWN_FUNCTIONS;
        /* Reading the clock attracts samples, so each call aims at all that is left of the turn. */
        for (double left = cpu_seconds * shares[function] / TURNS; left > 0;) {
            double steps = LEAST_STEPS + (time_spent > 0 ? left * steps_done / time_spent : 0);
            double start = seconds(CLOCK_THREAD_CPUTIME_ID);
            burners[function]((long)steps);
            double spent = seconds(CLOCK_THREAD_CPUTIME_ID) - start;
            steps_done += steps;
            time_spent += spent;
            times[function] += spent;
            left -= spent;
        }
    }
}

/* Frame pointers skip the caller of a function that has no frame, so burn() stands between. */
__attribute__((visibility("default"), noinline)) void selftest_run(double cpu_seconds,
                                                                   double *times);
void selftest_run(double cpu_seconds, double *times)
{
    burn(cpu_seconds, times);
    sink++; /* so that the call is no jump */
}

static void append(int fd, const void *bytes, size_t length)
{
    if (write(fd, bytes, length) != (ssize_t)length) {
        perror(KNOWN_PROGRAM);
        _exit(EXIT_FAILURE);
    }
}

static void record_text(int fd, const char *text)
{
    const char *field = text ? text : "";
    append(fd, field, strlen(field) + 1);
}

/* Every policy admits this program, so it writes only to a file that the self-test has marked. */
static int open_marked(const char *path, const char *suffix)
{
    char name[PATH_MAX], mark[sizeof KNOWN_MARK];
    snprintf(name, sizeof name, "%s%s", path, suffix);
    int fd = open(name, O_RDWR);
    if (fd < 0 || read(fd, mark, sizeof mark) != sizeof mark ||
        memcmp(mark, KNOWN_MARK, sizeof mark) || ftruncate(fd, sizeof mark)) {
        fprintf(stderr, "%s is no file of `profmux selftest`.\n", name);
        _exit(EXIT_FAILURE);
    }
    return fd;
}

static void hang(int record)
{
    struct stat info;
    double end = seconds(CLOCK_MONOTONIC) + KNOWN_HANG_SEC;
    while (seconds(CLOCK_MONOTONIC) < end && !fstat(record, &info) && info.st_nlink)
        usleep(NAP_USEC);
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("This program is for `profmux selftest` to run.\n", stderr);
        return 2;
    }
    char folder[PATH_MAX];
    int record = open_marked(argv[1], "");
    flock(record, LOCK_SH);
    record_text(record, getcwd(folder, sizeof folder));
    record_text(record, getenv(KNOWN_VARIABLE));
    for (int i = 4; i < argc; i++)
        record_text(record, argv[i]);

    int hangs = !strcmp(argv[3], KNOWN_HANG);
    if (hangs && !fork()) {
        signal(SIGTERM, SIG_IGN);
        signal(SIGINT, SIG_IGN);
        hang(record);
        _exit(EXIT_SUCCESS);
    }
    double times[KNOWN_FUNCTIONS] = {0};
    selftest_run(strtod(argv[2], NULL), times);
    if (hangs)
        hang(record);
    append(open_marked(argv[1], KNOWN_TIMES_SUFFIX), times, sizeof times);
    exit((int)strtol(argv[3], NULL, 10));
}
