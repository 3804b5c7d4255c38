#include "plugins/native/roofline/timing.h"

#include <profmux/sdk/alloc.h>
#include <profmux/sdk/intern.h>

#include <math.h>

#define BUSY_SHARE 0.1 /* of the CPU time of the busiest thread */

struct life {
    double from_sec, to_sec;
};

/* One for each row of `threads`. Yours to free. */
static struct life *read_lives(const pmx_result *timed, const struct rollup *threads)
{
    struct life *lives = xcalloc((size_t)rollup_rows(threads) + 1, sizeof *lives);
    struct pmx_sample slice = {.size = sizeof slice};
    for (uint32_t id = 1; pmx->get_slice(timed, id, &slice); id++) {
        struct life *life = &lives[rollup_row_of_sample(threads, &slice)];
        life->from_sec = life->to_sec > 0 ? fmin(life->from_sec, slice.from_sec) : slice.from_sec;
        life->to_sec = fmax(life->to_sec, slice.to_sec);
    }
    return lives;
}

size_t count_parallel_threads(const pmx_result *timed)
{
    uint32_t cpu_time = find_metric(timed, "cpu_time");
    if (!cpu_time)
        return 1;
    AUTO_ROLLUP struct rollup *threads = rollup_new(timed, BY_THREAD, NULL);
    AUTO_FREE uint32_t *rows = rollup_ranking(threads, cpu_time, false);
    AUTO_FREE struct life *lives = read_lives(timed, threads);
    size_t busy = 0, most = 1;
    while (rows[busy] && rollup_value(threads, rows[busy], cpu_time) >=
                             BUSY_SHARE * rollup_value(threads, rows[0], cpu_time))
        busy++;
    for (size_t i = 0; i < busy; i++) {
        double middle = (lives[rows[i]].from_sec + lives[rows[i]].to_sec) / 2;
        size_t together = 0;
        for (size_t k = 0; k < busy; k++)
            together += lives[rows[k]].from_sec <= middle && middle <= lives[rows[k]].to_sec;
        most = together > most ? together : most;
    }
    return most;
}

size_t count_processes(const pmx_result *timed)
{
    AUTO_ROLLUP struct rollup *processes = rollup_new(timed, BY_PROCESS, NULL);
    size_t count = 0;
    for (uint32_t row = 1; row <= rollup_rows(processes); row++)
        count += rollup_labels(processes, row).pid != 0;
    return count;
}

struct instruction {
    struct instruction_key {
        uint64_t module, address;
    } key;
    uint32_t row;
};

struct instructions {
    struct strings modules;
    struct records places;
};

static void index_instructions(const pmx_result *counted, const struct rollup *functions,
                               struct instructions *index)
{
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id = 1; pmx->get_frame(counted, id, &frame); id++) {
        struct instruction_key key = {strings_intern(&index->modules, frame.module), frame.address};
        struct instruction *place =
            records_at(&index->places, records_intern(&index->places, &key));
        place->row = rollup_row_of_frame(functions, id);
    }
}

/* The function that the compiler made, at the address of what is inlined into it. */
static struct pmx_frame compiled_function(const pmx_result *timed, uint32_t stack)
{
    struct pmx_frame frame = {.size = sizeof frame, .flags = PMX_FRAME_INLINED};
    uint64_t address = 0;
    for (uint32_t id;
         frame.flags & PMX_FRAME_INLINED && pmx->get_stack(timed, stack, &stack, &id);) {
        pmx->get_frame(timed, id, &frame);
        address = address ? address : frame.address;
    }
    frame.address = address;
    return frame;
}

struct share {
    struct share_key {
        uint32_t row, thread;
    } key;
    double seconds;
};

struct timing *time_functions(const pmx_result *timed, const pmx_result *counted,
                              const struct rollup *functions)
{
    struct timing *timings = xcalloc((size_t)rollup_rows(functions) + 1, sizeof *timings);
    AUTO_FREE double *largest = xcalloc((size_t)rollup_rows(functions) + 1, sizeof *largest);
    struct instructions index = {.places =
                                     RECORDS(struct instruction, sizeof(struct instruction_key))};
    struct records shares = RECORDS(struct share, sizeof(struct share_key));
    AUTO_ROLLUP struct rollup *threads = rollup_new(timed, BY_THREAD, NULL);
    index_instructions(counted, functions, &index);

    uint32_t cpu_time = find_metric(timed, "cpu_time");
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(timed, id, &sample); id++) {
        struct pmx_frame frame = compiled_function(timed, sample.stack);
        if (sample.metric != cpu_time || !frame.address || *frame.module != '/')
            continue; /* the kernel, for one */
        struct instruction_key key = {strings_find(&index.modules, frame.module), frame.address};
        uint32_t found = records_find(&index.places, &key);
        uint32_t row = found ? ((struct instruction *)records_at(&index.places, found))->row : 0;
        struct share_key whose = {row, rollup_row_of_sample(threads, &sample)};
        struct share *share = records_at(&shares, records_intern(&shares, &whose));
        share->seconds += sample.value;
        if (sample.value > largest[row]) {
            largest[row] = sample.value;
            timings[row].frame = frame;
        }
        timings[row].cpu_sec += sample.value;
        timings[row].samples += sample.count;
        timings[row].busiest_sec = fmax(timings[row].busiest_sec, share->seconds);
    }
    strings_free(&index.modules);
    records_free(&index.places);
    records_free(&shares);
    return timings;
}
