#include "plugins/native/naming/namer.h"

#include "plugins/native/naming/elf_names.h"
#include "plugins/native/naming/jit.h"
#include "plugins/native/naming/kernel_names.h"
#include <profmux/sdk/file.h>

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#define BATCH_INTERVAL_SEC 0.1
#define PATIENCE_NS 200000000
/* A module is worth its separate debug file once it is in so many stacks, and one in so many. */
#define WORTHY_SAMPLES 10
#define WORTHY_ONE_IN 200

struct known_site {
    struct site_key {
        uint64_t module, address;
    } key;
    struct module *module;
    uint32_t first_frame, frame_count;
    bool unnamed;
};

struct job {
    struct site site;
    uint32_t id;
    bool thoroughly;
};

/* While its thread runs, nothing else touches a batch or the `names` of a module. */
struct batch {
    struct debug_search *search;
    int niceness; /* as the user gave it: only the sampler has to hurry */
    struct job *jobs;
    size_t count;
    struct places places;
};

struct namer {
    pmx_result *result;
    struct records sites;
    struct job *waiting;
    size_t waiting_count, waiting_capacity;
    uint32_t *frames;
    size_t frame_count, frame_capacity;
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
    namer->batch.search = debug_search_new();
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

static void name_module(struct batch *batch, const struct job *first, const uint64_t *addresses,
                        size_t count)
{
    struct module *module = first->site.module;
    struct places *places = &batch->places;
    if (module->kind == MODULE_ELF && !module_overwritten(module)) {
        size_t before = places->count;
        elf_names_add(batch->search, module, first->thoroughly, addresses, count, places);
        if (!module_overwritten(module))
            return;
        places->count = before;
    }
    if (module->kind == MODULE_JIT) {
        jit_names_add(module, addresses, count, places);
    } else if (module->kind == MODULE_KERNEL) {
        kernel_names_add(addresses, count, places);
    } else {
        for (size_t i = 0; i < count; i++) {
            bool cut = module->kind == MODULE_MARK && addresses[i] == MARK_TRUNCATED;
            places_add(places,
                       (struct place){cut ? "[truncated]" : UNKNOWN_FUNCTION, .unnamed = !cut});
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

static void add_frame(struct namer *namer, const struct module *module, const struct place *place)
{
    struct pmx_frame frame = {.size = sizeof frame,
                              .flags = place->inlined ? PMX_FRAME_INLINED : 0,
                              .function = place->function,
                              .module = module->path,
                              .file = place->file,
                              .line = place->line};
    GROW(namer->frames, namer->frame_capacity, namer->frame_count + 1);
    namer->frames[namer->frame_count++] = pmx->add_frame(namer->result, &frame);
}

static void collect_batch(struct namer *namer)
{
    struct batch *batch = &namer->batch;
    const struct place *place = batch->places.items;
    for (size_t i = 0; i < batch->count; i++, place++) {
        struct known_site *known = records_at(&namer->sites, batch->jobs[i].id);
        known->first_frame = namer->frame_count;
        known->unnamed = place->unnamed;
        for (; place->inlined; place++)
            add_frame(namer, known->module, place);
        add_frame(namer, known->module, place);
        known->frame_count = namer->frame_count - known->first_frame;
    }
    places_free(&batch->places);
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

void namer_finish(struct namer *namer, uint64_t samples)
{
    await_batch(namer);
    fill_batch(namer, samples, true);
    start_batch(namer);
    await_batch(namer);
}

struct naming namer_naming(const struct namer *namer, uint32_t site)
{
    const struct known_site *known = records_at(&namer->sites, site);
    return (struct naming){known->module, namer->frames + known->first_frame, known->frame_count,
                           known->unnamed};
}

void namer_free(struct namer *namer)
{
    await_batch(namer);
    debug_search_free(namer->batch.search);
    records_free(&namer->sites);
    free(namer->batch.jobs);
    free(namer->waiting);
    free(namer->frames);
    free(namer);
}
