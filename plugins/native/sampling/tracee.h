/* One thread under ptrace(2): its registers, its stack, and the system call that we broke into. */
#ifndef NATIVE_SAMPLING_TRACEE_H
#define NATIVE_SAMPLING_TRACEE_H

#include "plugins/native/sampling/sample.h"

#if defined(__x86_64__)
#define CAN_TRACE true
#else
#define CAN_TRACE false
#endif

enum position {
    IN_USER_CODE,
    AFTER_CALL,     /* a system call has just finished */
    IN_BROKEN_WAIT, /* a system call was waiting, and gave up because of the stop */
    GONE
};

/* These need a stopped thread. */

/* Reads the registers, if `snapshot` is not NULL. A call that gave up with EINTR is set to start
 * again, unless a signal's handler runs first: as it would be without a tracer. */
enum position tracee_inspect(uint32_t tid, struct snapshot *snapshot);
void tracee_copy_stack(uint32_t tid, struct snapshot *snapshot, unsigned char *room, size_t size);

#endif
