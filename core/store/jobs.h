/* Background work, as files under jobs/ that any process can wait on. */
#ifndef CORE_STORE_JOBS_H
#define CORE_STORE_JOBS_H

#include <profmux/plugin.h>
#include <stdbool.h>

/* `answer` is {reply, error}, or NULL while it runs. */
int job_save(const char *id, const char *operation, const pmx_value *params,
             const pmx_value *answer);
/* {operation, state, reply, error}; or NULL if there is none. Yours to free. */
pmx_value *job_load(const char *id);
/* The id of the newest with that `label`, `stored_on` or `stored_in_job`; or NULL. Yours to free.
 */
char *job_newest(const char *key, const char *text);
int job_ask_cancel(const char *id);
bool job_cancel_asked(const char *id);
void job_remove(const char *id);

#endif
