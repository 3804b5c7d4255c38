/* One result in the making: its runs, and storing it. */
#ifndef PROFMUX_SDK_MEASUREMENT_H
#define PROFMUX_SDK_MEASUREMENT_H

#include <profmux/plugin.h>
#include <stdbool.h>

struct measurement;

/* `operation` is "collect", "timechart" or "roofline". Of `params` it takes those that this
 * operation declares. NULL after a failure. */
struct measurement *measurement_start(const char *operation, const pmx_value *params);
/* Runs a backend once, and adds that to the result as its next repeat, with an entry in the fact
 * `runs`. After a first run that returned a failure, only free it. */
int measurement_run(struct measurement *measurement);
/* Whether the last run's program failed, timed out or was cancelled. */
bool measurement_failed(const struct measurement *measurement);
pmx_result *measurement_result(struct measurement *measurement); /* the runs so far */
/* Stores the result, and adds the fields of `collect` to `reply`. */
int measurement_publish(struct measurement *measurement, pmx_value *reply);
void measurement_free(struct measurement *measurement); /* drops what was not published */

/* Checks the target, and moves the lines of `env_file` into `env`. measurement_start() does this;
 * call it yourself before program_run(). */
int prepare_launch(const char *operation, pmx_value *params);
/* Sets the facts `label` and `tags` from `params`. In a CI job, `commit` is a tag by itself. */
int name_result(pmx_result *result, const pmx_value *params);

#endif
