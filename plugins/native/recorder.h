/* Adds samples up by stack as they come, so that memory grows with the distinct stacks alone, and
 * at the end writes them to the result. */
#ifndef NATIVE_RECORDER_H
#define NATIVE_RECORDER_H

#include "plugins/native/run.h"

struct recorder *recorder_new(struct run *run);
void recorder_free(struct recorder *recorder);
void recorder_add(struct recorder *recorder, struct thread *thread, const struct sample *sample);
/* CPU time that no sample saw: the kernel's, or that of no known function. */
void recorder_add_unseen(struct recorder *recorder, double seconds, bool in_kernel);
void recorder_advance(struct recorder *recorder); /* call it now and then */
void recorder_finish(struct recorder *recorder);

#endif
