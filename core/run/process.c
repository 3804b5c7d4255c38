#include "core/run/process.h"

#include "core/base/error.h"
#include "core/base/signals.h"
#include "core/run/current_run.h"
#include "core/run/launch_steps.h"
#include "core/run/vendor_tool.h"
#include <profmux/sdk/alloc.h>

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_SEC 0.05
#define MOST_PROCESSES 8
#define FDS_PER_PROCESS 3

/* A program, a tool, or a tool with the program that it runs through the stub. */
struct pmx_process {
    pid_t pid; /* 0: this place is free */
    struct program *program;
    struct tool *tool;
    bool ended;
};

static pmx_process processes[MOST_PROCESSES];
static struct program *offered;
#define EACH_PROCESS(process)                                                                      \
    for (pmx_process *process = processes; process < processes + MOST_PROCESSES; process++)

static pmx_process *find(pid_t pid)
{
    EACH_PROCESS (process)
        if (process->pid == pid && !process->ended)
            return process;
    return NULL;
}

static bool is_followed(pid_t pid)
{
    return find(pid);
}

static pmx_process *free_place(void)
{
    if (!find(0))
        fail(PMX_BACKEND_FAILED, "Report this to the plugin's author.",
             "a plugin may have at most %d processes at once", MOST_PROCESSES);
    return find(0);
}

pmx_process *process_start_program(pmx_result *result, const char *const *env)
{
    return process_start_program_under(result, env, NULL);
}

pmx_process *process_start_program_under(pmx_result *result, const char *const *env,
                                         const char *const *wrapper)
{
    pmx_process *process = free_place();
    struct program *program = process ? program_new(result, env, wrapper) : NULL;
    if (!program || program_spawn(program)) {
        program_free(program);
        return NULL;
    }
    *process = (pmx_process){.pid = program->pid, .program = program};
    return process;
}

const char *const *process_offer_stub(pmx_result *result, const char *const *env)
{
    program_free(offered);
    offered = program_new(result, env, NULL);
    return offered && !program_listen(offered) ? words_argv(&offered->stub_words) : NULL;
}

pmx_process *process_start_tool(const char *const *argv, const char *const *env)
{
    return process_start_tool_to(argv, env, -1);
}

pmx_process *process_start_tool_to(const char *const *argv, const char *const *env, int out)
{
    pmx_process *process = free_place();
    bool no_stub = offered && launch_step(&offered->steps, STEP_NO_STUB);
    struct tool *tool =
        process ? tool_spawn(argv, env, out, no_stub ? &offered->steps : NULL) : NULL;
    if (!tool)
        return NULL;
    if (no_stub) {
        program_free(offered);
        offered = NULL;
    }
    *process = (pmx_process){.pid = tool->pid, .program = offered, .tool = tool};
    offered = NULL;
    return process;
}

int32_t process_id(const pmx_process *process)
{
    return process->pid;
}

/* The next change of a child that is ours to take, or 0. A ptrace stop is the tracer's. */
static pid_t peek(idtype_t type, pid_t pid, bool *traced_stop)
{
    siginfo_t info = {0};
    waitid(type, (id_t)pid, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL);
    *traced_stop = info.si_pid && info.si_code == CLD_TRAPPED;
    return *traced_stop ? 0 : info.si_pid;
}

static void take_change(pid_t pid)
{
    int status;
    struct rusage usage;
    pmx_process *process = find(pid);
    if (wait4(pid, &status, WNOHANG | WUNTRACED | __WALL, &usage) <= 0 || !process)
        return;
    process->ended = !WIFSTOPPED(status);
    if (process->tool)
        process->tool->status = status;
    else
        program_changed(process->program, status, &usage);
}

/* Gives whether a ptrace stop waits. */
static bool reap(void)
{
    bool traced_stop, ignored;
    for (pid_t pid; (pid = peek(P_ALL, 0, &traced_stop));)
        take_change(pid);
    EACH_PROCESS (process) /* their ends may hide behind that stop */
        if (traced_stop && process->pid && !process->ended && peek(P_PID, process->pid, &ignored))
            take_change(process->pid);
    return traced_stop;
}

static void sleep_on(int fd, double seconds)
{
    struct pollfd fds[2 + MOST_PROCESSES * FDS_PER_PROCESS] = {{fd, POLLIN, 0},
                                                               {signals_fd(), POLLIN, 0}};
    size_t count = 2;
    EACH_PROCESS (process) {
        const struct program *program = process->program;
        if (program) {
            int stubs = program->state == PROGRAM_ABSENT ? program->listener : -1;
            fds[count++] = (struct pollfd){program->link >= 0 ? program->link : stubs, POLLIN, 0};
            fds[count++] = (struct pollfd){program->output.in, POLLIN, 0};
        }
        if (process->tool)
            fds[count++] = (struct pollfd){process->tool->output.in, POLLIN, 0};
    }
    ppoll(fds, count, &(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
    if (fds[1].revents)
        signals_drain();
}

int32_t process_wait(pmx_process *process, int fd, double timeout_sec)
{
    if (process && process->program)
        program_release(process->program);
    bool traced_stop = reap();
    if (!traced_stop && !(process ? process->ended : run_cancelled())) {
        sleep_on(fd, timeout_sec < 0 ? TICK_SEC : fmin(timeout_sec, TICK_SEC));
        reap();
    }
    EACH_PROCESS (other) {
        if (other->program && (other->tool || other->program->state != PROGRAM_HELD))
            program_tend(other->program);
        if (other->tool && !other->ended)
            tool_tend(other->tool, other->program);
    }
    bool stop = run_cancelled();
    return process ? process->ended : stop;
}

static void release(pmx_process *process)
{
    program_free(process->program);
    tool_free(process->tool);
    *process = (pmx_process){0};
}

int process_finish(pmx_process *process, pmx_value *outcome)
{
    while (!process_wait(process, -1, -1))
        continue;
    struct program *program = process->program;
    bool cut_short = process->tool && (process->tool->stopping.kill_at > 0 ||
                                       (program && program->state != PROGRAM_ABSENT));
    if (program && !process->tool)
        program->left_running = count_new_survivors(is_followed);
    int status = program ? program_conclude(program, process->tool ? NULL : outcome) : PMX_OK;
    if (cut_short || (program && program_leaves_nothing(program)))
        end_descendants(is_followed);
    if (process->tool && !status)
        status = tool_conclude(process->tool, outcome);
    release(process);
    return status;
}

void process_abort(pmx_process *process)
{
    if (!process)
        return;
    if (!process->ended)
        signal_tree(process->pid, SIGKILL);
    release(process);
    end_descendants(is_followed);
}

void process_abort_all(void)
{
    program_free(offered);
    offered = NULL;
    EACH_PROCESS (process)
        if (process->pid)
            process_abort(process);
    if (!run_shares_stdio())
        end_descendants(NULL);
}
