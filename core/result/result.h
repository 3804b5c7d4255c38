/* A result in memory: facts, a profile and tables. */
#ifndef CORE_RESULT_RESULT_H
#define CORE_RESULT_RESULT_H

#include <profmux/sdk/intern.h>

#include <profmux/plugin.h>
#include <stdbool.h>

/* Texts are ids in the result's strings. */
struct metric {
    uint32_t name, unit, aggregate, better, numerator, denominator;
    double scale;
};
struct frame {
    uint32_t function, module, file, line, flags, build_id;
    uint64_t address;
};
struct stack {
    uint32_t parent, frame;
};
struct labels {
    uint32_t pid, tid, rank, repeat, process, thread, command, wait;
};
struct sample {
    uint32_t stack, labels, metric;
    double value;
    uint64_t count;
};
/* The part of a sample that fell into the slice of time with that number, from 0. */
struct slice {
    uint32_t sample, number;
    double value;
    uint64_t count;
};

struct pmx_result {
    pmx_value *info;
    char *dir;    /* NULL if it has no folder */
    bool pending; /* its folder is the store's, and goes with it unless it is published */
    struct strings strings;
    struct records metrics, frames, stacks, labels, samples, slices;
    double slice_sec, end_sec; /* the width of the slices, and the latest time in them */
    pmx_table **tables;
    size_t table_count, table_capacity;
    const char *misuse; /* the first thing that a plugin added and that made no sense */
};

pmx_result *result_new(const char *dir);
void result_free(pmx_result *result);
pmx_value *result_info(pmx_result *result);
const char *result_dir(pmx_result *result);
int result_check_use(const pmx_result *result);

uint32_t result_add_metric(pmx_result *result, const struct pmx_metric *given);
uint32_t result_add_frame(pmx_result *result, const struct pmx_frame *given);
uint32_t result_add_stack(pmx_result *result, uint32_t parent, uint32_t frame);
uint32_t result_add_labels(pmx_result *result, const struct pmx_labels *given);
void result_add_sample(pmx_result *result, const struct pmx_sample *given);
int32_t result_get_metric(const pmx_result *result, uint32_t id, struct pmx_metric *out);
int32_t result_get_frame(const pmx_result *result, uint32_t id, struct pmx_frame *out);
int32_t result_get_stack(const pmx_result *result, uint32_t id, uint32_t *parent, uint32_t *frame);
int32_t result_get_labels(const pmx_result *result, uint32_t id, struct pmx_labels *out);
int32_t result_get_sample(const pmx_result *result, uint32_t id, struct pmx_sample *out);
uint32_t result_count(const pmx_result *result, uint32_t part);
int result_merge(pmx_result *into, const pmx_result *from, uint32_t as, uint32_t number);

/* Whether a record refers only to what is there; `id` is the one that it has or would get. */
bool metric_is_sound(const pmx_result *result, const struct metric *metric, uint32_t id);
bool sample_is_sound(const pmx_result *result, const struct sample *sample);

#endif
