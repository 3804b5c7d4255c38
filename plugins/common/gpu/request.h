/* What the GPU backends ask of a request. */
#ifndef COMMON_GPU_REQUEST_H
#define COMMON_GPU_REQUEST_H

#include <profmux/sdk/values.h>

/* A list of them ends with a NULL name. */
struct config {
    const char *name, *description;
};

/* For accepts(): a program to launch, and one of the configs. */
int accept_launch(const char *backend, const char *operation, const pmx_value *params,
                  const struct config *configs);
void list_configs(pmx_value *items, const struct config *configs);
/* Warns of the parameters that only mean something to a sampling profiler. */
void warn_of_sampling(const char *backend, const pmx_value *params, pmx_result *result);

/* Adds a file's lines, trimmed, without blank ones and `#` comments. `path` may be NULL. */
int read_list_file(const char *path, struct words *lines);
/* A new, empty folder for one run, under scratch_dir(). Yours to free; NULL after failing. */
char *make_run_folder(void);

#endif
