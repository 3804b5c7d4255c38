/* Steps out of Go's functions by the runtime's own table, which tells where stacks begin and where
 * they are switched. */
#ifndef NATIVE_UNWINDING_GO_FRAMES_H
#define NATIVE_UNWINDING_GO_FRAMES_H

#include "plugins/common/symbols/go_table.h"
#include "plugins/native/unwinding/frame.h"

/* STEP_NO_TABLE and FRAME_UNKNOWN for code that is not Go's. */
enum step go_step(const struct go_table *table, uint64_t address, struct stack *stack,
                  struct registers *registers);
enum frame_kind go_frame_kind(const struct go_table *table, uint64_t address);

#endif
