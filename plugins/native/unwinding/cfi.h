/* Steps from a frame to its caller by a file's call frame information. libdw reads each row of
 * the table once; the copy kept here serves every later sample. */
#ifndef NATIVE_UNWINDING_CFI_H
#define NATIVE_UNWINDING_CFI_H

#include "plugins/native/naming/modules.h"
#include "plugins/native/unwinding/frame.h"

struct cfi *cfi_new(const struct module *module);
void cfi_free(struct cfi *tables);
enum step cfi_step(struct cfi *tables, uint64_t address, struct stack *stack,
                   struct registers *registers);
enum frame_kind cfi_frame_kind(struct cfi *tables, uint64_t address);
#define cfi_release unwind_release

#endif
