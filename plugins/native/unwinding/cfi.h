/* Steps from a frame to its caller by a file's call frame information. libdw reads each row of
 * the table once; the copy kept here serves every later sample. */
#ifndef NATIVE_UNWINDING_CFI_H
#define NATIVE_UNWINDING_CFI_H

#include "plugins/native/naming/modules.h"

enum step {
    STEP_CALLER,      /* the program counter is a return address */
    STEP_INTERRUPTED, /* it is where a signal struck */
    STEP_OUTERMOST,
    STEP_FAILED,
    STEP_NO_TABLE
};

/* Turns `registers`, of a frame at `address` in an ELF module, into those of its caller. */
enum step cfi_step(struct module *module, uint64_t address, const struct snapshot *snapshot,
                   uint64_t *registers);
void cfi_release(struct module *module);

/* False if the word is outside the copy of the stack. */
bool snapshot_read(const struct snapshot *snapshot, uint64_t address, uint64_t *word);

#endif
