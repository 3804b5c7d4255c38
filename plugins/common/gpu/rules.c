#include "plugins/common/gpu/rules.h"

#include "plugins/common/gpu/table_writer.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/values.h>

#include <fnmatch.h>
#include <string.h>

#define LONGEST_FUNCTION 64 /* matching takes more than linear time */

/* Worst first. */
enum rule {
    FAILED_CALL,
    LEAKED_OBJECT,
    REDUNDANT_WAIT,
    BLOCKING_WRITE,
    DEPRECATED_CALL,
    RULE_COUNT
};
static const char *const rule_names[RULE_COUNT] = {"failed_call", "leaked_object", "redundant_wait",
                                                   "blocking_write", "deprecated_call"};

enum role {
    MAKES = 1,
    RETAINS = 2,
    RELEASES = 4,
    ENQUEUES = 8,
    WAITS = 16,
    TOUCHES_HOST = 32, /* a command that the host may have to wait for */
    WRITES = 64,
    SHARES_MEMORY = 128,
    READS_TIMES = 256,
    DEPRECATED = 512, /* by OpenCL 1.2, so that every device has the replacement */
};

static const struct {
    const char *pattern;
    enum role role;
} patterns[] = {
    {"cl@(Create*|CloneKernel|LinkProgram|SVMAlloc)", MAKES},
    {"clRetain*", RETAINS},
    {"cl@(Release*|SVMFree)", RELEASES},
    {"clEnqueue*", ENQUEUES},
    {"cl@(Finish|WaitForEvents)", WAITS},
    {"clEnqueue@(Read|Write|Map|Unmap|Release|SVM|Native)*", TOUCHES_HOST},
    {"clEnqueueWrite*", WRITES},
    {"clSVMAlloc", SHARES_MEMORY},
    {"clGetEventProfilingInfo", READS_TIMES},
    {"cl@(Create@(Image|FromGLTexture)[23]D|Enqueue@(Marker|Barrier|WaitForEvents)|UnloadCompiler|"
     "GetExtensionFunctionAddress|SetCommandQueueProperty)",
     DEPRECATED},
};

struct function {
    uint32_t name; /* the key */
    uint32_t roles;
};

struct step {
    uint64_t time; /* at which it took effect */
    uint64_t start, object, made, bytes;
    uint32_t order, name, tid;
    uint16_t roles;
    bool blocking, polls, out_of_order;
};

struct object {
    uint64_t handle; /* the key */
    const struct step *maker;
    uint64_t references;
    bool host_waits; /* a queue: it holds a command that touches the host's memory */
};

struct thread {
    uint32_t tid;               /* the key */
    const struct step *command; /* its last */
    const struct step *wait;    /* for that command, with no reason that the trace shows */
    bool waited;
};

struct finding {
    uint32_t rule, name, detail; /* the key */
    uint32_t tid;
    uint64_t count, bytes, first;
};

struct rules {
    bool skipped[RULE_COUNT];
    struct strings texts;
    struct records functions, findings;
    struct words notes;

    /* Of the current process. */
    struct step *steps;
    size_t step_count, step_capacity;
    struct records objects, threads;
    bool shares_memory;
};

struct rules *rules_new(void)
{
    struct rules *rules = xcalloc(1, sizeof *rules);
    rules->functions = RECORDS(struct function, sizeof(uint32_t));
    rules->findings = RECORDS(struct finding, offsetof(struct finding, tid));
    return rules;
}

void rules_free_indirect(struct rules **rules)
{
    strings_free(&(*rules)->texts);
    records_free(&(*rules)->functions);
    records_free(&(*rules)->findings);
    words_free(&(*rules)->notes);
    free((*rules)->steps);
    free(*rules);
}

void rules_skip(struct rules *rules, const char *rule)
{
    for (size_t i = 0; i < RULE_COUNT; i++)
        rules->skipped[i] |= same(rule, rule_names[i]);
}

void rules_skip_listed(struct rules *rules, const pmx_value *settings)
{
    PMX_EACH (rule, pmx_get(settings, "skip_rules"))
        rules_skip(rules, pmx->value_text(rule));
}

static struct function find_function(struct rules *rules, const char *name)
{
    uint32_t key = strings_intern(&rules->texts, name), known = rules->functions.count;
    uint32_t id = records_intern(&rules->functions, &key);
    struct function *function = records_at(&rules->functions, id);
    for (size_t i = 0; id > known && strlen(name) <= LONGEST_FUNCTION && i < COUNT_OF(patterns);
         i++)
        if (fnmatch(patterns[i].pattern, name, FNM_EXTMATCH) == 0)
            function->roles |= patterns[i].role;
    return *function;
}

static void skip_for_gap(struct rules *rules, enum rule rule, const char *gap, const char *what)
{
    if (!rules->skipped[rule])
        words_printf(&rules->notes, "the rule %s is off, as the %s leaves out %s", rule_names[rule],
                     gap, what);
    rules->skipped[rule] = true;
}

/* Only a gap that could make a rule accuse the program wrongly switches it off. */
void rules_filtered(struct rules *rules, const char *function)
{
    uint32_t roles = find_function(rules, function).roles;
    if (roles & RELEASES || same(function, "clEnqueueSVMFree"))
        skip_for_gap(rules, LEAKED_OBJECT, "filter", function);
    if (roles & (ENQUEUES | SHARES_MEMORY | READS_TIMES) ||
        starts_with(function, "clCreateCommandQueue"))
        skip_for_gap(rules, REDUNDANT_WAIT, "filter", function);
}

void rules_unseen_commands(struct rules *rules)
{
    skip_for_gap(rules, REDUNDANT_WAIT, "trace", "extension functions");
}

static void find(struct rules *rules, enum rule rule, const struct step *step, uint32_t detail,
                 uint64_t count)
{
    if (rules->skipped[rule])
        return;
    struct finding key = {.rule = rule, .name = step->name, .detail = detail};
    struct finding *finding = records_at(&rules->findings, records_intern(&rules->findings, &key));
    if (!finding->count || step->start < finding->first) {
        finding->first = step->start;
        finding->tid = step->tid;
    }
    finding->count += count;
    finding->bytes += step->bytes;
}

void rules_add_call(struct rules *rules, const struct api_call *call)
{
    struct function function = find_function(rules, call->name);
    /* Another thread may get a handle's address as soon as its release has begun. */
    struct step step = {.time = function.roles & RELEASES ? call->start : call->end,
                        .start = call->start,
                        .object = call->object,
                        .made = call->made,
                        .bytes = call->bytes,
                        .order = (uint32_t)rules->step_count,
                        .name = function.name,
                        .tid = call->tid,
                        .roles = function.roles,
                        .blocking = call->blocking,
                        .polls = call->polls,
                        .out_of_order = call->out_of_order};
    uint64_t count = call->count ? call->count : 1;
    if (function.roles & DEPRECATED)
        find(rules, DEPRECATED_CALL, &step, 0, count);
    if (call->failure)
        find(rules, FAILED_CALL, &step, strings_intern(&rules->texts, call->failure), count);
    if (call->failure || (!function.roles && !call->polls))
        return;
    rules->shares_memory |= (function.roles & SHARES_MEMORY) != 0;
    GROW(rules->steps, rules->step_capacity, rules->step_count + 1);
    rules->steps[rules->step_count++] = step;
}

static struct object *object_of(struct rules *rules, uint64_t handle)
{
    return records_at(&rules->objects, records_intern(&rules->objects, &handle));
}

/* Objects that the trace did not see being made have no maker, and are never reported. */
static void count_references(struct rules *rules, const struct step *step)
{
    if (step->made)
        *object_of(rules, step->made) =
            (struct object){.handle = step->made, .maker = step, .references = 1};
    if (step->roles & RETAINS)
        object_of(rules, step->object)->references++;
    if (step->roles & RELEASES) {
        struct object *object = object_of(rules, step->object);
        object->references -= object->references > 0;
    }
}

static void watch_command(struct rules *rules, struct thread *thread, const struct step *step)
{
    struct object *queue = object_of(rules, step->object);
    bool in_order = queue->maker && !queue->maker->out_of_order;
    if (in_order && thread->wait && thread->command->object == step->object)
        find(rules, REDUNDANT_WAIT, thread->wait, 0, 1);
    if (in_order && step->blocking && step->roles & WRITES)
        find(rules, BLOCKING_WRITE, step, 0, 1);
    queue->host_waits = !step->blocking && (queue->host_waits || step->roles & TOUCHES_HOST);
    *thread = (struct thread){.tid = thread->tid, .command = step, .waited = step->blocking};
}

/* A wait between two commands of one in-order queue orders nothing, unless the host needs a result:
 * memory that a command reads or writes, shared virtual memory, or an event's times. */
static void watch_waits(struct rules *rules, const struct step *step)
{
    struct thread *thread =
        records_at(&rules->threads, records_intern(&rules->threads, &step->tid));
    const struct step *command = thread->command;
    if (step->roles & ENQUEUES) {
        watch_command(rules, thread, step);
    } else if (step->roles & READS_TIMES) {
        thread->wait = NULL;
    } else if ((step->roles & WAITS || step->polls) && command && !thread->waited && step->object &&
               (step->object == command->object || step->object == command->made)) {
        struct object *queue = object_of(rules, command->object);
        thread->wait = queue->host_waits || rules->shares_memory ? NULL : step;
        thread->waited = true;
        queue->host_waits = false;
    }
}

static int in_time_order(const void *a, const void *b)
{
    const struct step *x = a, *y = b;
    return x->time != y->time ? (x->time > y->time) - (x->time < y->time)
                              : (x->order > y->order) - (x->order < y->order);
}

static void find_leaks(struct rules *rules, const char *unfinished)
{
    for (uint32_t id = 1; id <= rules->objects.count && !rules->skipped[LEAKED_OBJECT]; id++) {
        const struct object *object = records_at(&rules->objects, id);
        if (!object->maker || !object->references)
            continue;
        if (unfinished) {
            words_printf(&rules->notes,
                         "objects that were still held do not count as leaks where %s", unfinished);
            return;
        }
        find(rules, LEAKED_OBJECT, object->maker, 0, 1);
    }
}

void rules_end_process(struct rules *rules, const char *unfinished)
{
    rules->objects = RECORDS(struct object, sizeof(uint64_t));
    rules->threads = RECORDS(struct thread, sizeof(uint32_t));
    if (rules->step_count)
        qsort(rules->steps, rules->step_count, sizeof *rules->steps, in_time_order);
    for (size_t i = 0; i < rules->step_count; i++) {
        count_references(rules, &rules->steps[i]);
        watch_waits(rules, &rules->steps[i]);
    }
    find_leaks(rules, unfinished);
    records_free(&rules->objects);
    records_free(&rules->threads);
    rules->step_count = 0;
    rules->shares_memory = false;
}

static char *describe(const struct rules *rules, const struct finding *finding)
{
    const char *name = strings_at(&rules->texts, finding->name);
    const char *noun = starts_with(name, "clEnqueue") ? "an event" : "an object";
    switch (finding->rule) {
    case FAILED_CALL:
        return xasprintf("%s failed with %s", name, strings_at(&rules->texts, finding->detail));
    case LEAKED_OBJECT:
        if (finding->bytes)
            return xasprintf("memory from %s is never released: %llu bytes in all", name,
                             (unsigned long long)finding->bytes);
        return xasprintf("%s from %s is never released", noun, name);
    case REDUNDANT_WAIT:
        return xasprintf("%s waits between two commands that their queue already runs in order",
                         name);
    case BLOCKING_WRITE:
        return xasprintf("%s blocks; pass CL_FALSE if the data stays as it is until a later wait",
                         name);
    default:
        return xasprintf("%s is deprecated in OpenCL 1.2", name);
    }
}

static int worst_first(const void *a, const void *b)
{
    const struct finding *x = a, *y = b;
    if (x->rule != y->rule)
        return (x->rule > y->rule) - (x->rule < y->rule);
    return x->count != y->count ? (x->count < y->count) - (x->count > y->count)
                                : (x->first > y->first) - (x->first < y->first);
}

void rules_write(struct rules *rules, pmx_result *result, uint64_t origin)
{
    pmx_value *info = pmx->result_info(result);
    for (size_t i = 0; i < rules->notes.count; i++)
        add_line(info, "notes", "%s", rules->notes.items[i]);
    if (!rules->findings.count)
        return;
    qsort(rules->findings.items, rules->findings.count, sizeof(struct finding), worst_first);
    struct table_writer writer = {.result = result, .name = "findings"};
    uint64_t counts[RULE_COUNT] = {0};
    for (uint32_t id = 1; id <= rules->findings.count; id++) {
        const struct finding *finding = records_at(&rules->findings, id);
        AUTO_FREE char *message = describe(rules, finding);
        write_text_cell(&writer, "rule", rule_names[finding->rule]);
        write_text_cell(&writer, "message", message);
        write_number_cell(&writer, "count", "count", (double)finding->count);
        write_number_cell(&writer, "first", "seconds",
                          (double)(int64_t)(finding->first - origin) / 1e9);
        AUTO_FREE char *thread = xasprintf("%u", finding->tid);
        write_text_cell(&writer, "thread", thread);
        end_table_row(&writer);
        counts[finding->rule] += finding->count;
    }
    AUTO_BUF struct buf list = {0};
    for (size_t i = 0; i < RULE_COUNT; i++)
        if (counts[i])
            buf_printf(&list, "%s%llu %s", list.length ? ", " : "", (unsigned long long)counts[i],
                       rule_names[i]);
    add_line(info, "notes", "the summary has findings: %s", buf_text(&list));
}
