/* What the rows of a session's database refer to by number: modules, functions, call stacks,
 * processes and threads. It is read whole before anything is added to a result. */
#ifndef UPROF_DATABASE_CATALOG_H
#define UPROF_DATABASE_CATALOG_H

#include "plugins/common/database.h"
#include "plugins/common/symbols/symbols.h"
#include <profmux/sdk/intern.h>

#define PAGE_BYTES 4096

/* Texts are ids in the catalog's `texts`. An offset counts from the module's executable mapping. */
struct module {
    uint32_t path; /* the key */
    bool base_known;
    uint64_t base;              /* the address, in the module's own file, of the offset 0 */
    uint64_t size;              /* of the mapping */
    struct symbol_file *binary; /* where the file that was profiled is at hand */
    bool is_sampled, has_changed;
};

/* As a result tells functions apart. Each address without a symbol is a function of its own. */
struct function {
    uint32_t module;    /* its id in `modules` */
    uint32_t name;      /* 0 without a symbol */
    uint64_t offset;    /* 0 with one; this ends the key */
    uint32_t namesakes; /* how many of uProf's functions it stands for */
};

/* A row of uProf's table Function. */
struct symbol {
    int64_t id; /* the key */
    uint32_t function;
    uint64_t offset, size;
};

struct catalog {
    struct strings texts;
    struct records modules, functions, symbols;
    const pmx_value *session; /* the content of session.uprof */
    const char *stub_module;  /* or NULL */
    bool has_stacks;

    /* Private. */
    struct records module_ids, places, calls, callstacks, processes, threads;
    bool stacks_have_pids;
};

void catalog_begin(struct catalog *catalog, const pmx_value *session, const pmx_value *stub);
void catalog_free(struct catalog *catalog);
/* Failures are in `database->status`. cpu.db and os.db differ in the names of these two tables. */
void catalog_read(struct catalog *catalog, struct database *database, const char *thread_table);
void catalog_read_stacks(struct catalog *catalog, struct database *database, const char *table);

struct module *module_at(const struct catalog *catalog, uint32_t id);
struct function *function_at(const struct catalog *catalog, uint32_t id);
uint32_t find_function(struct catalog *catalog, int64_t function_id); /* by uProf's id */
bool is_stub_function(const struct catalog *catalog, uint32_t function);

/* Where a sample or a wait took place. */
struct event_site {
    int64_t pid, tid, callstack_id;
    uint32_t function;
    int64_t offset; /* -1 if it is unknown */
};
bool is_called_by_stub(struct catalog *catalog, const struct event_site *site);
/* These add to the result, so call them only once the modules' bases are settled. */
uint32_t catalog_stack(struct catalog *catalog, pmx_result *result, const struct event_site *site);
uint32_t catalog_labels(struct catalog *catalog, pmx_result *result, const struct event_site *site,
                        const char *wait);

/* binaries.c: opens each module whose file is here, and is still the one that was profiled. */
void find_binaries(struct catalog *catalog, struct symbols *symbols);

#endif
