#include "plugins/callgrind/profile.h"

#include "plugins/callgrind/binaries.h"
#include "plugins/callgrind/forks.h"
#include "plugins/callgrind/metrics.h"
#include <profmux/sdk/file.h>

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#define UNKNOWN "???"
#define UNNAMED_SHARE 0.1
#define UNDECODED_SHARE 0.01 /* of the instructions; the dynamic linker's stubs stay below it */

/* Names are ids in the profile's `names`. */
struct function {
    uint32_t name, module;
};

struct edge {
    struct edge_key {
        struct function caller, callee;
    } key;
    double calls;
    double values[]; /* one for each counted metric */
};

/* A function as one part names it. Callgrind writes "f'2" for an f that another f has called. */
struct spelling {
    struct spelling_key {
        uint32_t function, object;
    } key;
    struct function function;
    const char *build_id;
    bool is_nested;
    uint32_t stack;     /* of its first cost line */
    double inclusive[]; /* one for each counted metric */
};

struct profile {
    pmx_result *result;
    const struct words *chosen;
    struct binaries *binaries;
    struct forks *forks;
    struct metrics metrics;
    struct strings names;
    struct records edges;
    bool other_events;
    double instructions, unnamed, undecoded; /* all; outside any file; that cannot be read */

    /* Of the part that is being added. */
    const struct part *part;
    struct records spellings;
    uint32_t labels;
};

struct profile *profile_new(pmx_result *result, const struct words *chosen)
{
    struct profile *profile = xmalloc(sizeof *profile);
    *profile = (struct profile){.result = result,
                                .chosen = chosen,
                                .binaries = chosen ? binaries_new() : NULL,
                                .forks = forks_new(pmx->result_info(result))};
    return profile;
}

void profile_free_indirect(struct profile **profile)
{
    binaries_free((*profile)->binaries);
    forks_free((*profile)->forks);
    words_free(&(*profile)->metrics.events);
    strings_free(&(*profile)->names);
    records_free(&(*profile)->edges);
    free(*profile);
}

/* ---- Names ---------------------------------------------------------------------------------- */

static const char *known_name(const struct part *part, uint32_t id)
{
    return same(part_name(part, id), UNKNOWN) ? "" : part_name(part, id);
}

/* Cuts off a level of recursion, and tells whether there was one. */
static bool cut_recursion_level(char *name)
{
    char *mark = strrchr(name, '\'');
    if (!mark || !mark[1] || mark[1 + strspn(mark + 1, "0123456789")])
        return false;
    *mark = '\0';
    return true;
}

/* Code without a symbol is named by its address; outside a file, that differs from run to run. */
static uint32_t add_function_name(struct profile *profile, char *name, const char *module)
{
    bool is_address = starts_with(name, "0x") && isxdigit((unsigned char)name[2]);
    if (!*name || same(name, UNKNOWN) || (is_address && !*module))
        return strings_intern(&profile->names, "[unknown]");
    if (is_address) {
        AUTO_FREE char *made_up = xasprintf("[sub_%llx]", strtoull(name, NULL, 16));
        return strings_intern(&profile->names, made_up);
    }
    char *version = strchr(name, '@'); /* as in memcpy@@GLIBC_2.14 */
    if (version && version > name && strstr(module, ".so"))
        *version = '\0';
    return strings_intern(&profile->names, name);
}

/* It lasts until the next call. */
static struct spelling *spelling_at(struct profile *profile, const struct position *position)
{
    struct spelling_key key = {position->function, position->object};
    struct spelling *spelling =
        records_at(&profile->spellings, records_intern(&profile->spellings, &key));
    if (spelling->function.name)
        return spelling;
    AUTO_FREE char *name = xstrdup(part_name(profile->part, position->function));
    const char *module = known_name(profile->part, position->object);
    spelling->is_nested = cut_recursion_level(name);
    spelling->function.name = add_function_name(profile, name, module);
    spelling->function.module = strings_intern(&profile->names, module);
    spelling->build_id = profile->binaries ? binaries_build_id(profile->binaries, module) : NULL;
    return spelling;
}

static uint32_t add_stack(struct profile *profile, const struct spelling *spelling,
                          const struct position *position)
{
    struct pmx_frame frame = {.size = sizeof frame,
                              .function = strings_at(&profile->names, spelling->function.name),
                              .module = strings_at(&profile->names, spelling->function.module),
                              .file = known_name(profile->part, position->file),
                              .line = position->line,
                              .address = spelling->function.module ? position->address : 0,
                              .build_id = spelling->build_id};
    return pmx->add_stack(profile->result, 0, pmx->add_frame(profile->result, &frame));
}

/* valgrind quotes nothing, so only the file system tells where a path with spaces ends. Yours to
 * free. */
static char *program_of(const char *command)
{
    char *first_word = xstrndup(command, strcspn(command, " "));
    if (!strchr(first_word, '/'))
        return first_word;
    for (size_t length = strlen(first_word); length < PATH_MAX; length++) {
        length += strcspn(command + length, " ");
        AUTO_FREE char *path = xstrndup(command, length);
        if (is_file(path)) {
            free(first_word);
            return xstrdup(path);
        }
        if (!command[length])
            break;
    }
    return first_word;
}

/* valgrind numbers threads itself, and hands the number of one that has ended to the next. */
static uint32_t add_labels(pmx_result *result, const struct part *part)
{
    const char *command = part_name(part, part->command);
    AUTO_FREE char *program = program_of(command);
    AUTO_FREE char *thread = xasprintf("thread %" PRIu32 " of %" PRIu32, part->thread, part->pid);
    struct pmx_labels labels = {.size = sizeof labels,
                                .pid = part->pid,
                                .process = base_name(program),
                                .thread = part->thread ? thread : NULL,
                                .command = command};
    return pmx->add_labels(result, &labels);
}

/* ---- Costs ---------------------------------------------------------------------------------- */

static void add_value(struct profile *profile, uint32_t stack, uint32_t metric, double value)
{
    struct pmx_sample sample = {.size = sizeof sample,
                                .stack = stack,
                                .labels = profile->labels,
                                .metric = metric,
                                .value = value};
    if (metric && value != 0)
        pmx->add_sample(profile->result, &sample);
}

static void add_decoded(struct profile *profile, const struct position *at, uint32_t stack,
                        double executions)
{
    const struct metrics *metrics = &profile->metrics;
    struct work work = {0};
    if (!binaries_decode(profile->binaries, known_name(profile->part, at->object), at->address,
                         &work))
        profile->undecoded += executions;
    add_value(profile, stack, metrics->flops, executions * work.flops);
    add_value(profile, stack, metrics->single_flops, work.single ? executions * work.flops : 0);
    add_value(profile, stack, metrics->memory_bytes, executions * work.bytes);
}

static void add_own_cost(struct profile *profile, const struct entry *entry, const double *values)
{
    const struct metrics *metrics = &profile->metrics;
    struct spelling *spelling = spelling_at(profile, &entry->at);
    uint32_t stack = add_stack(profile, spelling, &entry->at);
    if (!spelling->stack)
        spelling->stack = stack;
    for (size_t i = 0; i < metrics->count; i++) {
        add_value(profile, stack, metrics->counted[i].id, values[i]);
        spelling->inclusive[i] += values[i];
    }
    profile->instructions += values[0];
    profile->unnamed += spelling->function.module ? 0 : values[0];
    if (metrics->flops || metrics->single_flops || metrics->memory_bytes)
        add_decoded(profile, &entry->at, stack, values[0]);
}

/* A call between two nested functions may lie inside another such call, which has its cost. */
static void add_call(struct profile *profile, const struct entry *entry, const double *values)
{
    const struct spelling callee = *spelling_at(profile, &entry->target);
    add_value(profile, add_stack(profile, &callee, &entry->target), profile->metrics.calls,
              entry->calls);
    struct spelling *caller = spelling_at(profile, &entry->at);
    if (!caller->stack)
        caller->stack = add_stack(profile, caller, &entry->at);
    struct edge_key key = {caller->function, callee.function};
    struct edge *edge = records_at(&profile->edges, records_intern(&profile->edges, &key));
    edge->calls += entry->calls;
    bool calls_itself = !memcmp(&caller->key, &callee.key, sizeof callee.key);
    if (calls_itself || (caller->is_nested && callee.is_nested))
        return;
    for (size_t i = 0; i < profile->metrics.count; i++) {
        caller->inclusive[i] += values[i];
        edge->values[i] += values[i];
    }
}

/* What a nested function cost is within the cost of its outermost call. */
static void add_inclusive_costs(struct profile *profile)
{
    for (uint32_t id = 1; id <= profile->spellings.count; id++) {
        const struct spelling *spelling = records_at(&profile->spellings, id);
        for (size_t i = 0; i < profile->metrics.count && !spelling->is_nested; i++)
            add_value(profile, spelling->stack, profile->metrics.counted[i].inclusive_id,
                      spelling->inclusive[i]);
    }
}

static struct records records_with_values(size_t size, size_t key_size, size_t values)
{
    return (struct records){.item_size = size + values * sizeof(double), .key_size = key_size};
}

static void begin_profile(struct profile *profile, const struct part *part)
{
    pmx_value *facts = pmx->result_info(profile->result);
    const char *creator = part_name(part, part->creator);
    metrics_add(&profile->metrics, profile->result, part, profile->chosen);
    profile->edges =
        records_with_values(sizeof(struct edge), sizeof(struct edge_key), profile->metrics.count);
    if (*creator)
        pmx_put_text(pmx_map(facts, "platform_info"), "creator", creator);
    if (!profile->chosen && part->command)
        pmx_put_text(facts, "target", part_name(part, part->command));
    if (profile->metrics.calls && !starts_with(creator, "callgrind-"))
        add_line(facts, "notes",
                 "If functions call each other in a circle, their inclusive values are too high.");
}

static void add_part(void *data, const struct part *part)
{
    struct profile *profile = data;
    if (!profile->metrics.events.count)
        begin_profile(profile, part);
    profile->other_events |= !metrics_fit(&profile->metrics, part);
    if (profile->other_events || !forks_admit(profile->forks, part))
        return;
    profile->part = part;
    profile->labels = add_labels(profile->result, part);
    profile->spellings = records_with_values(sizeof(struct spelling), sizeof(struct spelling_key),
                                             profile->metrics.count);
    for (size_t i = 0; i < part->count; i++) {
        double values[MAX_METRICS] = {0};
        metrics_values(&profile->metrics, part_costs(part, i), values);
        if (part->entries[i].is_call)
            add_call(profile, &part->entries[i], values);
        else
            add_own_cost(profile, &part->entries[i], values);
    }
    add_inclusive_costs(profile);
    records_free(&profile->spellings);
}

int profile_add_file(struct profile *profile, const char *path)
{
    int status = read_parts(path, add_part, profile);
    if (!status && profile->other_events)
        return pmx->fail(PMX_BAD_INPUT, "Import the files of one run at a time.",
                         "%s has other events than what came before it", path);
    return status;
}

bool profile_saw_exit(struct profile *profile, uint32_t pid)
{
    return forks_saw_exit(profile->forks, pid);
}

/* ---- The end -------------------------------------------------------------------------------- */

static int costlier_first(const void *first, const void *second, void *edges)
{
    const struct edge *a = records_at(edges, *(const uint32_t *)first);
    const struct edge *b = records_at(edges, *(const uint32_t *)second);
    return (a->values[0] < b->values[0]) - (a->values[0] > b->values[0]);
}

static void add_calls_table(struct profile *profile)
{
    static const char *const name_columns[] = {"caller", "caller_module", "callee",
                                               "callee_module"};
    pmx_table *table = pmx->add_table(profile->result, "calls");
    AUTO_FREE uint32_t *ids = xcalloc(profile->edges.count, sizeof *ids);
    for (uint32_t row = 0; row < profile->edges.count; row++)
        ids[row] = row + 1;
    if (profile->metrics.count)
        qsort_r(ids, profile->edges.count, sizeof *ids, costlier_first, &profile->edges);
    for (uint32_t row = 0; row < profile->edges.count; row++) {
        const struct edge *edge = records_at(&profile->edges, ids[row]);
        const struct function *caller = &edge->key.caller, *callee = &edge->key.callee;
        const uint32_t names[] = {caller->name, caller->module, callee->name, callee->module};
        for (size_t i = 0; i < COUNT_OF(names); i++)
            pmx->set_cell(table, row, pmx->add_column(table, name_columns[i], PMX_STRING, NULL), 0,
                          strings_at(&profile->names, names[i]));
        pmx->set_cell(table, row, pmx->add_column(table, "calls", PMX_NUMBER, NULL), edge->calls,
                      NULL);
        for (size_t i = 0; i < profile->metrics.count; i++) {
            const char *metric = profile->metrics.counted[i].name;
            pmx->set_cell(table, row, pmx->add_column(table, metric, PMX_NUMBER, NULL),
                          edge->values[i], NULL);
        }
    }
}

void profile_finish(struct profile *profile)
{
    pmx_value *facts = pmx->result_info(profile->result);
    if (profile->edges.count)
        add_calls_table(profile);
    if (profile->binaries)
        binaries_keep_code(profile->binaries, profile->result);
    if (list_has(pmx_get(facts, "exact_metrics"), "instructions")) {
        pmx_put_flag(facts, "distorts_time", true);
        add_line(
            facts, "notes",
            "These are valgrind's counts, not times. They leave out the kernel and all waiting.");
    }
    if (profile->chosen && profile->unnamed > UNNAMED_SHARE * profile->instructions)
        add_line(facts, "warnings",
                 "valgrind has no name for %.0f%% of the instructions. They were made at run time, "
                 "or lie in a file whose layout it cannot read: link that with GNU ld.",
                 100 * profile->unnamed / profile->instructions);
    if (profile->undecoded > UNDECODED_SHARE * profile->instructions)
        add_line(facts, "warnings",
                 "flops and memory_bytes leave out %.0f%% of the instructions, whose code could "
                 "not be read: it was made at run time, or its file is gone.",
                 100 * profile->undecoded / profile->instructions);
}
