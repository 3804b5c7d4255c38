/* What perf is asked about a perf.data: its samples, and its own report. */
#include "plugins/perf/perf.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/text_file.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "PERFILE2"
#define MAGIC_OF_OTHER_BYTE_ORDER "2ELIFREP"
#define PIPE_BYTES (1 << 20)
#define FIELDS "comm,pid,tid,period,event,ip,sym,symoff,dso"

/* Neither the user's perf settings nor a debuginfod server have a say in what is read. */
static const char *const plain_env[] = {"LC_ALL=C", "PERF_CONFIG=/dev/null", "PERF_PAGER=cat",
                                        "DEBUGINFOD_URLS=", NULL};

struct file_header {
    char magic[8];
    uint64_t size, attr_size, attrs_offset, attrs_size, data_offset, data_size;
};

static char *data_path(pmx_result *result)
{
    return xasprintf("%s/" PERF_DATA, pmx->result_dir(result));
}

/* `perf record --threads` and `--kcore` write a folder, with the header in its file "data". */
static bool read_header(const char *path, struct file_header *header, off_t *size)
{
    AUTO_FREE char *file = xasprintf("%s%s", path, is_dir(path) ? "/data" : "");
    AUTO_CLOSE int fd = is_file(file) ? open(file, O_RDONLY | O_CLOEXEC) : -1;
    struct stat facts;
    *header = (struct file_header){0};
    if (fd < 0 || fstat(fd, &facts) || read(fd, header, sizeof *header) < 0)
        return false;
    *size = facts.st_size;
    return true;
}

bool is_perf_data(const char *path)
{
    struct file_header header;
    off_t size;
    return read_header(path, &header, &size) &&
           (!memcmp(header.magic, MAGIC, 8) || !memcmp(header.magic, MAGIC_OF_OTHER_BYTE_ORDER, 8));
}

static int check_whole(const char *path)
{
    struct file_header header;
    off_t size;
    if (!read_header(path, &header, &size))
        return fail_errno("cannot read %s", path);
    bool piped = header.size == 2 * sizeof(uint64_t); /* such a file states no sizes */
    if (piped || memcmp(header.magic, MAGIC, 8) || is_dir(path))
        return PMX_OK;
    if (header.data_size > (uint64_t)size || header.data_offset > size - header.data_size ||
        (size_t)size < sizeof header)
        return pmx->fail(PMX_BAD_INPUT, "Copy the whole file, or record again.",
                         "%s is cut short: its samples do not fit in its %lld bytes", path,
                         (long long)size);
    if (!header.data_size)
        return pmx->fail(PMX_BAD_INPUT, "Wait for perf record to end; stop it with Ctrl-C.",
                         "%s is unfinished: perf record was killed, or is still running", path);
    return PMX_OK;
}

/* Feeds the whole lines in `pending` to the script, and keeps the rest. */
static void feed_lines(struct buf *pending, struct script *script)
{
    char *line = pending->data, *end = line + pending->length;
    for (char *stop; (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1) {
        *stop = '\0';
        /* What else perf prints, such as the further lines of a command, holds no sample. */
        script_add_line(script, line);
    }
    buf_drop(pending,
             end - line > MAX_LINE_BYTES ? pending->length : (size_t)(line - pending->data));
}

static void read_output(pmx_process *process, int fd, struct script *script)
{
    AUTO_BUF struct buf pending = {0};
    for (bool ended = false;;) {
        char chunk[65536];
        ssize_t length = read(fd, chunk, sizeof chunk);
        if (length > 0) {
            buf_add(&pending, chunk, (size_t)length);
            feed_lines(&pending, script);
        } else if (!length || ended || (errno != EAGAIN && errno != EINTR)) {
            return;
        }
        if (!ended)
            ended = pmx->process_wait(process, fd, length > 0 ? 0 : -1);
    }
}

static int run_script(const char *perf, const char *fields, struct script *script,
                      struct tool_run *run)
{
    AUTO_FREE char *path = data_path(script->result);
    AUTO_FREE char *depth = xasprintf("--max-stack=%d", MAX_STACK_DEPTH + 1);
    /* With inlined frames, perf leaves out the module of every alias and clone. */
    const char *argv[] = {perf,
                          "script",
                          "--input",
                          path,
                          "--fields",
                          fields,
                          depth,
                          "--header",
                          "--no-inline",
                          "--show-mmap-events",
                          "--show-task-events",
                          "--show-lost-events",
                          NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return fail_errno("cannot make a pipe");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES); /* perf goes on while we open a binary */
    pmx_process *process = pmx->tool_start_to(argv, plain_env, ends[1]);
    close(ends[1]);
    if (process)
        read_output(process, ends[0], script);
    close(ends[0]);
    return finish_tool(process, perf, run);
}

int read_perf_data(const char *perf, struct script *script)
{
    AUTO_TOOL_RUN struct tool_run run = {0};
    AUTO_FREE char *path = data_path(script->result);
    if (pmx_flag(pmx->settings("perf"), "source_lines")) {
        if (run_tool(KEYS(perf, "buildid-list", "--input", path), plain_env, &run))
            return pmx->status();
        script->binaries = binaries_new(run.output);
    }
    int status = run_script(perf, FIELDS ",time", script, &run);
    /* perf refuses a field that was not recorded, before it prints a sample. */
    if (!status && !tool_succeeded(&run) && !script->samples && run.output &&
        strstr(run.output, "TIME")) {
        events_free(&script->events);
        status = run_script(perf, FIELDS, script, &run);
    }
    if (status)
        return status;
    if (!tool_succeeded(&run))
        return fail_tool(&run, script->imported ? PMX_BAD_INPUT : PMX_BACKEND_FAILED,
                         "Check that the file is whole, and that this perf is no older than the "
                         "one that recorded it.",
                         "cannot read the samples");
    script_finish(script);
    return PMX_OK;
}

int import_perf_data(const char *path, pmx_result *result)
{
    int status = check_whole(path);
    if (status)
        return status;
    AUTO_FREE char *perf = find_perf();
    if (!perf)
        return pmx->status();
    /* The copy is ours, as perf demands, and stays for report_raw. */
    AUTO_FREE char *original = realpath(path, NULL);
    AUTO_FREE char *copy = data_path(result);
    if (!original || !copy_tree(original, copy))
        return fail_errno("cannot copy %s into the result", path);
    AUTO_SCRIPT struct script script = {.result = result, .imported = true};
    status = read_perf_data(perf, &script);
    if (!status && !script.samples)
        return pmx->fail(PMX_BAD_INPUT, "Record a longer run with `perf record`.",
                         "%s holds no samples", path);
    return status;
}

static int add_report_args(struct words *argv, const pmx_value *extra_args)
{
    static const char *const reserved[] = {"i",        "input", "k",       "vmlinux",
                                           "kallsyms", "symfs", "objdump", "addr2line",
                                           "tui",      "gtk",   NULL};
    PMX_EACH (item, extra_args) {
        const char *text = pmx->value_text(item);
        /* perf would read -fiFILE as -f -i FILE. */
        if (text && text[0] == '-' && text[1] != '-' && strcspn(text, " ") > 2)
            return pmx->fail(PMX_INVALID_ARGUMENT,
                             "Use the long form (--sort=dso), or a space before the value.",
                             "`extra_args`: '%s' is not one short option", text);
    }
    return add_extra_args(argv, extra_args, reserved);
}

int perf_report_raw(const pmx_value *params, pmx_result *result, const char *path,
                    pmx_value *command)
{
    AUTO_FREE char *data = data_path(result);
    if (access(data, F_OK))
        return pmx->fail(PMX_NOT_FOUND, "Collect with the perf backend, or import a perf.data.",
                         "this result has no " PERF_DATA " to report on");
    AUTO_FREE char *perf = find_perf();
    if (!perf)
        return pmx->status();
    AUTO_WORDS struct words argv = {0};
    words_add(&argv, perf);
    words_split(&argv, "report --stdio --force --input", " ");
    words_add(&argv, data);
    int status = add_report_args(&argv, pmx_get(params, "extra_args"));
    if (status)
        return status;
    put_words(command, words_argv(&argv));

    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_errno("cannot write %s", path);
    AUTO_TOOL_RUN struct tool_run run = {0};
    status = finish_tool(pmx->tool_start_to(words_argv(&argv), plain_env, fd), perf, &run);
    if (status || tool_succeeded(&run))
        return status;
    return fail_tool(&run, PMX_BACKEND_FAILED, "`perf report -h` lists the options.", NULL);
}
