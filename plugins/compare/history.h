/* The results of one label, each reduced to a value and its largest functions. */
#ifndef COMPARE_HISTORY_H
#define COMPARE_HISTORY_H

#include <profmux/plugin.h>
#include <profmux/sdk/intern.h>
#include <stdbool.h>

struct function_value {
    uint32_t function; /* in the history's `functions` */
    double value;
};

struct point {
    pmx_value *entry; /* as `list_results` has it, with the facts that describe the measuring */
    double value;     /* for one run */
    struct function_value *functions;
    size_t function_count;
};

struct history {
    struct point *points; /* oldest first */
    size_t count;
    char *metric, *unit;
    char *function; /* that is followed, or NULL for the total */
    bool synthetic;
    double resolution;        /* what one sample adds to a value; 0 if none was sampled */
    struct strings functions; /* by their stable names */
};

/* Fills a history that is {0}, and notes in `reply` what it leaves out. Free it after a failure
 * too. */
int history_read(struct history *history, const pmx_value *params, pmx_value *reply);
void history_free(struct history *history);

#endif
