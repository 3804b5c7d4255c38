/* What a reader must know about a result before trusting its numbers. */
#ifndef PROFMUX_SDK_NOTES_H
#define PROFMUX_SDK_NOTES_H

#include <profmux/plugin.h>

#define FEW_SAMPLES 100
#define NOTABLE_WAIT_SEC 0.25

/* Adds to the reply's `notes` the result's warnings, and that it is synthetic or replayed. Each
 * follows `prefix`, which may be NULL. */
void add_result_notes(pmx_value *reply, pmx_result *result, const char *prefix);
/* Those, the result's own notes, and why its profile may be of little use. */
void add_report_notes(pmx_value *reply, pmx_result *result);
/* Sets the reply's `accounting`, if the backend told: one line on how much of the threads' time was
 * on a CPU, ready without one, and blocked. */
void put_accounting(pmx_value *reply, pmx_result *result);
/* That these facts are of one rank, and which group has them all. */
void add_lone_rank_note(pmx_value *reply, const pmx_value *facts, const char *prefix);
/* Before samples are added or left out: each note that begins with a share gets `scope` before it,
 * as in "In the first run, 5% of ...". */
void limit_notes_to(pmx_value *facts, const char *scope);

#endif
