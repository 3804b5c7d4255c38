#include "plugins/native/roofline/roofline.h"

#include "plugins/native/roofline/kept_roofs.h"
#include "plugins/native/roofline/kernels.h"
#include "plugins/native/roofline/model.h"
#include "plugins/native/roofline/timing.h"
#include <profmux/sdk/measurement.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>

#define MOST_FUNCTIONS 10
#define HOT_SHARE 0.02       /* of the CPU time */
#define LEAST_SAMPLES 25     /* for a time that means something */
#define SAMPLES_PER_SEC 2500 /* more than usual, as the runs are short */
#define QUEUED_SHARE 0.1
#define UNMATCHED_SHARE 0.1
#define LEAST_INTENSITY 1e-4 /* below it, arithmetic is only the odd conversion or log line */
#define CLEARLY_LONGER 1.2
#define LEAST_SLOWDOWN 30
#define MOST_SLOWDOWN 300

#define LAUNCH_KEYS                                                                                \
    KEYS("command", "working_dir", "env", "full_env", "affinity", "timeout_sec", "stdin",          \
         "stdout", "accept_exit_codes")
#define ENDING_KEYS                                                                                \
    KEYS("elapsed_sec", "cpu_time_sec", "user_time_sec", "system_time_sec", "max_rss_bytes",       \
         "app_exit_code", "app_signal", "timed_out", "timeout_sec", "cancelled", "output_tail")

struct study {
    const pmx_value *params;
    pmx_value *facts;
    struct measurement *timed, *counted;
    const pmx_value *ending; /* the facts of the timed run */
    struct cores cores;
    struct roofs roofs;
    struct point points[1 + MOST_FUNCTIONS];        /* the whole program first */
    struct pmx_frame functions[1 + MOST_FUNCTIONS]; /* as valgrind names them */
    size_t count;
};

/* ---- Running the program -------------------------------------------------------------------- */

static pmx_value *launch_params(const pmx_value *params, const char *backend)
{
    pmx_value *launch = pmx_new_map();
    value_pick(launch, params, LAUNCH_KEYS);
    pmx_put_text(launch, "backend", backend);
    return launch;
}

static struct measurement *start_counting(const pmx_value *params, double last_cache_bytes)
{
    AUTO_VALUE pmx_value *launch = launch_params(params, "callgrind");
    put_words(pmx_list(launch, "extra_events"),
              KEYS("flops", "single_flops", "memory_bytes", "L1-dcache-load-misses",
                   "L1-dcache-store-misses", "LLC-load-misses", "LLC-store-misses"));
    pmx_put_text(pmx_list(launch, "backend_options"), NULL, "by_thread=false");
    put_printf(pmx_list(launch, "backend_options"), NULL, "last_cache_kb=%.0f",
               last_cache_bytes / 1024);
    return measurement_start("collect", launch);
}

static void copy_warnings(pmx_value *facts, const pmx_value *from)
{
    PMX_EACH (warning, pmx_get(from, "warnings"))
        add_line(facts, "warnings", "%s", pmx->value_text(warning));
}

static bool ran_to_its_end(const pmx_value *facts)
{
    return !pmx_flag(facts, "timed_out") && !pmx_flag(facts, "cancelled") &&
           !pmx_flag(facts, "app_signal");
}

static int time_program(struct study *study)
{
    AUTO_VALUE pmx_value *launch = launch_params(study->params, "native");
    pmx_put_number(launch, "frequency_hz", SAMPLES_PER_SEC);
    study->timed = measurement_start("collect", launch);
    if (!study->timed || measurement_run(study->timed))
        return pmx->status();
    study->ending = pmx->result_info(measurement_result(study->timed));
    value_pick(study->facts, study->ending, ENDING_KEYS);
    copy_warnings(study->facts, study->ending);
    return PMX_OK;
}

/* What the cores have of a cache: their own, or all that they share between them. */
static double simulated_bytes(const struct cores *cores, size_t level)
{
    bool is_last = level + 1 == cores->caches;
    return cores->cache_bytes[level] * (is_last ? (double)cores->count : 1);
}

/* Runs the program under valgrind, which simulates level 1 and this one. Leaves `counted` NULL,
 * with a warning, if that run did not end as the timed one did. */
static int count_program(struct study *study, size_t level)
{
    double cpu_sec = pmx_number(study->ending, "cpu_time_sec", 0);
    AUTO_FREE char *cost = xasprintf("running it again under valgrind, which takes %.0f to %.0f s",
                                     1 + LEAST_SLOWDOWN * cpu_sec, 2 + MOST_SLOWDOWN * cpu_sec);
    pmx->progress(-1, cost);
    measurement_free(study->counted);
    study->counted = start_counting(study->params, simulated_bytes(&study->cores, level));
    if (!study->counted || measurement_run(study->counted))
        return pmx->status();
    const pmx_value *facts = pmx->result_info(measurement_result(study->counted));
    if (ran_to_its_end(facts) &&
        pmx_number(facts, "app_exit_code", 0) == pmx_number(study->ending, "app_exit_code", 0)) {
        copy_warnings(study->facts, facts);
        return PMX_OK;
    }
    value_pick(study->facts, facts, KEYS("timed_out", "timeout_sec", "cancelled", "output_tail"));
    add_line(study->facts, "warnings", "There are no points: under valgrind, the program %s.",
             pmx_flag(facts, "timed_out")
                 ? "did not end in time. Give it a smaller input, or raise `timeout_sec`"
                 : "did not end as it had by itself");
    measurement_free(study->counted);
    study->counted = NULL;
    study->count = 0;
    return PMX_OK;
}

/* ---- Points --------------------------------------------------------------------------------- */

struct counts {
    const pmx_result *result;
    struct rollup *functions;
};

static double count_of(const struct counts *counts, uint32_t row, const char *metric)
{
    return rollup_value(counts->functions, row, find_metric(counts->result, metric));
}

static double missed_bytes(const struct study *study, const struct counts *counts, uint32_t row)
{
    return study->cores.line_bytes *
           (count_of(counts, row, "LLC-load-misses") + count_of(counts, row, "LLC-store-misses"));
}

/* An access that missed the cache `level` has missed the levels before it too. */
static struct point counted_point(const struct study *study, const struct counts *counts,
                                  uint32_t row, size_t level)
{
    struct point point = {.flops = count_of(counts, row, "flops"),
                          .single_flops = count_of(counts, row, "single_flops"),
                          .bytes = {count_of(counts, row, "memory_bytes")}};
    point.bytes[1] = study->cores.line_bytes * (count_of(counts, row, "L1-dcache-load-misses") +
                                                count_of(counts, row, "L1-dcache-store-misses"));
    for (size_t outer = 2; outer <= level + 1; outer++)
        point.bytes[outer] = missed_bytes(study, counts, row);
    return point;
}

static bool computes(const struct point *point)
{
    return point->flops > LEAST_INTENSITY * point->bytes[0];
}

/* The row with the most time that is left, which it then forgets; or 0 if none is hot. */
static uint32_t take_hottest(struct timing *timings, uint32_t rows, double least_sec,
                             struct timing *hottest)
{
    uint32_t best = 0;
    *hottest = (struct timing){.cpu_sec = least_sec};
    for (uint32_t row = 1; row <= rows; row++) {
        if (timings[row].cpu_sec > hottest->cpu_sec) {
            *hottest = timings[row];
            best = row;
        }
    }
    if (best)
        timings[best].cpu_sec = 0;
    return best;
}

static void find_hot_functions(struct study *study, const struct counts *counts, size_t level)
{
    double cpu_sec = pmx_number(study->ending, "cpu_time_sec", 0);
    AUTO_FREE struct timing *timings =
        time_functions(measurement_result(study->timed), counts->result, counts->functions);
    AUTO_BUF struct buf others = {0}, brief = {0};
    struct timing hot;
    for (uint32_t row, rows = rollup_rows(counts->functions);
         study->count <= MOST_FUNCTIONS &&
         (row = take_hottest(timings, rows, HOT_SHARE * cpu_sec, &hot));) {
        struct point point = counted_point(study, counts, row, level);
        point.name = hot.frame.function;
        point.module = hot.frame.module;
        point.seconds = fmax(hot.busiest_sec, hot.cpu_sec / (double)study->cores.count);
        if (hot.samples < LEAST_SAMPLES) {
            if (computes(&point))
                buf_join(&brief, "', '", point.name);
        } else if (!computes(&point)) {
            buf_join(&others, "', '", point.name);
        } else {
            study->functions[study->count] = rollup_frame(counts->functions, row);
            study->points[study->count++] = point;
        }
    }
    if (others.length)
        add_line(study->facts, "notes",
                 "These hot functions have no point, as they do next to no floating-point "
                 "arithmetic: '%s'.",
                 others.data);
    if (brief.length)
        add_line(study->facts, "notes",
                 "These functions have no point, as they ran too briefly to be timed: '%s'. Let "
                 "the program run longer.",
                 brief.data);
    if (timings[0].cpu_sec > UNMATCHED_SHARE * cpu_sec && timings[0].samples >= LEAST_SAMPLES)
        add_line(
            study->facts, "notes",
            "%.0f%% of the CPU time has no function's point: that code, such as '%s' in %s, did "
            "not run under valgrind. Libraries pick routines without AVX-512 there, and "
            "OpenMP threads do not spin.",
            100 * timings[0].cpu_sec / cpu_sec, timings[0].frame.function,
            base_name(timings[0].frame.module));
}

static void find_points(struct study *study, size_t level)
{
    const pmx_result *counted = measurement_result(study->counted);
    AUTO_ROLLUP struct rollup *functions = rollup_new(counted, BY_FUNCTION, NULL);
    struct counts counts = {counted, functions};
    struct point *whole = &study->points[study->count++];
    *whole = counted_point(study, &counts, 0, level);
    whole->name = "[whole program]";
    whole->seconds = pmx_number(study->ending, "elapsed_sec", NAN);
    const pmx_value *threads = pmx_get(study->ending, "metrics");
    double queued_sec = pmx_number(threads, "ready_sec", 0);
    if (queued_sec > QUEUED_SHARE * pmx_number(threads, "on_cpu_sec", 0))
        add_line(study->facts, "notes",
                 "Threads waited %.2g s for a CPU. That lowers the whole program's point; those of "
                 "functions go by CPU time.",
                 queued_sec);
    if (!computes(whole))
        add_line(study->facts, "warnings",
                 "The program does next to no floating-point arithmetic, so a roofline tells "
                 "little about it. Use `profile`.");
    find_hot_functions(study, &counts, level);
}

/* ---- A third level of cache ----------------------------------------------------------------- */

/* valgrind simulates only two levels. What fits into L3 needs no simulation of that one. */
static size_t level_to_simulate(const struct study *study)
{
    size_t last = study->cores.caches - 1;
    double bytes = pmx_number(study->ending, "max_rss_bytes", INFINITY) *
                   (double)count_processes(measurement_result(study->timed));
    return bytes < simulated_bytes(&study->cores, last) ? 1 : last;
}

/* Whether some traffic would take clearly longer if all that missed L1 had missed L2 too. */
static bool depends_on_l2(const struct study *study)
{
    for (size_t i = 0; i < study->count; i++) {
        struct point worst = study->points[i];
        worst.bytes[2] = worst.bytes[1];
        if (traffic_seconds(&study->roofs, &worst) >
            CLEARLY_LONGER * traffic_seconds(&study->roofs, &study->points[i]))
            return true;
    }
    return false;
}

static uint32_t row_of_function(const struct rollup *functions, const struct pmx_frame *wanted)
{
    for (uint32_t row = 1; row <= rollup_rows(functions); row++) {
        struct pmx_frame frame = rollup_frame(functions, row);
        if (same(frame.function, wanted->function) && same(frame.module, wanted->module))
            return row;
    }
    return 0;
}

static int count_l2_misses(struct study *study)
{
    struct measurement *first = study->counted; /* holds the names of `functions` */
    study->counted = NULL;
    int status = count_program(study, 1);
    if (!status && study->counted) {
        const pmx_result *counted = measurement_result(study->counted);
        AUTO_ROLLUP struct rollup *functions = rollup_new(counted, BY_FUNCTION, NULL);
        for (size_t i = 0; i < study->count; i++) {
            uint32_t row = row_of_function(functions, &study->functions[i]);
            if (row || !i)
                study->points[i].bytes[2] =
                    missed_bytes(study, &(struct counts){counted, functions}, row);
        }
    }
    measurement_free(first);
    return status;
}

/* ---- The operation -------------------------------------------------------------------------- */

static int run_study(struct study *study, pmx_result *result)
{
    if (time_program(study))
        return pmx->status();
    if (!ran_to_its_end(study->ending)) {
        add_line(study->facts, "warnings",
                 "There is no roofline: the program must run to its end, so that it does the same "
                 "work when it is counted.");
        return PMX_OK;
    }
    choose_cores(pmx_text(pmx->settings("native"), "sysfs_root", "/sys"),
                 pmx_text(study->params, "affinity", NULL),
                 count_parallel_threads(measurement_result(study->timed)), &study->cores);
    size_t level = level_to_simulate(study);
    if (get_roofs(&study->cores, study->facts, &study->roofs) || count_program(study, level))
        return pmx->status();
    if (study->counted)
        find_points(study, level);
    if (level == 2 && depends_on_l2(study) && count_l2_misses(study))
        return pmx->status();

    add_ceilings(result, &study->roofs);
    for (size_t i = 0; i < study->count; i++)
        add_point(result, &study->roofs, &study->points[i]);
    add_line(study->facts, "notes",
             "Times are from a plain run, and operations and bytes from another under valgrind. "
             "Levels come from simulated caches.");
    return PMX_OK;
}

int native_roofline(const pmx_value *params, pmx_result *result)
{
    struct study study = {.params = params, .facts = pmx->result_info(result)};
    int status = run_study(&study, result);
    measurement_free(study.timed);
    measurement_free(study.counted);
    free(study.cores.cpus);
    return status;
}

int native_roofline_accepts(void)
{
    if (!best_kernels())
        return pmx->fail(PMX_UNAVAILABLE, "Use a machine of one of those kinds.",
                         "the roofs can be measured only on x86-64 and AArch64");
    AUTO_VALUE pmx_value *backend = pmx_new_map(), *reply = pmx_new_map();
    pmx_put_text(backend, "backend", "callgrind");
    if (pmx->call("system_info", backend, reply))
        return pmx->fail(PMX_UNAVAILABLE,
                         "Install valgrind. `profmux check --backend callgrind` tells more.",
                         "it counts operations with the callgrind backend, which needs valgrind");
    return PMX_OK;
}
