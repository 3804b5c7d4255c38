#include <profmux/sdk/parallel_job.h>

#include <profmux/sdk/values.h>

#include <math.h>
#include <stdio.h>
#include <unistd.h>

/* Slurm's batch, extern and interactive steps have ids from here on, and are no parallel tasks. */
#define FIRST_SPECIAL_STEP 4294967280.0

/* The whole number in the first of these variables that has one, or -1. */
static double env_number(const char *const *names)
{
    double number;
    for (; *names; names++)
        if (env_text(*names) && parse_number(env_text(*names), &number) && number >= 0 &&
            number <= UINT32_MAX && number == floor(number))
            return number;
    return -1;
}

static double slurm_step(void)
{
    double step = env_number(KEYS("SLURM_STEP_ID", "SLURM_STEPID"));
    return step < FIRST_SPECIAL_STEP ? step : -1;
}

/* mpirun's variables come first: inside a Slurm job, SLURM_PROCID numbers its daemons. */
static double own_rank(void)
{
    double rank =
        env_number(KEYS("OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"));
    return rank < 0 && slurm_step() >= 0 ? env_number(KEYS("SLURM_PROCID")) : rank;
}

static double rank_count(void)
{
    double count = env_number(KEYS("OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE"));
    return count < 0 && slurm_step() >= 0 ? env_number(KEYS("SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"))
                                          : count;
}

/* The commands of a shell from `srun --pty` inherit its variables, and are no tasks. */
bool under_launcher(void)
{
    return own_rank() >= 0 && !(env_text("SLURM_PTY_PORT") && rank_count() <= 1);
}

const char *scheduler_job(void)
{
    static char name[32];
    double job = env_number(KEYS("SLURM_JOB_ID", "SLURM_JOBID"));
    snprintf(name, sizeof name, "slurm-%.0f", job);
    return job < 0 ? NULL : name;
}

/* What all ranks of one launch have in common, and no other launch. Yours to free. */
static char *launch_name(void)
{
    const char *mpi = env_text("PMIX_NAMESPACE") ? env_text("PMIX_NAMESPACE")
                                                 : env_text("OMPI_MCA_ess_base_jobid");
    if (mpi && env_text("OMPI_COMM_WORLD_RANK"))
        return scheduler_job() ? xasprintf("%s.mpi-%s", scheduler_job(), mpi)
                               : xasprintf("mpi-%s", mpi);
    if (scheduler_job())
        return slurm_step() >= 0 ? xasprintf("%s.%.0f", scheduler_job(), slurm_step())
                                 : xstrdup(scheduler_job());
    return mpi ? xasprintf("mpi-%s", mpi) : NULL;
}

void launcher_put_facts(pmx_value *facts, const char *group)
{
    AUTO_FREE char *job = under_launcher() ? launch_name() : NULL;
    if (group && *group)
        pmx_put_text(facts, "group", group);
    else if (under_launcher())
        pmx_put_text(facts, "group", job ? job : "mpi");
    if (job)
        pmx_put_text(facts, "job", job);
    if (under_launcher())
        pmx_put_number(facts, "rank", own_rank());
    if (under_launcher() && rank_count() > 0)
        pmx_put_number(facts, "rank_count", rank_count());
}
