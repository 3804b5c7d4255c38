/* Keeps the samples of a thread that starts one short thread or process after another.
 *
 * To save time, the kernel swaps the events of related threads when it switches between them. A
 * short thread then ends with the clock that its creator had nearly run down, and the creator is
 * never sampled. Events that stay with their threads make every context switch dearer, so only the
 * threads that need it get that. */
#ifndef NATIVE_SAMPLING_SPAWNERS_H
#define NATIVE_SAMPLING_SPAWNERS_H

#include <stdint.h>

struct spawners *spawners_new(void);
void spawners_free(struct spawners *spawners);
void spawners_note_start(struct spawners *spawners, uint32_t creator_tid, uint32_t tid);
void spawners_note_end(struct spawners *spawners, uint32_t tid);

#endif
