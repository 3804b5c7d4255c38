#include "plugins/native/unwinding/unwind.h"

#include "plugins/native/unwinding/cfi.h"

#include <linux/perf_event.h>
#include <string.h>

#define ENTRY_CODE_BYTES 128 /* the dynamic loader's entry code, which has no unwind table */

static bool add_site(struct trace *trace, struct site site)
{
    if (!site.module || trace->count == MAX_FRAMES)
        return false;
    trace->stack_pointers[trace->count] = 0;
    trace->sites[trace->count++] = site;
    return true;
}

/* For code without a table, as JIT compilers make it. */
static enum step follow_frame_pointer(const struct snapshot *snapshot, uint64_t *registers)
{
    uint64_t frame = registers[REGISTER_FP];
    if (frame < registers[REGISTER_SP] || frame % sizeof frame ||
        !snapshot_read(snapshot, frame, &registers[REGISTER_FP]) ||
        !snapshot_read(snapshot, frame + sizeof frame, &registers[REGISTER_PC]))
        return STEP_FAILED;
    registers[REGISTER_SP] = frame + 2 * sizeof frame;
    return STEP_CALLER;
}

static enum step step_out(struct site site, const struct snapshot *snapshot, uint64_t *registers)
{
    if (site.module->kind != MODULE_ELF)
        return follow_frame_pointer(snapshot, registers);
    enum step step = cfi_step(site.module, site.address, snapshot, registers);
    if (step == STEP_CALLER && !registers[REGISTER_PC])
        return STEP_OUTERMOST;
    if (step != STEP_NO_TABLE)
        return step;
    if (site.module->entry && site.address - site.module->entry < ENTRY_CODE_BYTES &&
        !registers[REGISTER_FP])
        return STEP_OUTERMOST;
    return follow_frame_pointer(snapshot, registers);
}

/* True if it got to the outermost frame. */
static bool walk_snapshot(struct tasks *tasks, struct process *process,
                          const struct snapshot *snapshot, struct trace *trace)
{
    uint64_t registers[REGISTER_COUNT];
    memcpy(registers, snapshot->registers, sizeof registers);
    for (enum step step = STEP_INTERRUPTED;;) {
        uint64_t pc = registers[REGISTER_PC], sp = registers[REGISTER_SP];
        struct site site =
            tasks_locate(tasks, process, (pc & CODE_ADDRESS_MASK) - (step == STEP_CALLER));
        if (!add_site(trace, site))
            return false;
        trace->stack_pointers[trace->count - 1] = sp;
        step = step_out(site, snapshot, registers);
        if (step == STEP_OUTERMOST || step == STEP_FAILED)
            return step == STEP_OUTERMOST;
        if (registers[REGISTER_SP] == sp && registers[REGISTER_PC] == pc)
            return false;
    }
}

static void walk_chain(struct tasks *tasks, struct process *process, const struct sample *sample,
                       struct trace *trace)
{
    uint64_t context = 0, address, returned = 0;
    for (size_t i = 0; i < sample->chain_length; i++) {
        memcpy(&address, sample->chain + i * sizeof address, sizeof address);
        if (address >= (uint64_t)PERF_CONTEXT_MAX) {
            context = address;
            returned = 0;
            continue;
        }
        address -= returned;
        returned = 1;
        if (context == (uint64_t)PERF_CONTEXT_KERNEL)
            add_site(trace, (struct site){tasks->modules.kernel, address});
        else if (context == (uint64_t)PERF_CONTEXT_USER)
            add_site(trace, tasks_locate(tasks, process, address));
    }
}

void unwind(struct tasks *tasks, struct process *process, const struct sample *sample,
            struct trace_style style, struct trace *trace)
{
    trace->count = 0;
    trace->truncated = false;
    if (sample->in_kernel && !(style.kernel_addresses && sample->chain_length))
        add_site(trace,
                 (struct site){tasks->modules.kernel, style.kernel_addresses ? sample->ip : 0});
    walk_chain(tasks, process, sample, trace);
    if (style.callers && sample->has_snapshot) {
        /* In exec and exit, the kernel works for a thread that has no user code. */
        size_t kernel_frames = trace->count;
        trace->truncated = !walk_snapshot(tasks, process, &sample->snapshot, trace) &&
                           !(sample->in_kernel && trace->count == kernel_frames);
    }
    if (!trace->count && !add_site(trace, tasks_locate(tasks, process, sample->ip)))
        add_site(trace, (struct site){tasks->modules.marks, MARK_UNKNOWN});
}
