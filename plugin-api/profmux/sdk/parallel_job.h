/* Our place in a parallel job, from the environment of mpirun, mpiexec or srun. */
#ifndef PROFMUX_SDK_PARALLEL_JOB_H
#define PROFMUX_SDK_PARALLEL_JOB_H

#include <profmux/plugin.h>
#include <stdbool.h>

bool under_launcher(void);
const char *scheduler_job(void); /* "slurm-123", or NULL */
/* Sets `group`, `job`, `rank` and `rank_count`, as far as they are known. */
void launcher_put_facts(pmx_value *facts, const char *group);

#endif
