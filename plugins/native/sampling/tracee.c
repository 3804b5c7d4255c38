#include "plugins/native/sampling/tracee.h"

#include <profmux/sdk/file.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#if defined(__x86_64__)

/* The kernel's own results of an interrupted call, which a program never sees. */
enum { ERESTARTSYS = 512, ERESTARTNOHAND = 514, ERESTART_RESTARTBLOCK = 516 };

enum position tracee_inspect(uint32_t tid, struct snapshot *snapshot)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, (pid_t)tid, NULL, &r))
        return GONE;
    const uint64_t registers[REGISTER_COUNT] = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
                                                r.rbp, r.rsp, r.r8,  r.r9,  r.r10, r.r11,
                                                r.r12, r.r13, r.r14, r.r15, r.rip};
    if (snapshot)
        memcpy(snapshot->registers, registers, sizeof registers);
    if ((long long)r.orig_rax < 0)
        return IN_USER_CODE;
    long long error = -(long long)r.rax;
    if (error == EINTR && r.orig_rax != SYS_close) { /* close() has let go of the file by then */
        r.rax = (unsigned long long)-ERESTARTNOHAND;
        ptrace(PTRACE_SETREGS, (pid_t)tid, NULL, &r);
        return IN_BROKEN_WAIT;
    }
    return error >= ERESTARTSYS && error <= ERESTART_RESTARTBLOCK ? IN_BROKEN_WAIT : AFTER_CALL;
}

#else

enum position tracee_inspect(uint32_t tid, struct snapshot *snapshot)
{
    (void)tid, (void)snapshot;
    return GONE;
}

#endif

void tracee_copy_stack(uint32_t tid, struct snapshot *snapshot, unsigned char *room, size_t size)
{
    uint64_t top = snapshot->registers[REGISTER_SP];
    struct iovec here = {room, size}, there = {(void *)(uintptr_t)top, size};
    ssize_t got = process_vm_readv((pid_t)tid, &here, 1, &there, 1, 0);
    if (got < 0 && errno != EFAULT) { /* some containers refuse that call */
        AUTO_FREE char *path = xasprintf("/proc/%u/mem", tid);
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
        got = pread(fd, room, size, (off_t)top);
    }
    snapshot->stack = room;
    snapshot->stack_size = got > 0 ? (size_t)got : 0;
}
