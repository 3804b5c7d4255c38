/* A profile added up by function, line, thread and so on. Every report, comparison and
 * export gets its numbers from here. */
#ifndef PROFMUX_SDK_ROLLUP_H
#define PROFMUX_SDK_ROLLUP_H

#include <profmux/plugin.h>
#include <stdbool.h>

enum grouping { BY_FUNCTION, BY_MODULE, BY_LINE, BY_FILE, BY_THREAD, BY_PROCESS, BY_RANK, BY_WAIT };

/* Whether a sample's row follows from its labels, and not from its innermost frame. */
static inline bool groups_by_labels(enum grouping grouping)
{
    return grouping >= BY_THREAD;
}

/* The function of what a report gives to a module, but to none of the functions that it lists. It
 * counts for the module and the total, and is no row among functions or lines. */
#define UNLISTED_FRAME "[unlisted]"

struct rollup;

/* Rows count from 1. With `keep`, a sample whose innermost frame it refuses belongs to no row. */
struct rollup *rollup_new(const pmx_result *result, enum grouping grouping,
                          bool (*keep)(const struct pmx_frame *leaf));
void rollup_free(struct rollup *rollup);
void rollup_free_indirect(struct rollup **rollup);
#define AUTO_ROLLUP __attribute__((cleanup(rollup_free_indirect)))

uint32_t rollup_rows(const struct rollup *rollup);
/* The row of a frame, or of a sample; 0 if it has none. */
uint32_t rollup_row_of_frame(const struct rollup *rollup, uint32_t frame);
uint32_t rollup_row_of_sample(const struct rollup *rollup, const struct pmx_sample *sample);
/* What names a row. A function's frame is the one in which it spent most. */
struct pmx_frame rollup_frame(const struct rollup *rollup, uint32_t row);
struct pmx_labels rollup_labels(const struct rollup *rollup, uint32_t row);

/* Row 0 is the total, with what belongs to no function. A mean or a ratio without data is NaN. */
double rollup_value(const struct rollup *rollup, uint32_t row, uint32_t metric);
/* False where a 0 would mislead: the metric was not sampled, and the row has no value of it. */
bool rollup_knows(const struct rollup *rollup, uint32_t row, uint32_t metric);
uint64_t rollup_samples(const struct rollup *rollup, uint32_t row, uint32_t metric);
/* With its callees, and recursion counted once. NaN if the profile cannot tell. */
double rollup_inclusive(struct rollup *rollup, uint32_t row, uint32_t metric);
/* The rows that have a value, largest first, and then 0. Yours to free. */
uint32_t *rollup_ranking(struct rollup *rollup, uint32_t metric, bool inclusive);

/* Given a key from 1 to `key_count` (or 0) for each stack id: for each key, the sum of the samples
 * whose stack passes through it, each counted once. Yours to free. */
double *sum_through(const pmx_result *result, uint32_t metric, const uint32_t *keys,
                    uint32_t key_count);
bool has_stacks(const pmx_result *result);
uint32_t find_metric(const pmx_result *result, const char *name); /* 0 if it is not there */
/* The named metric, or for NULL the default. Fails, and lists the metrics, with 0. */
uint32_t choose_metric(const pmx_result *result, const char *name);
bool is_inclusive_metric(const struct pmx_metric *metric); /* "NAME.inclusive": no column */

#endif
