/* Preloaded, it stands in for a processor that has too few counters: "instructions" counts
 * nanoseconds, and so does "cycles", but that has its counter only half of the time. "branches"
 * exists on CPU 0 alone, and "branch-misses" never gets a counter. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_FDS 65536
#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static uint8_t halves_missed[MAX_FDS];

long syscall(long number, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number != SYS_perf_event_open)
        return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);

    struct perf_event_attr attr = *(struct perf_event_attr *)words[0];
    uint8_t missed = 0;
    if (attr.type == PERF_TYPE_HARDWARE) {
        if (attr.config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS && (int)words[2] > 0) {
            errno = EINVAL;
            return -1;
        }
        missed = attr.config == PERF_COUNT_HW_BRANCH_MISSES
                     ? 2
                     : attr.config == PERF_COUNT_HW_CPU_CYCLES;
        attr.type = PERF_TYPE_SOFTWARE;
        attr.config = missed == 2 ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_CPU_CLOCK;
    }
    long fd = NEXT(syscall)(number, &attr, words[1], words[2], words[3], words[4]);
    if (fd >= 0 && fd < MAX_FDS)
        halves_missed[fd] = missed;
    return fd;
}

int close(int fd)
{
    if (fd >= 0 && fd < MAX_FDS)
        halves_missed[fd] = 0;
    return NEXT(close)(fd);
}

ssize_t read(int fd, void *bytes, size_t size)
{
    ssize_t got = NEXT(read)(fd, bytes, size);
    if (got > 0 && fd < MAX_FDS && halves_missed[fd]) {
        uint64_t *value_and_time_running = bytes;
        for (int i = 0; i < 2; i++)
            value_and_time_running[i] = value_and_time_running[i] * (2 - halves_missed[fd]) / 2;
    }
    return got;
}
