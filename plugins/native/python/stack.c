#include "plugins/native/python/stack.h"

#include "plugins/native/sampling/proc.h"
#include <profmux/sdk/file.h>

#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_THREAD_STATES 20000 /* ends a walk through a list that is torn */
#define PTHREAD_BYTES 2048
#define EAGER_SEARCHES 4
#define SEARCH_INTERVAL_SEC 0.02
#define OWNED_BY_EVALUATOR 3 /* from here up, a frame only marks where the evaluator was called */
#define REFERENCE_TAGS 3ULL

struct known_thread {
    uint32_t tid;
    uint64_t state; /* its PyThreadState, where it last was */
    uint32_t failed_searches;
    double searched_at;
};

/* What identifies a thread. */
struct identity {
    uint64_t robust_list; /* glibc keeps it inside the struct that a pthread_t points to */
    uint64_t own_tid;     /* for a C library that does not */
};

struct walk {
    struct stack_reader *reader;
    const struct layout *layout;
    struct python_stack *stack;
    uint64_t frame, cframe; /* the next to be read */
    bool has_state;         /* the thread has one, if only without a frame */
    size_t placed;          /* so many frames know their evaluator */
};

void stack_reader_init(struct stack_reader *reader, size_t depth)
{
    *reader = (struct stack_reader){.threads = RECORDS(struct known_thread, sizeof(uint32_t)),
                                    .depth = depth};
    memory_init(&reader->memory);
    codes_init(&reader->codes);
}

void stack_reader_free(struct stack_reader *reader)
{
    memory_free(&reader->memory);
    codes_free(&reader->codes);
    records_free(&reader->threads);
}

/* Unlike the id that Python notes, the robust list holds in a container and after a fork. */
static struct identity identity_of(uint32_t tid)
{
    struct identity identity = {0};
    size_t size;
    if (syscall(SYS_get_robust_list, tid, &identity.robust_list, &size) || !identity.robust_list)
        identity.own_tid = proc_status_number(tid, "NSpid", tid);
    return identity;
}

static bool belongs_to(const struct layout *layout, const unsigned char *state,
                       struct identity identity)
{
    if (identity.robust_list)
        return identity.robust_list - word_at(state, layout->thread.pthread) < PTHREAD_BYTES;
    return layout->thread.tid && word_at(state, layout->thread.tid) == identity.own_tid;
}

/* Sets out from a thread's state. False if that is another thread's, or has no frame. */
static bool begin_walk(struct walk *walk, const unsigned char *state, struct identity identity)
{
    const struct layout *layout = walk->layout;
    if (!belongs_to(layout, state, identity))
        return false;
    walk->has_state = true;
    walk->frame = word_at(state, layout->thread.frame);
    if (layout->cframe.previous) {
        walk->cframe = walk->frame;
        walk->frame = memory_word(&walk->reader->memory, walk->cframe + layout->cframe.frame);
    }
    return walk->frame;
}

static size_t state_size(const struct layout *layout)
{
    return MAX(layout->thread.pthread, layout->thread.tid) + sizeof(uint64_t);
}

/* The address of the state that the walk then sets out from, or 0. */
static uint64_t search_states(struct walk *walk, uint64_t runtime, struct identity identity)
{
    const struct layout *layout = walk->layout;
    struct memory *memory = &walk->reader->memory;
    unsigned char state[MAX_OBJECT_BYTES] = {0};
    size_t seen = 0;
    for (uint64_t interpreter = memory_word(memory, runtime + layout->first_interpreter);
         interpreter && seen++ < MAX_THREAD_STATES;
         interpreter = memory_word(memory, interpreter + layout->interpreter.next)) {
        for (uint64_t address = memory_word(memory, interpreter + layout->interpreter.first_thread);
             address && seen++ < MAX_THREAD_STATES &&
             read_process(memory->tid, address, state, state_size(layout));
             address = word_at(state, layout->thread.next))
            if (begin_walk(walk, state, identity))
                return address;
    }
    return 0;
}

/* The workers of a C library have no state, so a search that keeps failing is made less often. */
static uint64_t find_state(struct walk *walk, uint64_t runtime, uint32_t tid)
{
    struct stack_reader *reader = walk->reader;
    struct known_thread *thread =
        records_at(&reader->threads, records_intern(&reader->threads, &tid));
    struct identity identity = identity_of(tid);
    unsigned char state[MAX_OBJECT_BYTES] = {0};
    if (memory_read(&reader->memory, thread->state, state, state_size(walk->layout)) &&
        begin_walk(walk, state, identity))
        return thread->state;

    double now = monotonic_seconds();
    bool never_had_one = !thread->state && thread->failed_searches >= EAGER_SEARCHES;
    if (never_had_one && now - thread->searched_at < SEARCH_INTERVAL_SEC)
        return 0;
    uint64_t found = search_states(walk, runtime, identity);
    thread->searched_at = now;
    thread->failed_searches = walk->has_state ? 0 : thread->failed_searches + 1;
    if (found)
        thread->state = found;
    return found;
}

void stack_reader_expect(struct stack_reader *reader, uint32_t tid)
{
    struct known_thread *thread =
        records_at(&reader->threads, records_intern(&reader->threads, &tid));
    thread->failed_searches = 0;
}

static void place_frames(struct walk *walk, uint64_t evaluator)
{
    for (; walk->placed < walk->stack->count; walk->placed++)
        walk->stack->frames[walk->placed].evaluator = evaluator;
}

static int64_t instruction_offset(struct walk *walk, const unsigned char *frame, uint64_t code)
{
    const struct layout *layout = walk->layout;
    if (layout->minor == 9)
        return int_at(frame, layout->frame.instruction);
    if (layout->minor == 10)
        return (int64_t)int_at(frame, layout->frame.instruction) * 2;
    uint64_t bytecode = code + layout->code.bytecode;
    if (layout->frame.bytecode_copy) {
        struct memory *memory = &walk->reader->memory;
        uint64_t copies = memory_word(memory, code + layout->code.bytecode_copies);
        uint64_t place = (uint32_t)int_at(frame, layout->frame.bytecode_copy);
        bytecode = memory_word(memory, copies + (place + 1) * sizeof(uint64_t));
    }
    return (int64_t)(word_at(frame, layout->frame.instruction) - bytecode);
}

static bool add_frame(struct walk *walk, const unsigned char *frame)
{
    struct stack_reader *reader = walk->reader;
    struct python_stack *stack = walk->stack;
    uint64_t address = word_at(frame, walk->layout->frame.code) & ~REFERENCE_TAGS;
    const struct code *code = codes_read(&reader->codes, &reader->memory, walk->layout, address);
    if (!code)
        return false;
    /* Since 3.13, a frame of the interpreter's own stands under a call of __init__. */
    if (!strcmp(code->file, "__init__"))
        return true;
    GROW(stack->frames, stack->capacity, stack->count + 1);
    stack->frames[stack->count++] =
        (struct python_frame){.code = code, .offset = instruction_offset(walk, frame, address)};
    return true;
}

/* In 3.11, the evaluator's cframe and the first frame that it runs must agree on their caller. */
static bool leave_cframe(struct walk *walk, uint64_t caller)
{
    struct memory *memory = &walk->reader->memory;
    place_frames(walk, walk->cframe);
    walk->cframe = memory_word(memory, walk->cframe + walk->layout->cframe.previous);
    return memory_word(memory, walk->cframe + walk->layout->cframe.frame) == caller;
}

static size_t frame_size(const struct layout *layout)
{
    size_t flags = MAX(layout->frame.is_entry, layout->frame.owner) + 1;
    size_t words = MAX(layout->frame.instruction, layout->frame.bytecode_copy) + sizeof(uint64_t);
    return MAX(flags, words);
}

static bool step(struct walk *walk)
{
    const struct layout *layout = walk->layout;
    unsigned char frame[MAX_OBJECT_BYTES] = {0};
    uint64_t address = walk->frame;
    if (!memory_read(&walk->reader->memory, address, frame, frame_size(layout)))
        return false;
    walk->frame = word_at(frame, layout->frame.previous);
    if (layout->frame.owner && frame[layout->frame.owner] >= OWNED_BY_EVALUATOR) {
        place_frames(walk, address);
        return true;
    }
    if (!add_frame(walk, frame))
        return false;
    bool is_entry = layout->frame.is_entry && frame[layout->frame.is_entry];
    return !is_entry || leave_cframe(walk, walk->frame);
}

/* Whether those bytes are still as this round first saw them. */
static bool unchanged(struct memory *memory, uint64_t address, size_t size)
{
    unsigned char before[MAX_OBJECT_BYTES], now[MAX_OBJECT_BYTES];
    return memory_read(memory, address, before, size) &&
           read_process(memory->tid, address, now, size) && !memcmp(before, now, size);
}

bool stack_read(struct stack_reader *reader, const struct runtime *runtime, uint32_t pid,
                uint32_t tid, struct python_stack *stack)
{
    const struct layout *layout = &runtime->layout;
    struct walk walk = {.reader = reader, .layout = layout, .stack = stack};
    stack->count = 0;
    stack->cut = false;
    memory_begin_round(&reader->memory, tid, pid == reader->last_pid);
    reader->last_pid = pid;
    if (!find_state(&walk, runtime->address, tid))
        return true;

    /* Every other frame may be a mark, which adds nothing to the count. */
    uint64_t innermost = walk.frame;
    for (size_t steps = 2 * reader->depth + 2; walk.frame && stack->count < reader->depth; steps--)
        if (!steps || !step(&walk))
            return false;
    stack->cut = walk.frame;
    /* Since 3.11 a whole stack ends at an evaluator. A generator is unlinked just before it is
     * left. */
    if (!stack->cut && layout->minor >= 11 && walk.placed < stack->count)
        return false;
    return unchanged(&reader->memory, innermost, frame_size(layout));
}
