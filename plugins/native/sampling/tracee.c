#include "plugins/native/sampling/tracee.h"

#include <profmux/sdk/file.h>

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

size_t tracee_read_memory(uint32_t tid, uint64_t address, void *room, size_t size)
{
    struct iovec here = {room, size}, there = {(void *)(uintptr_t)address, size};
    ssize_t got = process_vm_readv((pid_t)tid, &here, 1, &there, 1, 0);
    if (got < 0 && errno != EFAULT) { /* some containers refuse that call */
        AUTO_FREE char *path = xasprintf("/proc/%u/mem", tid);
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
        got = pread(fd, room, size, (off_t)address);
    }
    return got > 0 ? (size_t)got : 0;
}

void tracee_copy_stack(uint32_t tid, struct snapshot *snapshot, unsigned char *room, size_t size)
{
    snapshot->stack = room;
    snapshot->stack_size = tracee_read_memory(tid, snapshot->registers[REGISTER_SP], room, size);
}

#if defined(__x86_64__)

/* The kernel's own results of an interrupted call, which a program never sees. */
enum { ERESTARTSYS = 512, ERESTARTNOHAND = 514, ERESTART_RESTARTBLOCK = 516 };

struct stopped tracee_inspect(uint32_t tid)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, (pid_t)tid, NULL, &r))
        return (struct stopped){.position = GONE};
    struct stopped stopped = {.position = AFTER_CALL,
                              .call = (int32_t)r.orig_rax,
                              .arguments = {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9},
                              .snapshot.registers = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
                                                     r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11, r.r12,
                                                     r.r13, r.r14, r.r15, r.rip}};
    long long error = -(long long)r.rax;
    if (stopped.call < 0)
        stopped.position = IN_USER_CODE;
    else if (error == EINTR)
        stopped.position = IN_BROKEN_CALL;
    else if (error >= ERESTARTSYS && error <= ERESTART_RESTARTBLOCK)
        stopped.position = IN_RESUMABLE_CALL;
    return stopped;
}

void tracee_set_result(uint32_t tid, int64_t result)
{
    ptrace(PTRACE_POKEUSER, (pid_t)tid, offsetof(struct user_regs_struct, rax), result);
}

void tracee_restart_call(uint32_t tid, const struct stopped *stopped)
{
    (void)stopped;
    tracee_set_result(tid, -ERESTARTNOHAND);
}

#elif defined(__aarch64__)

#define SYSTEM_CALL_INSTRUCTION 0xd4000001 /* svc #0 */
#define INSTRUCTION_BYTES 4
#define CALL_NUMBER_REGISTER 8

static bool transfer(enum __ptrace_request what, uint32_t tid, struct user_regs_struct *r)
{
    struct iovec room = {r, sizeof *r};
    return !ptrace(what, (pid_t)tid, NT_PRSTATUS, &room) && room.iov_len == sizeof *r;
}

/* By the time of a stop the kernel has forgotten the call, and has stepped back to it if it is to
 * start again. So the instructions around the program counter must tell. */
struct stopped tracee_inspect(uint32_t tid)
{
    struct user_regs_struct r;
    if (!transfer(PTRACE_GETREGSET, tid, &r))
        return (struct stopped){.position = GONE};
    struct stopped stopped = {.call = (int32_t)r.regs[CALL_NUMBER_REGISTER]};
    memcpy(stopped.arguments, r.regs, sizeof stopped.arguments);
    memcpy(stopped.snapshot.registers, r.regs, sizeof r.regs);
    stopped.snapshot.registers[REGISTER_SP] = r.sp;
    stopped.snapshot.registers[REGISTER_PC] = r.pc;

    uint32_t last_and_next[2] = {0};
    tracee_read_memory(tid, r.pc - INSTRUCTION_BYTES, last_and_next, sizeof last_and_next);
    if (last_and_next[0] == SYSTEM_CALL_INSTRUCTION) {
        stopped.position = (int64_t)r.regs[0] == -EINTR ? IN_BROKEN_CALL : AFTER_CALL;
        stopped.lost_first_argument = true;
    } else if (last_and_next[1] == SYSTEM_CALL_INSTRUCTION) {
        stopped.position = IN_RESUMABLE_CALL;
    }
    return stopped;
}

void tracee_set_result(uint32_t tid, int64_t result)
{
    struct user_regs_struct r;
    if (!transfer(PTRACE_GETREGSET, tid, &r))
        return;
    r.regs[0] = (uint64_t)result;
    transfer(PTRACE_SETREGSET, tid, &r);
}

void tracee_restart_call(uint32_t tid, const struct stopped *stopped)
{
    struct user_regs_struct r;
    if (!transfer(PTRACE_GETREGSET, tid, &r))
        return;
    r.regs[0] = stopped->arguments[0];
    r.pc -= INSTRUCTION_BYTES;
    transfer(PTRACE_SETREGSET, tid, &r);
}

#else

struct stopped tracee_inspect(uint32_t tid)
{
    (void)tid;
    return (struct stopped){.position = GONE};
}

void tracee_set_result(uint32_t tid, int64_t result)
{
    (void)tid, (void)result;
}

void tracee_restart_call(uint32_t tid, const struct stopped *stopped)
{
    (void)tid, (void)stopped;
}

#endif
