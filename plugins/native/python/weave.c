#include "plugins/native/python/weave.h"

#include "plugins/native/run.h"
#include <profmux/sdk/text.h>

#include <string.h>

/* One sample on its way from `weaver->native` into `out`. Both go from the innermost frame out. */
struct merge {
    struct weaver *weaver;
    struct interpreter *interpreter;
    const struct trace *native;
    struct trace *out;
    bool has_python_frames;
};

static void add(struct merge *merge, struct site site)
{
    if (merge->out->count < MAX_FRAMES)
        merge->out->sites[merge->out->count++] = site;
    else
        merge->out->truncated = true;
}

static bool is_generated(const struct trace *trace, size_t place)
{
    return trace->sites[place].module->kind == MODULE_JIT;
}

/* Generated code is the interpreter's own if it calls the evaluator, as under `-X perf`, or if the
 * interpreter called it, as with its JIT. That of an extension such as Numba is not.
 * Where its caller is unknown, the Python frame is the best name for it. */
static bool belongs_to_interpreter(const struct merge *merge, size_t place)
{
    const struct trace *native = merge->native;
    if (!is_generated(native, place))
        return is_python_itself(native->sites[place].module);
    if (place && is_evaluator(merge->interpreter, native->sites[place - 1]))
        return true;
    size_t caller = place;
    while (caller < native->count && is_generated(native, caller))
        caller++;
    return caller < native->count ? is_python_itself(native->sites[caller].module)
                                  : merge->has_python_frames;
}

static bool is_folded(const struct merge *merge, size_t place)
{
    return !merge->weaver->keep_interpreter && belongs_to_interpreter(merge, place);
}

static void add_native(struct merge *merge, size_t from, size_t to)
{
    for (size_t place = from; place < to; place++)
        if (!is_folded(merge, place))
            add(merge, merge->native->sites[place]);
}

/* Where the frames begin that only started the thread: the interpreter's and the C library's. */
static size_t start_up_frames(const struct merge *merge, size_t from)
{
    if (merge->weaver->keep_interpreter)
        return merge->native->count;
    for (size_t place = from; place < merge->native->count; place++) {
        const char *name = base_name(merge->native->sites[place].module->path);
        if (!belongs_to_interpreter(merge, place) && !starts_with(name, "libc.") &&
            !starts_with(name, "libc-") && !starts_with(name, "libpthread") &&
            !starts_with(name, "ld-"))
            return merge->native->count;
    }
    return from;
}

static uint64_t frame_size(const struct trace *trace, size_t place)
{
    bool known = place + 1 < trace->count && trace->stack_pointers[place];
    return known ? trace->stack_pointers[place + 1] - trace->stack_pointers[place] : 0;
}

/* The compiler moves the evaluator's rare paths out of its symbol, but not out of its C frame. */
static size_t find_evaluators(const struct merge *merge, bool also_by_size, size_t *places)
{
    const struct trace *native = merge->native;
    struct interpreter *interpreter = merge->interpreter;
    size_t count = 0;
    for (size_t place = 0; place < native->count; place++) {
        bool by_symbol = is_evaluator(interpreter, native->sites[place]);
        uint64_t size = frame_size(native, place);
        if (by_symbol && place && size)
            interpreter->evaluator_frame_size = size;
        bool by_size = size && size == interpreter->evaluator_frame_size &&
                       native->sites[place].module == interpreter->module;
        if (by_symbol || (also_by_size && by_size))
            places[count++] = place;
    }
    return count;
}

/* Before 3.11, each Python frame has a call of the evaluator to itself. */
static void pair_with_evaluators(const struct merge *merge, struct python_stack *stack)
{
    const struct trace *native = merge->native;
    size_t places[MAX_FRAMES];
    size_t count = find_evaluators(merge, false, places);
    if (count < stack->count && !native->truncated)
        count = find_evaluators(merge, true, places);
    /* A surplus evaluator has not yet taken up its frame, or has already given it up. */
    size_t idle = count == stack->count + 1 && !native->truncated;
    for (size_t i = 0; i < stack->count && i + idle < count; i++)
        stack->frames[i].evaluator = native->stack_pointers[places[i + idle]];
}

/* The place of the first C frame that called the Python frame, rather than was called by it. */
static size_t first_caller(const struct trace *native, size_t from,
                           const struct python_frame *frame)
{
    size_t place = from;
    while (place < native->count &&
           (!frame->evaluator || native->stack_pointers[place] <= frame->evaluator))
        place++;
    return place;
}

static bool reaches_interpreter(const struct merge *merge)
{
    for (size_t place = 0; place < merge->native->count; place++)
        if (merge->native->sites[place].module == merge->interpreter->module)
            return true;
    return false;
}

static void add_mixed(struct merge *merge, struct python_stack *stack)
{
    const struct trace *native = merge->native;
    if (!stack->frames->evaluator)
        pair_with_evaluators(merge, stack);
    size_t place = 0;
    for (size_t i = 0; i < stack->count; i++) {
        size_t caller = first_caller(native, place, &stack->frames[i]);
        add_native(merge, place, caller);
        if (!i && merge->out->count && !reaches_interpreter(merge))
            add(merge, merge->weaver->truncated);
        add(merge, functions_site(&merge->weaver->functions, &stack->frames[i]));
        place = caller;
    }
    if (stack->cut)
        merge->out->truncated = true;
    else if (!native->truncated)
        add_native(merge, place, start_up_frames(merge, place));
}

/* The sample's C frames may belong to another line than the one that was found later. */
static void add_late(struct merge *merge, const struct python_stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        add(merge, functions_site(&merge->weaver->functions, &stack->frames[i]));
    merge->out->truncated |= stack->cut;
}

/* Without stacks, the sampled C function stands under its Python line, if that was read on time. */
static void add_innermost(struct merge *merge, const struct capture *capture)
{
    add_native(merge, 0, merge->native->count);
    if (!merge->out->count || capture->timing == ON_TIME)
        add(merge, functions_site(&merge->weaver->functions, capture->stack.frames));
}

/* Without Python frames, the interpreter's own stand under one made-up name. */
static void add_without_python(struct merge *merge, const char *mark)
{
    const struct trace *native = merge->native;
    size_t first = 0;
    while (first < native->count && !is_folded(merge, first))
        first++;
    add_native(merge, 0, first);
    if (first < native->count)
        add(merge, functions_mark(&merge->weaver->functions, mark));
    size_t end = start_up_frames(merge, first);
    add_native(merge, first, end);
    merge->out->truncated = native->truncated && (end > first || first == native->count);
}

/* Outer frames whose place on the stack is unknown cannot be put in order, and are left out. */
static void copy_trace(struct trace *to, const struct trace *from)
{
    const uint64_t *pointers = from->stack_pointers;
    to->count = 1;
    while (to->count < from->count && (pointers[to->count] || !pointers[to->count - 1]))
        to->count++;
    to->truncated = from->truncated || to->count < from->count;
    memcpy(to->sites, from->sites, to->count * sizeof *from->sites);
    memcpy(to->stack_pointers, pointers, to->count * sizeof *pointers);
}

void weaver_init(struct weaver *weaver, struct run *run, bool keep_interpreter)
{
    functions_init(&weaver->functions, run->call_graph);
    weaver->truncated = (struct site){run->tasks.modules.marks, MARK_TRUNCATED};
    weaver->call_graph = run->call_graph;
    weaver->keep_interpreter = keep_interpreter;
}

void weaver_free(struct weaver *weaver)
{
    functions_free(&weaver->functions);
}

void weave(struct weaver *weaver, struct interpreter *interpreter, struct capture *capture,
           struct trace *trace)
{
    struct merge merge = {weaver, interpreter, &weaver->native, trace,
                          capture->timing != MISSED && capture->stack.count};
    copy_trace(&weaver->native, trace);
    trace->count = 0;
    trace->truncated = false;
    if (capture->timing == MISSED) {
        add_without_python(&merge, STACK_NOT_READ);
    } else if (!merge.has_python_frames) {
        add_without_python(&merge, NO_PYTHON_CODE);
    } else if (weaver->call_graph && capture->timing == LATE) {
        add_late(&merge, &capture->stack);
    } else if (weaver->call_graph) {
        add_mixed(&merge, &capture->stack);
    } else {
        add_innermost(&merge, capture);
    }
}
