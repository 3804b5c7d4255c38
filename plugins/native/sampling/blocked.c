#include "plugins/native/sampling/blocked.h"

#include "plugins/native/sampling/proc.h"
#include <profmux/sdk/alloc.h>

#include <string.h>
#include <sys/syscall.h>

#define CALL(name, kind)                                                                           \
    {                                                                                              \
        SYS_##name, kind, #name                                                                    \
    }
#define FOREIGN_CALL 0x10000 /* added to the number of a 32-bit program's call */

/* The calls that block. */
static const struct call {
    int32_t number;
    enum wait_kind kind;
    const char *name;
} calls[] = {
    {CALL_PAGE_FAULT, WAIT_FOR_OUTSIDE, "page fault"},
    {CALL_STOPPED, WAIT_FOR_OUTSIDE, "stopped"},
    {CALL_HIDDEN, WAIT_FOR_OUTSIDE, "[unknown]"},
    /* These are newer than some headers, and have one number on every processor. */
    {426, WAIT_FOR_OUTSIDE, "io_uring_enter"},
    {435, WAIT_FOR_CHILD, "clone3"},
    {CALL_EPOLL_PWAIT2, WAIT_FOR_OUTSIDE, "epoll_pwait2"},
    {449, WAIT_FOR_THREAD, "futex_waitv"},
    CALL(futex, WAIT_FOR_THREAD),
    CALL(rt_sigsuspend, WAIT_FOR_THREAD),
    CALL(rt_sigtimedwait, WAIT_FOR_THREAD),
    CALL(wait4, WAIT_FOR_CHILD),
    CALL(waitid, WAIT_FOR_CHILD),
    CALL(clone, WAIT_FOR_CHILD),
    CALL(read, WAIT_FOR_OUTSIDE),
    CALL(readv, WAIT_FOR_OUTSIDE),
    CALL(pread64, WAIT_FOR_OUTSIDE),
    CALL(preadv, WAIT_FOR_OUTSIDE),
    CALL(preadv2, WAIT_FOR_OUTSIDE),
    CALL(write, WAIT_FOR_OUTSIDE),
    CALL(writev, WAIT_FOR_OUTSIDE),
    CALL(pwrite64, WAIT_FOR_OUTSIDE),
    CALL(pwritev, WAIT_FOR_OUTSIDE),
    CALL(pwritev2, WAIT_FOR_OUTSIDE),
    CALL(openat, WAIT_FOR_OUTSIDE),
    CALL(close, WAIT_FOR_OUTSIDE),
    CALL(fsync, WAIT_FOR_OUTSIDE),
    CALL(fdatasync, WAIT_FOR_OUTSIDE),
    CALL(sync, WAIT_FOR_OUTSIDE),
    CALL(syncfs, WAIT_FOR_OUTSIDE),
    CALL(sync_file_range, WAIT_FOR_OUTSIDE),
    CALL(msync, WAIT_FOR_OUTSIDE),
    CALL(fallocate, WAIT_FOR_OUTSIDE),
    CALL(ftruncate, WAIT_FOR_OUTSIDE),
    CALL(truncate, WAIT_FOR_OUTSIDE),
    CALL(flock, WAIT_FOR_OUTSIDE),
    CALL(fcntl, WAIT_FOR_OUTSIDE),
    CALL(ioctl, WAIT_FOR_OUTSIDE),
    CALL(lseek, WAIT_FOR_OUTSIDE),
    CALL(sendfile, WAIT_FOR_OUTSIDE),
    CALL(splice, WAIT_FOR_OUTSIDE),
    CALL(tee, WAIT_FOR_OUTSIDE),
    CALL(vmsplice, WAIT_FOR_OUTSIDE),
    CALL(copy_file_range, WAIT_FOR_OUTSIDE),
    CALL(readahead, WAIT_FOR_OUTSIDE),
    CALL(fadvise64, WAIT_FOR_OUTSIDE),
    CALL(getdents64, WAIT_FOR_OUTSIDE),
    CALL(newfstatat, WAIT_FOR_OUTSIDE),
    CALL(fstat, WAIT_FOR_OUTSIDE),
    CALL(statx, WAIT_FOR_OUTSIDE),
    CALL(statfs, WAIT_FOR_OUTSIDE),
    CALL(faccessat, WAIT_FOR_OUTSIDE),
    CALL(readlinkat, WAIT_FOR_OUTSIDE),
    CALL(unlinkat, WAIT_FOR_OUTSIDE),
    CALL(mkdirat, WAIT_FOR_OUTSIDE),
    CALL(renameat2, WAIT_FOR_OUTSIDE),
    CALL(linkat, WAIT_FOR_OUTSIDE),
    CALL(symlinkat, WAIT_FOR_OUTSIDE),
    CALL(fchmod, WAIT_FOR_OUTSIDE),
    CALL(fchown, WAIT_FOR_OUTSIDE),
    CALL(utimensat, WAIT_FOR_OUTSIDE),
    CALL(getxattr, WAIT_FOR_OUTSIDE),
    CALL(accept, WAIT_FOR_OUTSIDE),
    CALL(accept4, WAIT_FOR_OUTSIDE),
    CALL(connect, WAIT_FOR_OUTSIDE),
    CALL(recvfrom, WAIT_FOR_OUTSIDE),
    CALL(recvmsg, WAIT_FOR_OUTSIDE),
    CALL(recvmmsg, WAIT_FOR_OUTSIDE),
    CALL(sendto, WAIT_FOR_OUTSIDE),
    CALL(sendmsg, WAIT_FOR_OUTSIDE),
    CALL(sendmmsg, WAIT_FOR_OUTSIDE),
    CALL(ppoll, WAIT_FOR_OUTSIDE),
    CALL(pselect6, WAIT_FOR_OUTSIDE),
    CALL(epoll_pwait, WAIT_FOR_OUTSIDE),
    CALL(nanosleep, WAIT_FOR_OUTSIDE),
    CALL(clock_nanosleep, WAIT_FOR_OUTSIDE),
    CALL(restart_syscall, WAIT_FOR_OUTSIDE),
    CALL(io_getevents, WAIT_FOR_OUTSIDE),
    CALL(io_submit, WAIT_FOR_OUTSIDE),
    CALL(msgrcv, WAIT_FOR_OUTSIDE),
    CALL(msgsnd, WAIT_FOR_OUTSIDE),
    CALL(semop, WAIT_FOR_OUTSIDE),
    CALL(semtimedop, WAIT_FOR_OUTSIDE),
    CALL(mq_timedreceive, WAIT_FOR_OUTSIDE),
    CALL(mq_timedsend, WAIT_FOR_OUTSIDE),
    CALL(mmap, WAIT_FOR_OUTSIDE),
    CALL(munmap, WAIT_FOR_OUTSIDE),
    CALL(mremap, WAIT_FOR_OUTSIDE),
    CALL(mprotect, WAIT_FOR_OUTSIDE),
    CALL(madvise, WAIT_FOR_OUTSIDE),
    CALL(mlock, WAIT_FOR_OUTSIDE),
    CALL(brk, WAIT_FOR_OUTSIDE),
    CALL(execve, WAIT_FOR_OUTSIDE),
    CALL(exit, WAIT_FOR_OUTSIDE),
    CALL(exit_group, WAIT_FOR_OUTSIDE),
    CALL(getrandom, WAIT_FOR_OUTSIDE),
#if defined(__x86_64__) /* older forms, which later processors do without */
    CALL(pause, WAIT_FOR_THREAD),
    CALL(vfork, WAIT_FOR_CHILD),
    CALL(poll, WAIT_FOR_OUTSIDE),
    CALL(select, WAIT_FOR_OUTSIDE),
    CALL(epoll_wait, WAIT_FOR_OUTSIDE),
    CALL(open, WAIT_FOR_OUTSIDE),
    CALL(stat, WAIT_FOR_OUTSIDE),
    CALL(lstat, WAIT_FOR_OUTSIDE),
    CALL(access, WAIT_FOR_OUTSIDE),
    CALL(rename, WAIT_FOR_OUTSIDE),
    CALL(renameat, WAIT_FOR_OUTSIDE),
    CALL(unlink, WAIT_FOR_OUTSIDE),
    CALL(mkdir, WAIT_FOR_OUTSIDE),
    CALL(rmdir, WAIT_FOR_OUTSIDE),
#endif
};

static const struct call *find_call(int32_t number)
{
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i].number == number)
            return &calls[i];
    return NULL;
}

enum wait_kind kind_of_call(int32_t number)
{
    const struct call *call = find_call(number);
    return call ? call->kind : WAIT_FOR_OUTSIDE;
}

char *name_of_call(int32_t number)
{
    const struct call *call = find_call(number);
    return call ? xstrdup(call->name) : xasprintf("syscall %d", number % FOREIGN_CALL);
}

static enum thread_state state_without_place(uint32_t tid, char *letter)
{
    struct task_stat stat;
    if (!proc_stat(tid, &stat) || strchr("ZX", stat.state))
        return THREAD_ENDED;
    *letter = stat.state;
    return stat.state == 'R' ? THREAD_RUNNABLE : THREAD_BLOCKED;
}

/* The line has the call's number or -1, any arguments, the stack pointer and program counter. */
static void parse_place(char *line, struct blocked *where)
{
    *where = (struct blocked){.call = (int32_t)strtol(line, &line, 10)};
    where->first_argument = strtoull(line, NULL, 16);
    while (*line == ' ') {
        where->sp = where->pc;
        where->pc = strtoull(line + 1, &line, 16);
    }
    if (where->call >= 0 && (where->sp | where->pc) <= UINT32_MAX)
        where->call += FOREIGN_CALL;
}

enum thread_state read_thread_state(uint32_t tid, bool *hidden, struct blocked *where)
{
    char line[256], letter = 0;
    if (*hidden || !proc_read(tid, "syscall", line, sizeof line)) {
        enum thread_state state = state_without_place(tid, &letter);
        *where = (struct blocked){.call = CALL_HIDDEN};
        *hidden |= state == THREAD_BLOCKED;
        return state;
    }
    if (*line == 'r') /* "running" */
        return THREAD_RUNNABLE;
    parse_place(line, where);
    if (!where->pc)
        return THREAD_ENDED;
    if (where->call >= 0)
        return THREAD_BLOCKED;
    enum thread_state state = state_without_place(tid, &letter);
    where->call = letter == 'T' || letter == 't' ? CALL_STOPPED : CALL_PAGE_FAULT;
    return state;
}

bool same_place(const struct blocked *a, const struct blocked *b)
{
    return a->call == b->call && a->sp == b->sp && a->pc == b->pc;
}
