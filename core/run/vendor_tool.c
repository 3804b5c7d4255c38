#include "core/run/vendor_tool.h"

#include "core/base/error.h"
#include "core/base/pulse.h"
#include "core/config/config.h"
#include "core/run/current_run.h"
#include "core/run/launch_steps.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SAVE_AFTER_CANCEL_SEC 5
#define SAVE_AFTER_TIMEOUT_SEC 15
#define LATE_TOOL_SEC 20

static _Noreturn void become_tool(const char *path, const char *const *argv, const char *const *env,
                                  const int streams[2], const struct words *steps, int errors)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(streams[0], STDOUT_FILENO);
    dup2(streams[1], STDERR_FILENO);
    bool arranged = !steps || !launch_arrange(steps);
    signal(SIGINT, SIG_DFL); /* we stop it with that, even where our shell had us ignore it */
    for (; env && *env; env++)
        putenv((char *)*env);
    if (arranged)
        execv(path, (char *const *)argv);
    int number = errno;
    write_all(errors, &number, sizeof number);
    _exit(127);
}

/* -1, with errno, if it could not be executed. */
static pid_t execute(const char *const *argv, const char *const *env, const int streams[2],
                     const struct words *steps)
{
    int ends[2], number = 0;
    AUTO_FREE char *path = find_program(argv[0], NULL);
    if (!path || pipe2(ends, O_CLOEXEC))
        return -1;
    AUTO_CLOSE int errors = ends[0];
    pid_t pid = fork();
    if (!pid)
        become_tool(path, argv, env, streams, steps, ends[1]);
    close_indirect(&ends[1]);
    if (pid < 0 || TEMP_FAILURE_RETRY(read(errors, &number, sizeof number)) <= 0)
        return pid;
    waitpid(pid, NULL, 0);
    errno = number;
    return -1;
}

struct tool *tool_spawn(const char *const *argv, const char *const *env, int out,
                        const struct words *steps)
{
    AUTO_VALUE pmx_value *words = pmx_new_list();
    AUTO_BUF struct buf shown = {0};
    put_words(words, argv);
    buf_command(&shown, words);
    log_line("running %s", buf_text(&shown));

    struct tool *tool = xmalloc(sizeof *tool);
    *tool = (struct tool){
        .name = xstrdup(base_name(argv[0])),
        .output = NO_CAPTURE,
        .stop_at_start = run_cancelled(),
        .tended_at = monotonic_seconds(),
        .left_sec = pmx_number(core_settings(), "tool_timeout_sec", 0) +
                    pmx_number(run_params(), "duration_sec", 0) +
                    pmx_number(run_params(), "start_delay_sec", 0),
    };
    tool->pid = -1;
    if (steps) {
        double duration = pmx_number(run_params(), "duration_sec", INFINITY);
        tool->interrupt_at =
            tool->tended_at + duration + pmx_number(run_params(), "start_delay_sec", 0);
        tool->left_sec += run_program_started();
    }
    if (capture_open(&tool->output))
        tool->pid =
            execute(argv, env, (int[]){out < 0 ? tool->output.out : out, tool->output.out}, steps);
    if (tool->pid < 0) {
        fail_errno("cannot execute %s", argv[0]);
        tool_free(tool);
        return NULL;
    }
    close_once(&tool->output.out);
    pulse_replace_group(0, -tool->pid);
    return tool;
}

void tool_tend(struct tool *tool, const struct program *program)
{
    capture_read(&tool->output);
    double now = monotonic_seconds(), passed = now - tool->tended_at;
    tool->tended_at = now;
    if (program && program->state != PROGRAM_ABSENT)
        return; /* its time stands still, and a stop is for the program */
    tool->left_sec -= passed;
    int stop = run_cancelled();
    double grace = stop == PMX_CANCELLED ? SAVE_AFTER_CANCEL_SEC : SAVE_AFTER_TIMEOUT_SEC;
    if (tool->left_sec < 0)
        stopping_plan(&tool->stopping, SIGTERM, 0, 1);
    else if (stop && stop != tool->stop_at_start)
        stopping_plan(&tool->stopping, program && program->facts ? 0 : SIGINT, 0, grace);
    else if (tool->interrupt_at > 0 && now > tool->interrupt_at)
        stopping_plan(&tool->stopping, SIGINT, 0, grace);
    else if (stop == PMX_CANCELLED)
        stopping_plan(&tool->stopping, 0, 0, LATE_TOOL_SEC);
    stopping_tend(&tool->stopping, tool->pid);
}

int tool_conclude(struct tool *tool, pmx_value *outcome)
{
    if (tool->interrupt_at > 0)
        run_program_ended();
    capture_read(&tool->output);
    AUTO_FREE char *text = capture_text(&tool->output);
    bool signalled = WIFSIGNALED(tool->status);
    pmx->value_put(outcome, signalled ? "exit_code" : "signal", NULL);
    pmx_put_number(outcome, signalled ? "signal" : "exit_code",
                   signalled ? WTERMSIG(tool->status) : WEXITSTATUS(tool->status));
    pmx_put_text(outcome, "output", text);
    if (tool->left_sec < 0)
        return fail(PMX_TIMEOUT, "If it is only slow, raise tool_timeout_sec in [core].",
                    "%s did not finish within %g s, and was ended", tool->name,
                    pmx_number(core_settings(), "tool_timeout_sec", 0));
    if (signalled && WTERMSIG(tool->status) == SIGKILL && tool->stopping.kill_at > 0)
        return fail(run_cancelled(), "Give it a shorter run, or more time.",
                    "%s did not stop when the request %s, and was ended with its data", tool->name,
                    run_cancelled() == PMX_TIMEOUT ? "timed out" : "was cancelled");
    return PMX_OK;
}

void tool_free(struct tool *tool)
{
    if (!tool)
        return;
    pulse_replace_group(-tool->pid, 0);
    capture_close(&tool->output);
    free(tool->name);
    free(tool);
}
