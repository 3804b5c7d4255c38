#include "plugins/native/naming/namer.h"

#include "plugins/common/symbols/function_names.h"
#include "plugins/native/naming/jit.h"
#include "plugins/native/naming/kernel_names.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/matching.h>
#include <profmux/sdk/values.h>

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#define BATCH_INTERVAL_SEC 0.1
#define PATIENCE_NS 200000000
/* A module's separate debug file is read once the module is in 10 stacks, and in 1 of 200. */
#define WORTHY_SAMPLES 10
#define WORTHY_ONE_IN 200
#define SHED_EVERY 64 /* addresses */

struct known_site {
    struct site_key {
        uint64_t module, address;
    } key;
    struct module *module;
    uint32_t first_place, place_count;
};

struct job {
    struct site site;
    uint32_t id;
    bool thoroughly;
};

/* While its thread runs, nothing else touches a batch, the places or the `names` of a module. */
struct batch {
    struct symbols *symbols;
    struct module **named; /* those that are in `symbols` */
    size_t named_count, named_capacity;
    struct namesakes jit_functions;
    int niceness; /* as the user gave it: only the sampler has to hurry */
    struct job *jobs;
    size_t count;
    struct places places; /* of this batch and all earlier ones */
    size_t collected;     /* how many of them were given to their sites */
};

struct namer {
    pmx_result *result;
    struct records sites;
    struct job *waiting;
    size_t waiting_count, waiting_capacity;
    uint32_t *frames;     /* by place */
    struct records parts; /* the frames that are a part of their function */
    struct batch batch;
    pthread_t thread;
    bool running;
    double next_batch_at;
};

struct namer *namer_new(pmx_result *result)
{
    struct namer *namer = xcalloc(1, sizeof *namer);
    namer->result = result;
    namer->sites = RECORDS(struct known_site, sizeof(struct site_key));
    namer->parts = RECORDS(uint32_t, sizeof(uint32_t));
    namer->batch.symbols = symbols_new();
    namer->batch.niceness = getpriority(PRIO_PROCESS, 0);
    namer->next_batch_at = monotonic_seconds() + BATCH_INTERVAL_SEC;
    return namer;
}

uint32_t namer_site(struct namer *namer, struct site site)
{
    if (site.module->kind == MODULE_UNREADABLE)
        site.address = 0;
    uint32_t id =
        records_intern(&namer->sites, &(struct site_key){(uintptr_t)site.module, site.address});
    struct known_site *known = records_at(&namer->sites, id);
    if (!known->module) {
        known->module = site.module;
        GROW(namer->waiting, namer->waiting_capacity, namer->waiting_count + 1);
        namer->waiting[namer->waiting_count++] = (struct job){site, id, false};
    }
    return id;
}

/* False, with nothing added, if the file has been written over. */
static bool name_elf(struct batch *batch, struct module *module, bool thoroughly,
                     const uint64_t *addresses, size_t count)
{
    if (module_overwritten(module))
        return false;
    if (!module->names) {
        module->names =
            symbols_adopt(batch->symbols, module->path, module->naming_elf, module->file.st_mtim);
        GROW(batch->named, batch->named_capacity, batch->named_count + 1);
        batch->named[batch->named_count++] = module;
    }
    module->names->skips_separate_lines = !thoroughly;
    size_t before = batch->places.count;
    for (size_t i = 0; i < count; i++) {
        symbol_file_add_places(module->names, addresses[i], &batch->places);
        if ((count - i) % SHED_EVERY == 1)
            module_shed_pages(module);
    }
    if (module_overwritten(module))
        batch->places.count = before;
    return batch->places.count > before;
}

static void name_jit(struct batch *batch, const struct module *module, const uint64_t *addresses,
                     size_t count)
{
    jit_names_add(module, addresses, count, &batch->places);
    for (size_t i = batch->places.count - count; i < batch->places.count; i++) {
        struct place *place = &batch->places.items[i];
        if (*place->file)
            place->identity = namesakes_add(
                &batch->jit_functions,
                (struct identity){place->function, .origin = place->file, .line = place->line});
    }
}

static void name_module(struct batch *batch, const struct job *first, const uint64_t *addresses,
                        size_t count)
{
    struct module *module = first->site.module;
    struct places *places = &batch->places;
    if (module->kind == MODULE_ELF && name_elf(batch, module, first->thoroughly, addresses, count))
        return;
    if (module->kind == MODULE_JIT) {
        name_jit(batch, module, addresses, count);
    } else if (module->kind == MODULE_KERNEL) {
        kernel_names_add(addresses, count, places);
    } else if (module->kind == MODULE_SCRIPT) {
        for (size_t i = 0; i < count; i++)
            module->name_script(module, addresses[i], places);
    } else {
        for (size_t i = 0; i < count; i++) {
            bool cut = module->kind == MODULE_MARK && addresses[i] == MARK_TRUNCATED;
            places_add(places, (struct place){cut ? TRUNCATED_FUNCTION : UNKNOWN_FUNCTION,
                                              .unnamed = !cut});
        }
    }
}

static int compare_jobs(const void *left, const void *right)
{
    const struct site *a = &((const struct job *)left)->site;
    const struct site *b = &((const struct job *)right)->site;
    if (a->module != b->module)
        return (uintptr_t)a->module < (uintptr_t)b->module ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

static void run_batch(struct batch *batch)
{
    AUTO_FREE uint64_t *addresses = xcalloc(batch->count, sizeof *addresses);
    qsort(batch->jobs, batch->count, sizeof *batch->jobs, compare_jobs);
    for (size_t first = 0, end = 0; first < batch->count; first = end) {
        const struct module *module = batch->jobs[first].site.module;
        for (; end < batch->count && batch->jobs[end].site.module == module; end++)
            addresses[end] = batch->jobs[end].site.address;
        name_module(batch, &batch->jobs[first], addresses + first, end - first);
    }
}

static void *run_in_background(void *data)
{
    setpriority(PRIO_PROCESS, 0, ((struct batch *)data)->niceness); /* of this thread alone */
    run_batch(data);
    return NULL;
}

static void collect_batch(struct namer *namer)
{
    struct batch *batch = &namer->batch;
    for (size_t i = 0; i < batch->count; i++) {
        struct known_site *known = records_at(&namer->sites, batch->jobs[i].id);
        known->first_place = batch->collected;
        while (batch->places.items[batch->collected].inlined)
            batch->collected++;
        known->place_count = ++batch->collected - known->first_place;
    }
    batch->count = 0;
    namer->running = false;
}

/* Before the end, JIT maps are incomplete, and a module may yet become worth its debug file. */
static void fill_batch(struct namer *namer, uint64_t samples, bool at_end)
{
    struct batch *batch = &namer->batch;
    size_t left = 0;
    batch->jobs = xrealloc(batch->jobs, namer->waiting_count + 1, sizeof *batch->jobs);
    for (size_t i = 0; i < namer->waiting_count; i++) {
        struct job job = namer->waiting[i];
        const struct module *module = job.site.module;
        job.thoroughly = module->kind == MODULE_ELF && module->samples >= WORTHY_SAMPLES &&
                         module->samples * WORTHY_ONE_IN >= samples;
        if (job.thoroughly || at_end)
            batch->jobs[batch->count++] = job;
        else
            namer->waiting[left++] = job;
    }
    namer->waiting_count = left;
}

static void start_batch(struct namer *namer)
{
    if (!namer->batch.count)
        return;
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &all, &before); /* other signals are for the host's thread */
    namer->running = !pthread_create(&namer->thread, NULL, run_in_background, &namer->batch);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!namer->running) {
        run_batch(&namer->batch);
        collect_batch(namer);
    }
}

static void await_batch(struct namer *namer)
{
    while (namer->running) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += (deadline.tv_nsec + PATIENCE_NS) / 1000000000;
        deadline.tv_nsec = (deadline.tv_nsec + PATIENCE_NS) % 1000000000;
        if (pthread_timedjoin_np(namer->thread, NULL, &deadline))
            pmx->progress(-1, "reading debug information");
        else
            collect_batch(namer);
    }
}

void namer_advance(struct namer *namer, uint64_t samples)
{
    double now = monotonic_seconds();
    if (now < namer->next_batch_at)
        return;
    namer->next_batch_at = now + BATCH_INTERVAL_SEC;
    if (namer->running && !pthread_tryjoin_np(namer->thread, NULL))
        collect_batch(namer);
    if (!namer->running) {
        fill_batch(namer, samples, false);
        start_batch(namer);
    }
}

static void add_frames(struct namer *namer, const struct known_site *site)
{
    struct module *module = site->module;
    for (uint32_t i = site->first_place; i < site->first_place + site->place_count; i++) {
        const struct place *place = &namer->batch.places.items[i];
        uint64_t address = i == site->first_place ? site->key.address : 0;
        struct pmx_frame frame =
            module->names ? symbol_file_frame(module->names, place, address)
                          : place_frame(place, &namer->batch.jit_functions, module->path);
        frame.flags |= module->frame_flags;
        namer->frames[i] = pmx->add_frame(namer->result, &frame);
        if (place->part)
            records_intern(&namer->parts, &namer->frames[i]);
    }
}

/* Frames come last, since a function's name depends on its namesakes. */
void namer_finish(struct namer *namer, uint64_t samples)
{
    await_batch(namer);
    fill_batch(namer, samples, true);
    start_batch(namer);
    await_batch(namer);
    namer->frames = xcalloc(namer->batch.places.count + 1, sizeof *namer->frames);
    for (uint32_t id = 1; id <= namer->sites.count; id++)
        add_frames(namer, records_at(&namer->sites, id));
    pmx_put_number(pmx->result_info(namer->result), NAMING_FACT, NAMING_VERSION);
}

struct naming namer_naming(const struct namer *namer, uint32_t site)
{
    const struct known_site *known = records_at(&namer->sites, site);
    return (struct naming){known->module, namer->frames + known->first_place, known->place_count,
                           namer->batch.places.items[known->first_place].unnamed};
}

/* Frame pointers lead as far as the C library's functions that start a thread, which have none. */
static bool ends_cut_stack(const struct namer *namer, uint32_t last_frame, const char *function)
{
    struct pmx_frame last = {.size = sizeof last};
    return (same(function, "__libc_start_call_main") || same(function, "__libc_start_main") ||
            same(function, "start_thread")) &&
           pmx->get_frame(namer->result, last_frame, &last) &&
           same(last.function, TRUNCATED_FUNCTION);
}

uint32_t namer_add_stack(struct namer *namer, uint32_t parent, uint32_t site)
{
    const struct known_site *known = records_at(&namer->sites, site);
    uint32_t outer = known->first_place + known->place_count - 1, above, last_frame;
    const struct place *place = &namer->batch.places.items[outer];
    if (parent && pmx->get_stack(namer->result, parent, &above, &last_frame)) {
        if (!above && ends_cut_stack(namer, last_frame, place->function))
            parent = 0;
        else if (place->part && !records_find(&namer->parts, &last_frame))
            parent = stack_above_part(namer->result, parent, namer->frames[outer]);
    }
    for (uint32_t i = known->place_count; i--;)
        parent = pmx->add_stack(namer->result, parent, namer->frames[known->first_place + i]);
    return parent;
}

void namer_keep_code(struct namer *namer)
{
    for (size_t i = 0; i < namer->batch.named_count; i++)
        namer->batch.named[i]->names->overwritten = module_overwritten(namer->batch.named[i]);
    keep_code(namer->batch.symbols, namer->result);
}

void namer_free(struct namer *namer)
{
    await_batch(namer);
    symbols_free(namer->batch.symbols);
    namesakes_free(&namer->batch.jit_functions);
    places_free(&namer->batch.places);
    records_free(&namer->parts);
    records_free(&namer->sites);
    free(namer->batch.named);
    free(namer->batch.jobs);
    free(namer->waiting);
    free(namer->frames);
    free(namer);
}
