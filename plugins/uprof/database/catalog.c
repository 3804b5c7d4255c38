#include "plugins/uprof/database/catalog.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

#define MAX_ENTRIES 20000000 /* of one kind */
#define TRUNCATED "[truncated]"

struct module_id {
    int64_t id; /* the key */
    uint32_t module;
};

/* An instruction, which becomes a frame. */
struct place {
    int64_t offset;
    uint32_t function;
    uint32_t is_return; /* the offset follows a call; this ends the key */
    uint32_t frame;
};

/* A node of the tree of callers, which becomes a stack. The place 0 is TRUNCATED. */
struct call {
    uint32_t caller, place; /* the key */
    uint32_t stack;
    bool under_stub;
};

struct callstack {
    int64_t pid, id; /* the key */
    uint32_t call;   /* the innermost */
};

struct process {
    int64_t pid; /* the key */
    uint32_t name, rank;
};

struct thread {
    int64_t pid, tid; /* the key */
    uint32_t name, labels;
};

void catalog_begin(struct catalog *catalog, const pmx_value *session, const pmx_value *stub)
{
    *catalog = (struct catalog){
        .session = session,
        .stub_module = pmx_text(stub, "module", NULL),
        .modules = RECORDS(struct module, sizeof(uint32_t)),
        .functions = RECORDS(struct function, offsetof(struct function, namesakes)),
        .symbols = RECORDS(struct symbol, sizeof(int64_t)),
        .module_ids = RECORDS(struct module_id, sizeof(int64_t)),
        .places = RECORDS(struct place, offsetof(struct place, frame)),
        .calls = RECORDS(struct call, offsetof(struct call, stack)),
        .callstacks = RECORDS(struct callstack, offsetof(struct callstack, call)),
        .processes = RECORDS(struct process, sizeof(int64_t)),
        .threads = RECORDS(struct thread, offsetof(struct thread, name)),
    };
}

void catalog_free(struct catalog *catalog)
{
    struct records *all[] = {&catalog->modules,    &catalog->functions, &catalog->symbols,
                             &catalog->module_ids, &catalog->places,    &catalog->calls,
                             &catalog->callstacks, &catalog->processes, &catalog->threads};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        records_free(all[i]);
    strings_free(&catalog->texts);
}

static void *entry_for(struct records *records, const void *key)
{
    return records_at(records, records_intern(records, key));
}

struct module *module_at(const struct catalog *catalog, uint32_t id)
{
    return records_at(&catalog->modules, id);
}

struct function *function_at(const struct catalog *catalog, uint32_t id)
{
    return records_at(&catalog->functions, id);
}

/* A module that the database does not list has no path. */
static uint32_t find_module(struct catalog *catalog, int64_t id)
{
    struct module_id *known = entry_for(&catalog->module_ids, &id);
    if (!known->module)
        known->module = records_intern(&catalog->modules, &(uint32_t){0});
    return known->module;
}

/* uProf's id is the module's id times 2^32, plus the function's offset. */
uint32_t find_function(struct catalog *catalog, int64_t function_id)
{
    uint32_t symbol = records_find(&catalog->symbols, &function_id);
    if (symbol)
        return ((struct symbol *)records_at(&catalog->symbols, symbol))->function;
    struct function unnamed = {.module = find_module(catalog, function_id >> 32),
                               .offset = (uint32_t)function_id};
    return records_intern(&catalog->functions, &unnamed);
}

bool is_stub_function(const struct catalog *catalog, uint32_t function)
{
    const struct module *module = module_at(catalog, function_at(catalog, function)->module);
    return catalog->stub_module &&
           same(strings_at(&catalog->texts, module->path), catalog->stub_module);
}

/* ---- Reading -------------------------------------------------------------------------------- */

static uint32_t text_cell(struct catalog *catalog, const struct database *database, int column)
{
    return strings_intern(&catalog->texts, database_text(database, column));
}

static bool next_entry(struct database *database, const struct records *entries)
{
    if (entries->count > MAX_ENTRIES)
        database_fail(database, "it has over %d functions, frames or threads", MAX_ENTRIES);
    return database_next(database);
}

static void read_modules(struct catalog *catalog, struct database *database)
{
    database_select(database, database_has(database, "Module", "size")
                                  ? "SELECT id, path, size FROM Module"
                                  : "SELECT id, path, 0 FROM Module");
    while (next_entry(database, &catalog->module_ids)) {
        int64_t id = database_integer(database, 0);
        uint32_t path = text_cell(catalog, database, 1);
        uint32_t module = records_intern(&catalog->modules, &path);
        module_at(catalog, module)->size = (uint64_t)database_integer(database, 2);
        ((struct module_id *)entry_for(&catalog->module_ids, &id))->module = module;
    }
}

static void read_functions(struct catalog *catalog, struct database *database)
{
    database_select(database, "SELECT id, moduleId, name, startOffset, size FROM Function");
    while (next_entry(database, &catalog->symbols)) {
        struct function function = {.module = find_module(catalog, database_integer(database, 1)),
                                    .name = text_cell(catalog, database, 2)};
        if (!function.name)
            continue;
        struct symbol symbol = {.id = database_integer(database, 0),
                                .function = records_intern(&catalog->functions, &function),
                                .offset = (uint64_t)database_integer(database, 3),
                                .size = (uint64_t)database_integer(database, 4)};
        function_at(catalog, symbol.function)->namesakes++;
        *(struct symbol *)entry_for(&catalog->symbols, &symbol.id) = symbol;
    }
}

static void read_tasks(struct catalog *catalog, struct database *database, const char *thread_table)
{
    database_select(database, "SELECT id, name, mpiRank FROM Process");
    while (next_entry(database, &catalog->processes)) {
        int64_t pid = database_integer(database, 0), rank = database_integer(database, 2);
        struct process *process = entry_for(&catalog->processes, &pid);
        process->name = text_cell(catalog, database, 1);
        process->rank = rank > 0 && rank < INT32_MAX ? (uint32_t)rank : 0;
    }
    AUTO_FREE char *sql = xasprintf("SELECT processId, threadId, threadName FROM %s", thread_table);
    for (database_select(database, sql); next_entry(database, &catalog->threads);) {
        struct thread key = {.pid = database_integer(database, 0),
                             .tid = database_integer(database, 1)};
        ((struct thread *)entry_for(&catalog->threads, &key))->name =
            text_cell(catalog, database, 2);
    }
}

void catalog_read(struct catalog *catalog, struct database *database, const char *thread_table)
{
    read_modules(catalog, database);
    read_functions(catalog, database);
    read_tasks(catalog, database, thread_table);
}

static struct call *call_at(const struct catalog *catalog, uint32_t id)
{
    return records_at(&catalog->calls, id);
}

static uint32_t add_call(struct catalog *catalog, uint32_t caller, const struct place *place)
{
    struct call key = {.caller = caller, .place = records_intern(&catalog->places, place)};
    uint32_t id = records_intern(&catalog->calls, &key);
    call_at(catalog, id)->under_stub = is_stub_function(catalog, place->function) ||
                                       (caller && call_at(catalog, caller)->under_stub);
    return id;
}

static uint32_t truncated_root(struct catalog *catalog)
{
    return records_intern(&catalog->calls, &(struct call){0});
}

void catalog_read_stacks(struct catalog *catalog, struct database *database, const char *table)
{
    const pmx_value *settings = pmx_get(pmx_get(catalog->session, "collection"), "callstack");
    double deepest = pmx_number(settings, "unwindDepth", 0);
    catalog->stacks_have_pids = database_has(database, table, "processId");
    AUTO_FREE char *sql =
        xasprintf("SELECT DISTINCT %s, callstackId, depth, functionId, \"offset\" "
                  "FROM %s ORDER BY 1, 2, 3 DESC",
                  catalog->stacks_have_pids ? "processId" : "0", table);
    int64_t last_depth = 0;
    for (database_select(database, sql); next_entry(database, &catalog->calls);) {
        struct callstack key = {.pid = database_integer(database, 0),
                                .id = database_integer(database, 1)};
        int64_t depth = database_integer(database, 2);
        struct place place = {.function = find_function(catalog, database_integer(database, 3)),
                              .offset = database_integer(database, 4),
                              .is_return = true};
        struct callstack *callstack = entry_for(&catalog->callstacks, &key);
        if (callstack->call && depth == last_depth)
            database_fail(database, "the stack %" PRId64 " has two frames at one depth", key.id);
        if (!callstack->call && deepest > 0 && (double)depth >= deepest)
            callstack->call = truncated_root(catalog);
        callstack->call = add_call(catalog, callstack->call, &place);
        catalog->has_stacks = true;
        last_depth = depth;
    }
}

/* ---- Adding to a result --------------------------------------------------------------------- */

static uint32_t find_call(struct catalog *catalog, const struct event_site *site)
{
    if (!site->callstack_id || !catalog->has_stacks)
        return 0;
    struct callstack key = {.pid = catalog->stacks_have_pids ? site->pid : 0,
                            .id = site->callstack_id};
    uint32_t found = records_find(&catalog->callstacks, &key);
    return found ? ((struct callstack *)records_at(&catalog->callstacks, found))->call
                 : truncated_root(catalog);
}

bool is_called_by_stub(struct catalog *catalog, const struct event_site *site)
{
    uint32_t call = find_call(catalog, site);
    return call && call_at(catalog, call)->under_stub;
}

/* uProf's reports have MODULE!ADDRESS. Without the module's base there is only the offset. */
static char *name_without_symbol(const struct module *module, const char *path, uint64_t offset)
{
    if (!*path)
        return xstrdup("[unknown]");
    return xasprintf("%s%c0x%" PRIx64, base_name(path), module->base_known ? '!' : '+',
                     module->base + offset);
}

static uint32_t frame_of(struct catalog *catalog, pmx_result *result, uint32_t place_id)
{
    struct pmx_frame frame = {.size = sizeof frame, .function = TRUNCATED};
    if (!place_id)
        return pmx->add_frame(result, &frame);
    struct place *place = records_at(&catalog->places, place_id);
    if (place->frame)
        return place->frame;
    const struct function *function = function_at(catalog, place->function);
    const struct module *module = module_at(catalog, function->module);
    frame.module = strings_at(&catalog->texts, module->path);
    AUTO_FREE char *made_up =
        function->name ? NULL : name_without_symbol(module, frame.module, function->offset);
    frame.function = made_up ? made_up : strings_at(&catalog->texts, function->name);
    if (module->binary && place->offset >= (int64_t)place->is_return) {
        frame.address = module->base + (uint64_t)place->offset - place->is_return;
        frame.build_id = symbol_file_build_id(module->binary);
        struct source_place source = symbol_file_place(module->binary, frame.address, true);
        frame.file = source.file;
        frame.line = source.line;
    }
    return place->frame = pmx->add_frame(result, &frame);
}

/* Goes out to the first caller that has its stack, and back in. */
static uint32_t stack_of(struct catalog *catalog, pmx_result *result, uint32_t call)
{
    AUTO_FREE uint32_t *waiting = NULL;
    size_t count = 0, capacity = 0;
    for (; call && !call_at(catalog, call)->stack; call = call_at(catalog, call)->caller) {
        GROW(waiting, capacity, count + 1);
        waiting[count++] = call;
    }
    uint32_t stack = call ? call_at(catalog, call)->stack : 0;
    while (count--) {
        struct call *inner = call_at(catalog, waiting[count]);
        stack = pmx->add_stack(result, stack, frame_of(catalog, result, inner->place));
        inner->stack = stack;
    }
    return stack;
}

uint32_t catalog_stack(struct catalog *catalog, pmx_result *result, const struct event_site *site)
{
    uint32_t callers = stack_of(catalog, result, find_call(catalog, site));
    struct place place = {.function = site->function, .offset = site->offset};
    uint32_t frame = frame_of(catalog, result, records_intern(&catalog->places, &place));
    return pmx->add_stack(result, callers, frame);
}

/* The command line of the launched program, for a process of its name; else NULL. */
static char *command_of(const struct catalog *catalog, const char *process)
{
    const pmx_value *target = pmx_get(pmx_get(catalog->session, "collection"), "target");
    const char *program = pmx_text(target, "launchApp", "");
    if (catalog->stub_module || !*process || !starts_with(base_name(program), process))
        return NULL;
    AUTO_FREE char *command = xasprintf("%s %s", program, pmx_text(target, "appArgs", ""));
    return xstrdup(trim(command));
}

uint32_t catalog_labels(struct catalog *catalog, pmx_result *result, const struct event_site *site,
                        const char *wait)
{
    struct thread *thread =
        entry_for(&catalog->threads, &(struct thread){.pid = site->pid, .tid = site->tid});
    if (thread->labels && !wait)
        return thread->labels;
    const struct process *process = entry_for(&catalog->processes, &site->pid);
    AUTO_FREE char *command = command_of(catalog, strings_at(&catalog->texts, process->name));
    struct pmx_labels labels = {
        .size = sizeof labels,
        .pid = (uint32_t)site->pid,
        .tid = (uint32_t)site->tid,
        .rank = process->rank,
        .process = strings_at(&catalog->texts, process->name),
        .thread = strings_at(&catalog->texts, thread->name ? thread->name : process->name),
        .command = command,
        .wait = wait,
    };
    uint32_t id = pmx->add_labels(result, &labels);
    if (!wait)
        thread->labels = id;
    return id;
}
