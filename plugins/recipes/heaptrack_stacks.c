#include "plugins/recipes/heaptrack_stacks.h"

#include <profmux/sdk/text.h>

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

/* What libc, the dynamic linker and GLib keep for good. heaptrack's own reports leave it out. */
static const char *const known_keepers[] = {
    "__nss_module_allocate", "__gconv_read_conf",  "__new_exitfn", "tzset_internal",
    "dl_open_worker",        "g_main_context_new", "g_thread_self"};

bool take_hex(const char **fields, uint64_t *number)
{
    if (**fields != ' ' || !isxdigit((unsigned char)(*fields)[1]))
        return false;
    char *end;
    *number = strtoull(*fields, &end, 16);
    *fields = end;
    return true;
}

void heap_stacks_free(struct heap_stacks *stacks)
{
    words_free(&stacks->strings);
    words_free(&stacks->suppressions);
    free(stacks->frames);
    free(stacks->frames_end);
    free(stacks->traces);
}

bool heap_stacks_add_string(struct heap_stacks *stacks, const char *fields)
{
    uint64_t length;
    if (!take_hex(&fields, &length) || *fields != ' ')
        return false;
    words_add(&stacks->strings, fields + 1);
    return true;
}

/* NULL if there is no such field, or it names no string. */
static const char *take_string(const struct heap_stacks *stacks, const char **fields)
{
    uint64_t id;
    if (!take_hex(fields, &id) || !id || id > stacks->strings.count)
        return NULL;
    return stacks->strings.items[id - 1];
}

/* ADDRESS MODULE, then FUNCTION FILE LINE as far as they are known, innermost function first. */
bool heap_stacks_add_instruction(struct heap_stacks *stacks, const char *fields)
{
    uint64_t address;
    if (!take_hex(&fields, &address))
        return false;
    const char *module = take_string(stacks, &fields);
    do {
        uint64_t line = 0;
        const char *function = take_string(stacks, &fields), *file = take_string(stacks, &fields);
        if (!take_hex(&fields, &line) && *fields)
            return false;
        struct pmx_frame frame = {.size = sizeof frame,
                                  .flags = *fields ? PMX_FRAME_INLINED : 0,
                                  .function = function ? function : "[unknown]",
                                  .module = module,
                                  .file = file,
                                  .line = (uint32_t)line};
        GROW(stacks->frames, stacks->frame_capacity, stacks->frame_count + 1);
        stacks->frames[stacks->frame_count++] = pmx->add_frame(stacks->result, &frame);
    } while (*fields);
    GROW(stacks->frames_end, stacks->instruction_capacity, stacks->instruction_count + 1);
    stacks->frames_end[stacks->instruction_count++] = stacks->frame_count;
    return true;
}

static bool is_in_cpp_library(const pmx_result *result, uint32_t id)
{
    struct pmx_frame frame = {.size = sizeof frame};
    pmx->get_frame(result, id, &frame);
    const char *module = base_name(frame.module);
    return starts_with(frame.function, "operator new") || starts_with(frame.function, "std::") ||
           strstr(frame.file, "/include/c++/") || starts_with(module, "libstdc++") ||
           starts_with(module, "libc++");
}

/* INSTRUCTION PARENT */
bool heap_stacks_add_trace(struct heap_stacks *stacks, const char *fields)
{
    uint64_t instruction, parent;
    if (!take_hex(&fields, &instruction) || !take_hex(&fields, &parent) ||
        instruction > stacks->instruction_count || parent > stacks->trace_count)
        return false;
    struct trace trace = parent ? stacks->traces[parent - 1] : (struct trace){0};
    size_t first = instruction > 1 ? stacks->frames_end[instruction - 2] : 0;
    for (size_t i = instruction ? stacks->frames_end[instruction - 1] : 0; i-- > first;) {
        trace.stack = pmx->add_stack(stacks->result, trace.stack, stacks->frames[i]);
        if (!trace.charged || !is_in_cpp_library(stacks->result, stacks->frames[i]))
            trace.charged = trace.stack;
    }
    GROW(stacks->traces, stacks->trace_capacity, stacks->trace_count + 1);
    stacks->traces[stacks->trace_count++] = trace;
    return true;
}

/* A line of the program's __lsan_default_suppressions(), which may be anchored by ^ and $. */
bool heap_stacks_add_suppression(struct heap_stacks *stacks, const char *fields)
{
    AUTO_FREE char *copy = xstrdup(fields);
    char *pattern = trim(copy);
    if (!starts_with(pattern, "leak:"))
        return true;
    pattern += strlen("leak:");
    bool from_start = *pattern == '^', to_end = ends_with(pattern, "$");
    if (to_end)
        pattern[strlen(pattern) - 1] = '\0';
    const char *before = from_start ? "" : "*";
    const char *after = to_end ? "" : "*";
    words_printf(&stacks->suppressions, "%s%s%s", before, pattern + from_start, after);
    return true;
}

static bool is_suppressed(const struct heap_stacks *stacks, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(known_keepers); i++)
        if (strstr(name, known_keepers[i]))
            return true;
    for (size_t i = 0; *name && i < stacks->suppressions.count; i++)
        if (!fnmatch(stacks->suppressions.items[i], name, FNM_NOESCAPE))
            return true;
    return false;
}

bool heap_stacks_suppress(const struct heap_stacks *stacks, uint32_t stack)
{
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id; stack && pmx->get_stack(stacks->result, stack, &stack, &id);) {
        pmx->get_frame(stacks->result, id, &frame);
        if (is_suppressed(stacks, frame.function) || is_suppressed(stacks, frame.file) ||
            is_suppressed(stacks, frame.module))
            return true;
    }
    return false;
}
