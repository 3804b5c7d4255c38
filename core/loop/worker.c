#include "core/loop/worker.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/scratch.h"
#include "core/base/signals.h"
#include "core/base/value.h"
#include "core/config/config.h"
#include "core/operations/operations.h"
#include "core/run/current_run.h"
#include "core/run/descendants.h"
#include "core/run/process.h"
#include "core/run/terminal.h"
#include "core/store/jobs.h"
#include "core/store/store.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/host.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#define LONGEST_TICK_SEC 0.5 /* a longer gap means that we were suspended, and the worker too */
#define PLAIN_CANCEL_SEC 0.5
#define DEAF_AFTER_CANCEL_SEC 5 /* while it neither asks whether to stop, nor works */
#define LONGEST_CANCEL_SEC 120
#define WEIGHING_SEC 0.05
#define MB 1048576.0

/* The frontend's descriptors are close-on-exec. The others are a launcher's, for the program. */
static void close_hosts_descriptors(int keep)
{
    AUTO_WORDS struct words names = {0};
    list_dir("/proc/self/fd", &names);
    for (size_t i = 0; i < names.count; i++) {
        int fd = atoi(names.items[i]);
        if (fd > STDERR_FILENO && fd != keep && fcntl(fd, F_GETFD) == FD_CLOEXEC)
            close(fd);
    }
}

static void arrange_streams(uint32_t flags)
{
    if (!(flags & PMX_SHARE_STDIO)) {
        AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
        dup2(nothing, STDIN_FILENO);
    }
    if (!(flags & PMX_SHARE_STDIO) || (flags & PMX_STDOUT_TO_STDERR))
        dup2(STDERR_FILENO, STDOUT_FILENO);
}

void assignment_record(const struct assignment *assignment, const pmx_value *answer)
{
    if (*assignment->promised_id)
        job_save(assignment->promised_id, pmx_text(assignment->operation, "name", ""),
                 assignment->params, answer);
}

static int work(const struct assignment *assignment, pid_t host, int out)
{
    assignment_record(assignment, NULL);
    arrange_streams(assignment->flags);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    run_configure(assignment->flags & PMX_SHARE_STDIO, assignment->default_timeout_sec);
    if (pmx_flag(assignment->operation, "stores"))
        store_promise_id(assignment->promised_id);

    AUTO_VALUE pmx_value *answer = pmx_new_map();
    int status = operation_run(assignment->operation, assignment->params, pmx_map(answer, "reply"));
    if (status)
        pmx_put_copy(answer, "error", error_value());
    if (status && status != PMX_REGRESSION)
        value_put(answer, "reply", NULL);
    process_abort_all();
    scratch_remove();
    if (getppid() != host)
        assignment_record(assignment, answer);
    AUTO_FREE char *json = json_print(answer);
    return write_all(out, json, strlen(json)) ? 0 : 1;
}

static _Noreturn void become_worker(const struct assignment *assignment, pid_t host, int out,
                                    const sigset_t *mask)
{
    close_hosts_descriptors(out);
    signals_become_worker(host);
    sigprocmask(SIG_SETMASK, mask, NULL);
    int status = work(assignment, host, out);
    fflush(NULL);
#ifdef __SANITIZE_ADDRESS__
    __lsan_do_leak_check();
#endif
    _exit(status);
}

int worker_start(struct worker *worker, const struct assignment *assignment)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return fail_errno("cannot start a worker");
    AUTO_CLOSE int out = ends[1];
    struct pulse *pulse =
        mmap(NULL, sizeof *pulse, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pulse == MAP_FAILED)
        out_of_memory();
    pulse->fraction = -1;
    sigset_t all, mask;
    sigfillset(&all);
    fflush(NULL);
    sigprocmask(SIG_SETMASK, &all, &mask);
    pid_t host = getpid(), pid = fork();
    if (!pid) {
        own_pulse = pulse;
        become_worker(assignment, host, out, &mask);
    }
    int status = pid < 0 ? fail_errno("cannot start a worker") : PMX_OK;
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (status) {
        close(ends[0]);
        munmap(pulse, sizeof *pulse);
        return status;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *worker = (struct worker){.pid = pid,
                              .fd = ends[0],
                              .pulse = pulse,
                              .looked_at = monotonic_seconds(),
                              .weighed_at = monotonic_seconds(),
                              .kill_at = INFINITY};
    return PMX_OK;
}

void worker_cancel(struct worker *worker, bool keeps_work)
{
    if (worker->cancelled)
        return;
    worker->cancelled = true;
    worker->cancelled_at = monotonic_seconds();
    worker->pulse->cancelled_by_client = !interrupted();
    worker->kill_at = monotonic_seconds() + (keeps_work ? LONGEST_CANCEL_SEC : PLAIN_CANCEL_SEC);
    kill(worker->pid, SIGTERM);
}

void worker_kill(struct worker *worker)
{
    kill(worker->pid, SIGSTOP);
    signal_descendants(worker->pid, SIGKILL, NULL);
    kill(worker->pid, SIGKILL);
}

void worker_relay(const struct worker *worker, int signal)
{
    for (int i = 0; i < PULSE_GROUPS; i++)
        if (worker->pulse->groups[i] > 1)
            kill(-worker->pulse->groups[i], signal);
}

static double max_memory_mb(void)
{
    return pmx_number(core_settings(), "max_memory_mb", floor(machine_memory_bytes() / 2 / MB));
}

static void watch_over(struct worker *worker)
{
    double now = monotonic_seconds();
    bool idle = *worker->pulse->plugin && worker->pulse->beats == worker->beats;
    worker->idle_sec =
        idle ? worker->idle_sec + fmin(now - worker->looked_at, LONGEST_TICK_SEC) : 0;
    worker->beats = worker->pulse->beats;
    worker->looked_at = now;
    worker->hung =
        worker->hung || worker->idle_sec > pmx_number(core_settings(), "hang_timeout_sec", 0);
    if (now - worker->weighed_at > WEIGHING_SEC && !worker->over_memory) {
        worker->weighed_at = now;
        worker->over_memory = process_memory_bytes(worker->pid) > max_memory_mb() * MB;
    }
    double deaf_sec =
        worker->pulse->knows_of_cancel ? worker->idle_sec : now - worker->cancelled_at;
    if (worker->hung || worker->over_memory || now > worker->kill_at ||
        (worker->cancelled && deaf_sec > DEAF_AFTER_CANCEL_SEC))
        worker_kill(worker);
}

static void explain_death(const struct worker *worker, int status)
{
    static const char hint[] = "Try another backend or input, and report this to the author.";
    const char *plugin = worker->pulse->plugin;
    AUTO_FREE char *who = *plugin ? xasprintf("the plugin %.63s", plugin) : xstrdup("the worker");
    if (worker->cancelled)
        fail(PMX_CANCELLED, "Ask again if you need it.", "the request was cancelled");
    else if (worker->hung)
        fail(PMX_TIMEOUT, "If it is only slow, raise hang_timeout_sec in [core].",
             "%s hung: it showed no sign of life for %g s, and was ended", who,
             pmx_number(core_settings(), "hang_timeout_sec", 0));
    else if (worker->over_memory)
        fail(PMX_IO, "Use a smaller input or a shorter run, or raise max_memory_mb in [core].",
             "%s needed more than %.0f MB of memory, and was ended", who, max_memory_mb());
    else if (WIFSIGNALED(status))
        fail(PMX_BACKEND_FAILED,
             WTERMSIG(status) == SIGKILL ? "The system may be out of memory." : hint,
             "%s crashed: %s", who, strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) == EXIT_NO_MEMORY)
        fail(PMX_IO, "Free some memory, or raise the limit (ulimit -v).", "%s ran out of memory",
             who);
    else
        fail(PMX_BACKEND_FAILED, hint, "%s exited with status %d, without an answer", who,
             WEXITSTATUS(status));
}

static pmx_value *clear_up_after(const struct worker *worker, int status)
{
    for (int i = 0; i < PULSE_GROUPS; i++) {
        pid_t group = abs(worker->pulse->groups[i]);
        if (group > 1) {
            terminal_take_back(group);
            kill(-group, SIGKILL);
        }
    }
    store_sweep();
    scratch_sweep();
    explain_death(worker, status);
    pmx_value *answer = pmx_new_map();
    pmx_put_copy(answer, "error", error_value());
    return answer;
}

pmx_value *worker_tend(struct worker *worker)
{
    int status = 0;
    bool ended = waitpid(worker->pid, &status, WNOHANG) != 0;
    if (worker->fd >= 0 &&
        (read_fd(worker->fd, &worker->answer, SIZE_MAX) || errno != EAGAIN || ended))
        close_once(&worker->fd);
    if (!ended) {
        watch_over(worker);
        return NULL;
    }
    pmx_value *answer = json_parse_own(worker->answer.data, worker->answer.length);
    if (!answer)
        answer = clear_up_after(worker, status);
    buf_free(&worker->answer);
    munmap(worker->pulse, sizeof *worker->pulse);
    return answer;
}
