/* One thread under ptrace(2): its registers, its stack, and the system call that we broke into. */
#ifndef NATIVE_SAMPLING_TRACEE_H
#define NATIVE_SAMPLING_TRACEE_H

#include "plugins/native/sampling/blocked.h"
#include "plugins/native/sampling/sample.h"

#if defined(__x86_64__) || defined(__aarch64__)
#define CAN_TRACE true
#else
#define CAN_TRACE false
#endif

enum position {
    IN_USER_CODE,
    AFTER_CALL,        /* a system call has just finished */
    IN_RESUMABLE_CALL, /* one was waiting, and the kernel will start it again */
    IN_BROKEN_CALL,    /* one was waiting, and gave up with EINTR */
    GONE
};

struct stopped {
    enum position position;
    int32_t call;
    uint64_t arguments[CALL_ARGUMENTS];
    bool lost_first_argument; /* the call's result has taken its register */
    struct snapshot snapshot; /* without the stack */
};

/* These need a stopped thread. */
struct stopped tracee_inspect(uint32_t tid);
void tracee_restart_call(uint32_t tid, const struct stopped *stopped);
void tracee_set_result(uint32_t tid, int64_t result);

/* These also work on a blocked one. The first gives the bytes that it got. */
size_t tracee_read_memory(uint32_t tid, uint64_t address, void *room, size_t size);
void tracee_copy_stack(uint32_t tid, struct snapshot *snapshot, unsigned char *room, size_t size);

#endif
