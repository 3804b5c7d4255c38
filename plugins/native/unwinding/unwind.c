#include "plugins/native/unwinding/unwind.h"

#include "plugins/native/unwinding/steps.h"

#include <linux/perf_event.h>
#include <string.h>

/* One side of the kernel's call chain: where the thread was, and then the return address in each
 * frame record that the frame pointer led to. */
struct chain {
    const unsigned char *words;
    size_t length;
};

static uint64_t chain_word(struct chain chain, size_t index)
{
    uint64_t word;
    memcpy(&word, chain.words + index * sizeof word, sizeof word);
    return word;
}

static struct chain chain_of(const struct sample *sample, uint64_t context)
{
    struct chain whole = {sample->chain, sample->chain_length};
    size_t first = 0;
    while (first < whole.length && chain_word(whole, first++) != context)
        continue;
    size_t end = first;
    while (end < whole.length && chain_word(whole, end) < (uint64_t)PERF_CONTEXT_MAX)
        end++;
    return end > first ? (struct chain){whole.words + first * WORD_BYTES, end - first}
                       : (struct chain){0};
}

static bool add_site(struct trace *trace, struct site site, uint64_t stack_pointer)
{
    if (!site.module || trace->count == MAX_FRAMES)
        return false;
    trace->stack_pointers[trace->count] = stack_pointer;
    trace->sites[trace->count++] = site;
    return true;
}

/* The place in the chain of the return address in the walk's frame record; 0 unless the kernel
 * came by that record. */
static size_t place_in_chain(struct walk *walk, struct chain chain)
{
    uint64_t record = walk->stack.snapshot->registers[REGISTER_FP];
    if (!is_known(&walk->registers, REGISTER_FP))
        return 0;
    for (size_t place = 1; place < chain.length; place++) {
        if (record == walk->registers.values[REGISTER_FP])
            return place;
        if (!read_stack_word(&walk->stack, record, &record))
            break;
    }
    return 0;
}

/* Beyond the copy of the stack, as far as every function has a frame record: past one that has
 * none, the chain would leave out its caller. True if it got to the outermost frame. */
static bool continue_by_chain(struct walk *walk, struct chain chain, struct trace *trace)
{
    struct site site = walk->site;
    for (size_t place = place_in_chain(walk, chain);; place++) {
        enum frame_kind kind = frame_kind_at(site);
        if (kind == FRAME_OUTERMOST)
            return true;
        if (kind == FRAME_WITHOUT_RECORD || !place || place == chain.length)
            return false;
        site = tasks_locate(walk->tasks, walk->process,
                            (chain_word(chain, place) & CODE_ADDRESS_MASK) - 1);
        if (!add_site(trace, site, 0))
            return false;
    }
}

/* True if it got to the outermost frame. */
static bool walk_snapshot(struct tasks *tasks, struct process *process, const struct sample *sample,
                          struct trace *trace)
{
    const struct snapshot *snapshot = &sample->snapshot;
    struct walk walk; /* not zeroed, for its window's size */
    walk.tasks = tasks;
    walk.process = process;
    walk.stack.snapshot = snapshot;
    walk.stack.window_start = 0;
    walk.stack.ran_past_copy = false;
    walk.registers = (struct registers){0};
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (!snapshot->partial || number == REGISTER_SP || number == REGISTER_PC)
            set_register(&walk.registers, number, snapshot->registers[number]);

    const uint64_t *values = walk.registers.values;
    for (enum step step = STEP_INTERRUPTED;;) {
        uint64_t pc = values[REGISTER_PC], sp = values[REGISTER_SP];
        walk.interrupted = step == STEP_INTERRUPTED;
        walk.site = tasks_locate(tasks, process, (pc & CODE_ADDRESS_MASK) - !walk.interrupted);
        if (!add_site(trace, walk.site, sp))
            return false;
        step = step_out(&walk);
        if (step == STEP_OUTERMOST)
            return true;
        if (step == STEP_FAILED) {
            trace->ran_past_copy = walk.stack.ran_past_copy;
            return continue_by_chain(&walk, chain_of(sample, PERF_CONTEXT_USER), trace);
        }
        if (values[REGISTER_SP] == sp && values[REGISTER_PC] == pc)
            return false;
    }
}

static void count_cut(struct modules *modules, const struct trace *trace)
{
    if (trace->ran_past_copy || trace->count == MAX_FRAMES)
        modules->deep_stacks++;
    else if (trace->count)
        trace->sites[trace->count - 1].module->cut_stacks++;
}

void unwind(struct tasks *tasks, struct process *process, const struct sample *sample,
            struct trace_style style, struct trace *trace)
{
    trace->count = 0;
    trace->truncated = trace->ran_past_copy = false;
    struct module *kernel = tasks->modules.kernel;
    struct chain chain = chain_of(sample, PERF_CONTEXT_KERNEL);
    for (size_t i = 0; style.kernel_addresses && i < chain.length; i++)
        add_site(trace, (struct site){kernel, chain_word(chain, i) - (i > 0)}, 0);
    if (sample->in_kernel && !trace->count)
        add_site(trace, (struct site){kernel, style.kernel_addresses ? sample->ip : 0}, 0);

    if (style.callers && sample->has_snapshot) {
        /* In exec and exit, the kernel works for a thread that has no user code. */
        size_t kernel_frames = trace->count;
        trace->truncated = !walk_snapshot(tasks, process, sample, trace) &&
                           !(sample->in_kernel && trace->count == kernel_frames);
        if (trace->truncated)
            count_cut(&tasks->modules, trace);
    } else if (style.callers) { /* on a processor for which there is no unwinder */
        chain = chain_of(sample, PERF_CONTEXT_USER);
        for (size_t i = 0; i < chain.length; i++)
            add_site(trace, tasks_locate(tasks, process, chain_word(chain, i) - (i > 0)), 0);
    }
    if (!trace->count && !add_site(trace, tasks_locate(tasks, process, sample->ip), 0))
        add_site(trace, (struct site){tasks->modules.marks, MARK_UNKNOWN}, 0);
}
