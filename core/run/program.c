#include "core/run/program.h"

#include "core/base/error.h"
#include "core/base/installation.h"
#include "core/base/pulse.h"
#include "core/base/scratch.h"
#include "core/base/signals.h"
#include "core/base/value.h"
#include "core/result/result.h"
#include "core/run/current_run.h"
#include "core/run/input.h"
#include "core/run/launch_steps.h"
#include "core/run/terminal.h"
#include <profmux/sdk/facts.h>
#include <profmux/sdk/file.h>
#include <profmux/sdk/host.h>
#include <profmux/sdk/parallel_job.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE_SEC 0.5
#define WRAPPER_GRACE_SEC 5 /* it writes its data as it ends */
/* A scheduler's signal reaches the program too, which may want to write a checkpoint. */
#define LAUNCHER_ASK_SEC 5
#define LAUNCHER_KILL_SEC 20
#define TAIL_BYTES 2000
#define OUTPUT_FILE "program-output.log"

struct program *program_new(pmx_result *result, const char *const *env, const char *const *wrapper)
{
    struct program *program = xmalloc(sizeof *program);
    *program = (struct program){.result = result,
                                .listener = -1,
                                .link = -1,
                                .pidfd = -1,
                                .output = NO_CAPTURE,
                                .grace_sec = wrapper ? WRAPPER_GRACE_SEC : GRACE_SEC,
                                .own_group = !under_launcher()};
    int status = launch_plan(run_params(), env, wrapper, &program->steps);
    if (!status && !run_shares_stdio() && !capture_open(&program->output))
        status = fail_errno("cannot capture the program's output");
    program->in_place = launch_step(&program->steps, STEP_IN_PLACE);
    if (!status)
        return program;
    program_free(program);
    return NULL;
}

static bool brief_stub(const struct program *program)
{
    AUTO_CLOSE int steps = memfd_create("steps", MFD_CLOEXEC);
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < program->steps.count; i++)
        buf_add(&text, program->steps.items[i], strlen(program->steps.items[i]) + 1);
    int out = program->output.out;
    int fds[] = {STDIN_FILENO, out < 0 ? STDOUT_FILENO : out, out < 0 ? STDERR_FILENO : out, steps};
    return write_all(steps, text.data, text.length) && !lseek(steps, 0, SEEK_SET) &&
           stub_send_fds(program->link, fds);
}

static void tell_stub(const struct program *program, char byte)
{
    send(program->link, &byte, 1, MSG_NOSIGNAL);
}

/* Takes one report. False if there is none. */
static bool hear_stub(struct program *program, int flags)
{
    struct stub_report news;
    ssize_t got = TEMP_FAILURE_RETRY(recv(program->link, &news, sizeof news, flags));
    if (got != sizeof news) {
        if (got >= 0 || errno != EAGAIN)
            close_once(&program->link);
        return false;
    }
    if (news.event == STUB_HELD) {
        program->pid = news.pid;
        program->state = PROGRAM_HELD;
        close_once(&program->pidfd);
        if (program->in_place)
            program->pidfd = (int)syscall(SYS_pidfd_open, news.pid, 0);
        if (program->own_group)
            pulse_replace_group(0, program->pid);
    } else if (news.event == STUB_FAILED) {
        program->failure = news;
    } else {
        program_changed(program, news.status, &news.usage);
        program->left_running = news.left_running;
        if (news.event == STUB_ENDED)
            tell_stub(program, program_leaves_nothing(program));
    }
    return true;
}

static int explain_failure(const struct program *program)
{
    const char *name = value_text(value_next(pmx_get(run_params(), "command"), NULL));
    errno = program->failure.status;
    if (program->failure.step == STEP_CPUS)
        return fail(PMX_INVALID_ARGUMENT, "`taskset -pc $$` shows the CPUs that you may use.",
                    "`affinity` '%s' names no usable CPU", pmx_text(run_params(), "affinity", ""));
    if (program->failure.step == STEP_DIRECTORY)
        return fail_errno("cannot enter the working folder");
    if (program->failure.step == STEP_INPUT)
        return fail_errno("cannot read `stdin` %s", launch_step(&program->steps, STEP_INPUT));
    if (program->failure.step == STEP_OUTPUT)
        return fail_errno("cannot write `stdout` %s", launch_step(&program->steps, STEP_OUTPUT));
    if (errno == ENOENT)
        return fail(PMX_NOT_FOUND, "A script's #! line must name an installed interpreter.",
                    "cannot execute '%s': its interpreter or loader is missing", name);
    if (errno == ENOEXEC)
        return fail(PMX_INVALID_ARGUMENT,
                    "Give a script a #! line; build a binary for this machine.",
                    "cannot execute '%s': its format is unknown", name);
    return fail_errno("cannot execute '%s'", name);
}

int program_spawn(struct program *program)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return fail_errno("cannot launch the program");
    program->link = ends[0];
    AUTO_FREE char *address = xasprintf(STUB_DIRECT "%d", ends[1]);
    pid_t stub = brief_stub(program) ? fork() : -1;
    if (!stub) {
        fcntl(ends[1], F_SETFD, 0);
        execl("/proc/self/exe", "profmux", address, NULL);
        _exit(1);
    }
    close_indirect(&ends[1]);
    if (stub < 0)
        return fail_errno("cannot launch the program");
    TEMP_FAILURE_RETRY(waitpid(stub, NULL, 0));
    close_once(&program->output.out);
    hear_stub(program, 0);
    if (program->state == PROGRAM_HELD)
        return PMX_OK;
    if (program->failure.step)
        return explain_failure(program);
    return fail(PMX_IO, "Check that /proc is mounted, and the limits on open files and memory.",
                "cannot launch the program: its stub did not start");
}

int program_listen(struct program *program)
{
    static unsigned made;
    if (launch_step(&program->steps, STEP_NO_STUB)) {
        words_add_list(&program->stub_words, pmx_get(run_params(), "command"));
        free(program->stub_words.items[0]);
        program->stub_words.items[0] = xstrdup(launch_step(&program->steps, STEP_PROGRAM));
        return PMX_OK;
    }
    const char *dir = scratch_dir();
    if (!dir)
        return error_status();
    words_printf(&program->stub_words, "%s/profmux-stub", dir);
    words_printf(&program->stub_words, "%s/%u" STUB_SUFFIX, dir, ++made);
    /* If profmux was upgraded under a running server, its file has no name any more. */
    AUTO_FREE char *running = xasprintf("/proc/%d/exe", (int)getpid());
    if (!symlink(is_file(executable_path()) ? executable_path() : running,
                 program->stub_words.items[0]) ||
        errno == EEXIST)
        program->listener = stub_socket(program->stub_words.items[1], true);
    return program->listener < 0 ? fail_errno("cannot set up the stub in %s", dir) : PMX_OK;
}

void program_release(struct program *program)
{
    if (program->state != PROGRAM_HELD)
        return;
    if (run_shares_stdio() && program->own_group)
        terminal_offer(program->pid);
    if (!run_cancelled())
        run_program_started();
    if (!launch_step(&program->steps, STEP_INPUT))
        input_rewind();
    program->state = PROGRAM_RUNNING;
    program->stopping = (struct stopping){0};
    program->started_at = monotonic_seconds();
    tell_stub(program, 0);
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

/* Gives the facts of this end to fill further, or NULL if an earlier bad one stands. */
static pmx_value *mark_ended(struct program *program)
{
    program->state = PROGRAM_ABSENT;
    run_program_ended();
    pulse_replace_group(program->pid, 0);
    if (run_shares_stdio())
        terminal_take_back(program->pid);
    if (run_failed(program->facts))
        return NULL;
    value_free(program->facts);
    program->facts = pmx_new_map();
    value_pick(program->facts, run_params(), KEYS("accept_exit_codes"));
    pmx_put_number(program->facts, "elapsed_sec", monotonic_seconds() - program->started_at);
    return program->facts;
}

void program_changed(struct program *program, int status, const struct rusage *usage)
{
    if (WIFSTOPPED(status)) {
        if (run_shares_stdio() && program->own_group)
            terminal_follow_stop(program->pid, WSTOPSIG(status));
        return;
    }
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    /* Ctrl-C reached only the program. It was meant for us, and for whoever runs us, too. */
    if (run_shares_stdio() && terminal_take_back(program->pid)) {
        if (signal == SIGINT)
            kill(0, SIGINT);
        if (signal == SIGINT || (!signal && WEXITSTATUS(status) == 128 + SIGINT))
            interrupt_self();
    }
    pmx_value *facts = mark_ended(program);
    pmx_put_number(facts, "user_time_sec", seconds(usage->ru_utime));
    pmx_put_number(facts, "system_time_sec", seconds(usage->ru_stime));
    pmx_put_number(facts, "max_rss_bytes", (double)usage->ru_maxrss * 1024);
    if (program->past_duration && (!signal || signal == SIGTERM || signal == SIGKILL))
        return; /* we ended it, as asked: that is no failure */
    pmx_put_number(facts, signal ? "app_signal" : "app_exit_code",
                   signal ? signal : WEXITSTATUS(status));
}

static void hear_stubs(struct program *program)
{
    if (program->listener >= 0 && program->link < 0 && program->state == PROGRAM_ABSENT) {
        program->link = accept4(program->listener, NULL, NULL, SOCK_CLOEXEC);
        if (program->link >= 0 && !brief_stub(program))
            close_once(&program->link);
    }
    while (program->link >= 0 && hear_stub(program, MSG_DONTWAIT))
        program_release(program);
    /* With no stub left to report, all we can see is that it is gone. */
    struct process_stat stat;
    if (program->listener >= 0 && program->link < 0 && program->state == PROGRAM_RUNNING &&
        (read_process_stat(program->pid, &stat) ? stat.state == 'Z' : getpgid(program->pid) < 0)) {
        pmx_value *facts = mark_ended(program);
        if (!program->in_place)
            pmx_put_number(facts, "app_signal", SIGKILL);
    }
}

void program_tend(struct program *program)
{
    hear_stubs(program);
    capture_read(&program->output);
    if (program->result && program->facts) /* tells a backend whose tool outlasts the program */
        value_pick(program->result->info, program->facts, KEYS("elapsed_sec"));
    if (program->state != PROGRAM_RUNNING)
        return;
    int stop = run_cancelled();
    double planned = pmx_number(run_params(), "duration_sec", 0);
    if (!stop && planned > 0 &&
        monotonic_seconds() - program->started_at >
            planned + pmx_number(run_params(), "start_delay_sec", 0))
        program->past_duration = true;
    if (stop == PMX_CANCELLED && under_launcher() && !own_pulse->cancelled_by_client)
        stopping_plan(&program->stopping, SIGTERM, LAUNCHER_ASK_SEC, LAUNCHER_KILL_SEC);
    else if (stop || program->past_duration)
        stopping_plan(&program->stopping, SIGTERM, 0, program->grace_sec);
    stopping_tend(&program->stopping, program->pid);
}

/* On a terminal, a program that ended by itself may leave a daemon, as it would without us. */
bool program_leaves_nothing(const struct program *program)
{
    return !run_shares_stdio() || program->past_duration || run_cancelled();
}

static void keep_output(const struct program *program, pmx_value *facts)
{
    AUTO_FREE char *text = capture_text(&program->output);
    size_t length = strlen(text);
    AUTO_FREE char *path = xasprintf("%s/" OUTPUT_FILE, program->result->dir);
    if (length && !write_file(path, text, length))
        add_line(facts, "notes", "The program's output could not be kept: %s.", strerror(errno));
    if (length && (run_failed(facts) || run_cancelled() || program->in_place))
        pmx_put_text(facts, "output_tail", text + (length > TAIL_BYTES ? length - TAIL_BYTES : 0));
}

/* A program in its stub's place is the tool's child, so we cannot wait for it. */
static void recover_status(struct program *program)
{
    int status;
    if (!program->facts || program->past_duration || !read_exit_status(program->pidfd, &status))
        return;
    if (WIFSIGNALED(status))
        pmx_put_number(program->facts, "app_signal", WTERMSIG(status));
    else
        pmx_put_number(program->facts, "app_exit_code", WEXITSTATUS(status));
}

int program_conclude(struct program *program, pmx_value *outcome)
{
    program_tend(program);
    if (program->failure.step)
        return explain_failure(program);
    recover_status(program);
    if (pmx_get(program->facts, "app_exit_code"))
        pmx_put_copy(outcome, "exit_code", pmx_get(program->facts, "app_exit_code"));
    if (pmx_get(program->facts, "app_signal"))
        pmx_put_copy(outcome, "signal", pmx_get(program->facts, "app_signal"));
    if (!program->result || !program->result->dir)
        return PMX_OK;
    pmx_value *facts = program->result->info;
    put_all(facts, program->facts);
    if (program->past_duration)
        add_line(facts, "notes", "The program was ended when `duration_sec` was over.");
    if (program->left_running && !program->past_duration && !run_cancelled()) {
        pmx_put_number(facts, "left_running", program->left_running);
        add_line(facts, "warnings",
                 "The program ended while processes that it had started were still running. Their "
                 "remaining work is not measured: have it wait for them.");
    }
    if (input_was_missed())
        add_line(facts, "warnings",
                 "Standard input is a pipe, and later runs miss what the first one read. If the "
                 "program reads it, save it to a file and give that as `stdin`.");
    keep_output(program, facts);
    return PMX_OK;
}

void program_free(struct program *program)
{
    if (!program)
        return;
    if (program->state != PROGRAM_ABSENT)
        mark_ended(program);
    close_once(&program->listener);
    close_once(&program->link);
    close_once(&program->pidfd);
    capture_close(&program->output);
    words_free(&program->steps);
    words_free(&program->stub_words);
    value_free(program->facts);
    free(program);
}
