/* Background work, as files under jobs/ that any process can wait on. */
#ifndef CORE_STORE_JOBS_H
#define CORE_STORE_JOBS_H

#include <profmux/plugin.h>
#include <stdbool.h>

/* `answer` is {reply, error}, or NULL while it runs. */
int job_save(const char *id, const char *operation, const pmx_value *params,
             const pmx_value *answer);
pmx_value *job_state(const char *id, uint32_t action); /* see plugin.h */
bool job_cancel_asked(const char *id);

#endif
