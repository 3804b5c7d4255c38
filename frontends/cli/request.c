#include "frontends/cli/request.h"

#include "frontends/cli/progress.h"
#include "frontends/cli/prose.h"
#include "frontends/cli/syntax.h"
#include "frontends/cli/terminal.h"
#include "frontends/common/refused_advice.h"
#include <profmux/sdk/file.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

struct exchange {
    pmx_value *answer;
    struct progress progress;
    const pmx_value *operation;
};

static void on_progress(void *data, const pmx_value *report)
{
    struct exchange *exchange = data;
    AUTO_VALUE pmx_value *respelled = pmx->value_copy(report);
    respell_messages(respelled, exchange->operation, spell_for_shell);
    progress_update(&exchange->progress, respelled);
}

static void on_done(void *data, const pmx_value *reply, const pmx_value *error)
{
    struct exchange *exchange = data;
    exchange->answer = pmx_new_map();
    pmx_put_copy(exchange->answer, "reply", reply);
    pmx_put_copy(exchange->answer, "error", error);
}

static pmx_value *exchange(const char *operation, const pmx_value *params, uint32_t flags,
                           enum progress_kind kind)
{
    struct exchange state = {.progress = progress_start(kind),
                             .operation = pmx->describe(operation)};
    struct pmx_request request = {.size = sizeof request,
                                  .flags = flags,
                                  .operation = operation,
                                  .params = params,
                                  .data = &state,
                                  .on_progress = on_progress,
                                  .on_done = on_done};
    pmx->start(&request);
    while (!state.answer)
        pmx->step(progress_show(&state.progress));
    progress_end(&state.progress);
    return state.answer;
}

pmx_value *ask(const char *operation, const pmx_value *params)
{
    return exchange(operation, params, 0, PROGRESS_NONE);
}

pmx_value *last_failure(void)
{
    pmx_value *answer = pmx_new_map();
    pmx_put_copy(answer, "error", pmx->error());
    return answer;
}

/* Leaves the terminal and the caller's pipes, sends the first answer as a line of JSON, and then
 * sees the work through. */
_Noreturn static void work_detached(const char *operation, const pmx_value *params, int to_parent)
{
    setsid();
    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    if (null > STDERR_FILENO)
        close(null);
    struct buf line = {0};
    buf_json(&line, ask(operation, params));
    buf_putc(&line, '\n');
    write_all(to_parent, line.data, line.length);
    close(to_parent);
    while (pmx->step(-1))
        continue;
    _exit(0);
}

/* Reads to the line's end, since a worker may still hold the pipe. */
static pmx_value *read_answer(int fd)
{
    AUTO_BUF struct buf line = {0};
    while (!line.length || line.data[line.length - 1] != '\n') {
        char chunk[4096];
        ssize_t length = read(fd, chunk, sizeof chunk);
        if (length > 0)
            buf_add(&line, chunk, (size_t)length);
        else if (length == 0 || errno != EINTR)
            break;
    }
    pmx_value *answer = pmx->value_parse(buf_text(&line), line.length);
    if (answer)
        return answer;
    pmx->fail(PMX_BACKEND_FAILED, "Run it without --background to see why.",
              "the background process ended without an answer");
    return last_failure();
}

static pmx_value *cannot_detach(void)
{
    fail_errno("cannot start a background process");
    return last_failure();
}

static pmx_value *run_in_background(const char *operation, const pmx_value *params)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return cannot_detach();
    AUTO_CLOSE int from_child = ends[0];
    pid_t child = fork();
    if (child == 0) {
        close(from_child);
        work_detached(operation, params, ends[1]);
    }
    pmx_value *failure = child < 0 ? cannot_detach() : NULL;
    close(ends[1]);
    return failure ? failure : read_answer(from_child);
}

/* The programs of `ab` do not share them: the first run would use up the input, and a slow terminal
 * would count as their time. */
bool program_shares_streams(const pmx_value *operation, const pmx_value *params)
{
    return program_param(operation) && pmx_get(params, "command") &&
           !pmx_flag(params, "background");
}

/* With neither a program nor a duration, only the user at the terminal can end the measuring. */
static bool lasts_until_ctrl_c(const pmx_value *operation, const pmx_value *params)
{
    return err.terminal && program_param(operation) && !pmx_get(params, "command") &&
           !pmx_get(params, "duration_sec");
}

/* `profmux ab ... < input` would judge two programs that had no input. */
static void warn_of_unread_input(const pmx_value *operation, const pmx_value *params,
                                 pmx_value *reply)
{
    bool launches = false;
    PMX_EACH (param, pmx_get(operation, "params"))
        launches |= has_type(param, "command") && pmx_get(params, pmx_text(param, "name", ""));
    int unread = 0;
    if (launches && !pmx_get(params, "stdin") && !isatty(STDIN_FILENO) &&
        !ioctl(STDIN_FILENO, FIONREAD, &unread) && unread)
        add_line(
            reply, "warnings",
            "The program gets nothing of standard input here. To give it a file, use `stdin`.");
}

/* 0 for a pipe or a terminal, where nothing tells who wrote; and for a log that also gets standard
 * error, which is meant to be mixed. */
static off_t size_of_output_file(void)
{
    struct stat file, errors;
    if (fstat(STDOUT_FILENO, &file) || !S_ISREG(file.st_mode))
        return 0;
    bool is_log = !fstat(STDERR_FILENO, &errors) && errors.st_dev == file.st_dev &&
                  errors.st_ino == file.st_ino;
    return is_log ? 0 : file.st_size;
}

/* `profmux collect -- xz -c a > a.xz` ends the archive with our report. */
static void warn_of_mixed_output(const pmx_value *params, off_t size_before, pmx_value *reply)
{
    if (!pmx_get(params, "stdout") && size_of_output_file() > size_before)
        add_line(reply, "warnings",
                 "Standard output is a file that the program wrote to, and this report follows in "
                 "it. To keep the program's output apart, name its file with `stdout`.");
}

pmx_value *run_request(const pmx_value *operation, const pmx_value *params, bool json)
{
    const char *name = pmx_text(operation, "name", "");
    bool shared = program_shares_streams(operation, params);
    uint32_t flags = shared || lasts_until_ctrl_c(operation, params) ? PMX_SHARE_STDIO : 0;
    if (shared && json)
        flags |= PMX_STDOUT_TO_STDERR;
    off_t size_before = size_of_output_file();
    pmx_value *answer =
        pmx_flag(params, "background")
            ? run_in_background(name, params)
            : exchange(name, params, flags, progress_kind_for(operation, shared, json));
    pmx_value *reply = pmx_get(answer, "reply");
    if (reply && !shared)
        warn_of_unread_input(operation, params, reply);
    if (reply && shared && !json)
        warn_of_mixed_output(params, size_before, reply);
    drop_refused_advice(reply);
    drop_refused_advice(pmx_get(answer, "error"));
    if (!json)
        respell_messages(answer, answering_operation(operation, reply), spell_for_shell);
    return answer;
}

pmx_value *plugins_of_kind(const char *kind)
{
    AUTO_VALUE pmx_value *answer = ask("plugins", NULL);
    pmx_value *chosen = pmx_new_list();
    PMX_EACH (plugin, pmx_get(pmx_get(answer, "reply"), "plugins"))
        if (same(pmx_text(plugin, "kind", NULL), kind) && !*pmx_text(plugin, "error", "") &&
            !same(pmx_text(plugin, "name", NULL), "cli"))
            pmx_put_copy(chosen, NULL, plugin);
    return chosen;
}
