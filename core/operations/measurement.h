/* One result in the making: the choice of a backend, its runs, and publishing. */
#ifndef CORE_OPERATIONS_MEASUREMENT_H
#define CORE_OPERATIONS_MEASUREMENT_H

#include <profmux/plugin.h>
#include <stdbool.h>

struct measurement;

/* `operation` is "collect", "timechart" or "roofline". `params` are checked against it here. */
struct measurement *measurement_start(const char *operation, const pmx_value *params);
/* Runs the backend once, and adds that to the result as its next repeat, with an entry in the
 * fact `runs`. */
int measurement_run(struct measurement *measurement);
/* Whether the last run's program failed, timed out or was cancelled. */
bool measurement_spoiled(const struct measurement *measurement);
pmx_result *measurement_result(struct measurement *measurement); /* the runs so far */
/* Stores the result, and adds the fields of `collect` to `reply`. */
int measurement_publish(struct measurement *measurement, pmx_value *reply);
void measurement_free(struct measurement *measurement); /* drops what was not published */

void put_stored_fields(pmx_value *reply, pmx_result *result); /* those of `collect` */

#endif
