/* What the reports on a profile share. */
#ifndef COMMON_VIEW_VIEW_H
#define COMMON_VIEW_VIEW_H

#include <profmux/sdk/rollup.h>

/* One metric of a result, added up one way. */
struct view {
    pmx_result *result;
    enum grouping grouping;
    struct rollup *rollup;
    uint32_t metric;
    struct pmx_metric about;
    double total;
};

/* Takes `metric` and `ignore_system_modules` from the parameters, and starts the reply. */
int view_open(struct view *view, pmx_result *result, enum grouping grouping,
              const pmx_value *params, pmx_value *reply);
void view_close(struct view *view);
#define AUTO_VIEW __attribute__((cleanup(view_close)))

double view_percent(const struct view *view, double value); /* NaN for a mean or a ratio */
char *view_row_name(const struct view *view, uint32_t row); /* yours to free */
pmx_value *view_put_row(const struct view *view, uint32_t row, pmx_value *rows);
/* Gives those of the reply's `rows` that mostly waited in one call the field `wait`. `shown` has
 * their numbers. */
void view_put_waits(const struct view *view, const uint32_t *shown, pmx_value *rows);
/* By row: its cost with that of all frames below it, which without stacks are only the inlined
 * ones. Yours to free. */
double *view_sums_through(const struct view *view);

/* The row that `function` and `module` name, which goes into the reply; or 0. */
uint32_t view_find_function(const struct view *view, const pmx_value *params, pmx_value *reply);

/* Adds to the reply's notes why the module has no source lines, or only rough ones, if the backend
 * has told. Gives whether it has. */
bool note_missing_lines(pmx_result *result, const char *module, pmx_value *reply);
/* For a function of that module that has none at all. It always gives a reason. */
void note_no_lines(pmx_result *result, const char *module, pmx_value *reply);

/* Opens `result_id`, narrowed to the selection. NULL after a failure. */
pmx_result *open_selected(const pmx_value *params);

#endif
