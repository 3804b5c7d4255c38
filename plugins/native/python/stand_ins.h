/* The latest stack of each thread that was read on time, to stand in for those that were not.
 *
 * A late reading is no fair sample: it finds the thread where the scheduler could take its CPU,
 * which is often a system call. But whether a watcher is late does not depend on what the thread
 * was doing. So the readings that were on time are fair, and the weight of the others goes to them.
 */
#ifndef NATIVE_PYTHON_STAND_INS_H
#define NATIVE_PYTHON_STAND_INS_H

#include "plugins/native/unwinding/unwind.h"

struct stand_ins {
    struct records all;
};

void stand_ins_init(struct stand_ins *stand_ins);
void stand_ins_free(struct stand_ins *stand_ins);
void stand_ins_keep(struct stand_ins *stand_ins, const struct sample *sample,
                    const struct trace *trace);
/* Replaces the trace. False if the thread has no stack that is recent enough. */
bool stand_ins_use(struct stand_ins *stand_ins, const struct sample *sample, struct trace *trace);

#endif
