#include "plugins/recipes/collect.h"

#include "plugins/recipes/importers.h"
#include "plugins/recipes/output.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

#define LOOK_AGAIN_MS 10
#define NOTABLE_SEC 0.2
#define UNTIL_CTRL_C_SEC 1000000
#define FAILURE_HINT                                                                               \
    "Check that the tool can measure this program, and that the run is long enough for it. "       \
    "verbose = true in [core] shows its command line."

struct job {
    const struct recipe *recipe;
    const struct step *step;
    const pmx_value *params;
    pmx_result *result;
    char *output;
    struct tool_run run;
};

/* A tool must not wait in a window of its own, as heaptrack would. The program may open one. */
static const char *const displays[] = {"DISPLAY", "WAYLAND_DISPLAY"};
/* A library that the tool preloads is meant for the program, not for the stub before it. */
static const char *const tool_environment[] = {"DISPLAY", "WAYLAND_DISPLAY",
                                               "PROFMUX_PASS_PRELOAD=1", NULL};

static int fill_program(const struct job *job, struct words *words)
{
    AUTO_WORDS struct words env = {0};
    for (size_t i = 0; i < COUNT_OF(displays); i++)
        if (pmx->program_getenv(displays[i]))
            words_printf(&env, "%s=%s", displays[i], pmx->program_getenv(displays[i]));
    words_add(&env, "PROFMUX_PASS_PRELOAD");
    if (!job->recipe->follows_children)
        words_add(&env, "PROFMUX_STUB=exec");
    return add_program_stub(words, job->result, words_argv(&env));
}

static double frequency_of(const struct job *job)
{
    if (!command_has(&job->step->command, FREQUENCY_HZ))
        return 0;
    return pmx_number(job->params, "frequency_hz", job->recipe->frequency_hz);
}

static int make_argv(const struct job *job, struct words *argv)
{
    AUTO_FILLING struct filling filling = {0};
    int pid = (int)pmx_number(job->params, "pid", 0);
    words_add(&filling.of[OUTPUT], job->output);
    words_printf(&filling.of[PID], "%d", pid);
    /* Many tools take whole seconds only. */
    words_printf(&filling.of[DURATION_SEC], "%.0f",
                 ceil(pmx_number(job->params, "duration_sec", UNTIL_CTRL_C_SEC)));
    words_printf(&filling.of[FREQUENCY_HZ], "%.0f", frequency_of(job));
    if (add_extra_args(&filling.of[TOOL_ARGS], pmx_get(job->params, "tool_args"),
                       KEYS("o", "output", "file", "p", "pid", "f", "format", "r", "rate")) ||
        (pid ? check_process_exists(pid) : fill_program(job, &filling.of[PROGRAM])))
        return pmx->status();
    command_fill(&job->step->command, job->step->tool, &filling, argv);
    return PMX_OK;
}

/* A tool that was told no duration is stopped as its user would stop it, with Ctrl-C. */
static void interrupt_after(pmx_process *tool, double seconds)
{
    double end = monotonic_seconds() + seconds;
    while (monotonic_seconds() < end)
        if (pmx->process_wait(tool, -1, fmax(end - monotonic_seconds(), 0)))
            return;
    kill(-pmx->process_id(tool), SIGINT);
}

static bool program_has_ended(const struct job *job)
{
    return pmx_get(pmx->result_info(job->result), "elapsed_sec");
}

/* What a tool leaves running becomes a child of this process. */
static bool has_children(void)
{
    siginfo_t ignored;
    return !waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT);
}

/* Either may be done first: py-spy leaves with the last Python process, and heaptrack stays. */
static void wait_for_both(const struct job *job, pmx_process *tool)
{
    bool is_heaptrack = same(base_name(job->step->tool), "heaptrack");
    while (!pmx->process_wait(tool, -1, -1))
        if (is_heaptrack && program_has_ended(job))
            wake_heaptrack(pmx->process_id(tool));
    double tool_ended_at = monotonic_seconds();
    while (!program_has_ended(job) && has_children()) {
        poll(NULL, 0, LOOK_AGAIN_MS);
        pmx->process_wait(tool, -1, 0);
    }
    double unmeasured_sec = monotonic_seconds() - tool_ended_at;
    if (unmeasured_sec > NOTABLE_SEC)
        add_line(pmx->result_info(job->result), "warnings",
                 "%s stopped %.1f s before the program did, and that part is not in the profile.",
                 job->recipe->name, unmeasured_sec);
}

static int run_step(struct job *job)
{
    AUTO_WORDS struct words argv = {0};
    const struct command *command = &job->step->command;
    bool attached = job->step == &job->recipe->attach;
    if (make_argv(job, &argv))
        return pmx->status();
    double start = monotonic_seconds();
    pmx_process *tool = start_writing(words_argv(&argv), tool_environment,
                                      command_has(command, OUTPUT) ? NULL : job->output);
    if (tool && attached && !command_has(command, DURATION_SEC))
        interrupt_after(tool, pmx_number(job->params, "duration_sec", UNTIL_CTRL_C_SEC));
    if (tool && !attached)
        wait_for_both(job, tool);
    if (finish_tool(tool, job->step->tool, &job->run))
        return pmx->status();
    if (attached)
        pmx_put_number(pmx->result_info(job->result), "elapsed_sec", monotonic_seconds() - start);
    return PMX_OK;
}

/* Where the program's end could not be seen, most tools pass it on as their own. */
static void account_for_status(const struct job *job)
{
    pmx_value *info = pmx->result_info(job->result);
    const struct tool_run *run = &job->run;
    bool launched = job->step == &job->recipe->launch;
    bool stopped_by_us =
        pmx->cancelled() || run->signal == SIGINT ||
        pmx_number(job->params, "duration_sec", INFINITY) <= pmx_number(info, "elapsed_sec", 0);
    bool program_failed = pmx_number(info, "app_exit_code", 0) != 0 || pmx_get(info, "app_signal");
    if (stopped_by_us || program_failed)
        return;
    if (launched && !pmx_get(info, "app_exit_code")) {
        if (run->signal)
            pmx_put_number(info, "app_signal", run->signal);
        else
            pmx_put_number(info, "app_exit_code", run->exit_code);
        add_line(info, "notes",
                 "The exit status is that of %s: the program's own could not be seen.", run->name);
    } else if (!tool_succeeded(run)) {
        fail_tool(run, PMX_BACKEND_FAILED, FAILURE_HINT, NULL);
        add_line(info, "warnings", "The profile may be incomplete: %s",
                 pmx_text(pmx->error(), "message", ""));
    }
}

static int measure(struct job *job)
{
    pmx_value *info = pmx->result_info(job->result);
    if (run_step(job))
        return pmx->status();
    if (!program_has_ended(job))
        return fail_tool(&job->run, PMX_BACKEND_FAILED, FAILURE_HINT,
                         "ended before the program did");
    AUTO_FREE char *written = find_written(job->output);
    if (!written || (is_empty_file(written) && !tool_succeeded(&job->run) && !pmx->cancelled()))
        return fail_tool(&job->run, PMX_BACKEND_FAILED, FAILURE_HINT, "wrote no profile");
    account_for_status(job);
    if (frequency_of(job))
        pmx_put_number(info, "frequency_hz", frequency_of(job));
    else if (pmx_get(job->params, "frequency_hz"))
        add_line(info, "warnings", "`frequency_hz` had no effect: the recipe has no place for it.");
    return import_output(job->recipe, written, frequency_of(job), job->result);
}

int recipe_collect(const pmx_value *params, pmx_result *result)
{
    AUTO_RECIPE struct recipe recipe = {0};
    if (recipe_load(&recipe) || recipe_accepts(&recipe, params) || !pmx->scratch_dir())
        return pmx->status();
    AUTO_FREE char *folder = xasprintf("%s/recipe-XXXXXX", pmx->scratch_dir());
    if (!mkdtemp(folder))
        return fail_errno("cannot make %s", folder);
    AUTO_FREE char *output = xasprintf("%s/%s", folder, recipe.name);
    struct job job = {.recipe = &recipe,
                      .step = recipe_step(&recipe, params),
                      .params = params,
                      .result = result,
                      .output = output};
    int status = measure(&job);
    tool_run_free(&job.run);
    remove_tree(folder);
    return status;
}
