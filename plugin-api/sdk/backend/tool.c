#include <profmux/sdk/tool.h>

#include <profmux/sdk/file.h>

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <string.h>

#define QUOTED_LINES 6
#define QUOTED_LINE_BYTES 400
#define KEPT_WARNINGS 10

/* ---- Finding -------------------------------------------------------------------------------- */

static char *find_in_folder(const char *folder, const char *const *names)
{
    for (; *names; names++) {
        AUTO_FREE char *path = xasprintf("%s/%s", folder, *names);
        char *found = find_program(path, NULL);
        if (found)
            return found;
    }
    return NULL;
}

static char *find_configured(const struct tool_search *search)
{
    static const char *const below[] = {"", "/bin", "/bin64"};
    if (!is_dir(search->configured))
        return find_program(search->configured, NULL);
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(below) && !found; i++) {
        AUTO_FREE char *folder = xasprintf("%s%s", search->configured, below[i]);
        found = find_in_folder(folder, search->names);
    }
    return found;
}

/* The version starts at the first digit in which a pattern's matches can differ, as their names
 * vary before it: AMDuProf_5.1-701, AMDuProf_Linux_x64_5.10.2. */
static const char *version_in(const char *path, const char *pattern)
{
    const char *start = path + strnlen(path, strcspn(pattern, "*?["));
    for (const char *at = start; *at; at++) {
        size_t digits = strspn(at, "0123456789");
        if (digits && at[digits] == '.')
            return at;
    }
    return start;
}

static char *find_newest(const char *pattern, const char *const *names)
{
    glob_t folders = {0};
    char *newest = NULL;
    glob(pattern, 0, NULL, &folders);
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        char *found = find_in_folder(folders.gl_pathv[i], names);
        if (found &&
            (!newest || strverscmp(version_in(found, pattern), version_in(newest, pattern)) > 0)) {
            free(newest);
            newest = found;
        } else {
            free(found);
        }
    }
    globfree(&folders);
    return newest;
}

char *find_tool(const struct tool_search *search)
{
    AUTO_FREE char *found = NULL;
    if (search->configured && *search->configured) {
        found = find_configured(search);
        if (found)
            return absolute_path(found);
        AUTO_FREE char *hint = xasprintf("Correct %s, or remove it.", search->setting);
        pmx->fail(PMX_UNAVAILABLE, hint, "there is no executable %s at %s", search->names[0],
                  search->configured);
        return NULL;
    }
    for (const char *const *name = search->names; *name && !found; name++)
        found = find_program(*name, NULL);
    AUTO_BUF struct buf places = {0};
    buf_puts(&places, "PATH");
    for (const char *const *folder = search->folders; folder && *folder && !found; folder++) {
        found = find_newest(*folder, search->names);
        buf_join(&places, folder[1] ? ", " : " or ", *folder);
    }
    if (found)
        return absolute_path(found);
    AUTO_FREE char *hint =
        xasprintf("%s If it is elsewhere, set %s.", search->hint, search->setting);
    pmx->fail(PMX_UNAVAILABLE, hint, "%s is not in %s", search->names[0], buf_text(&places));
    return NULL;
}

/* ---- Running -------------------------------------------------------------------------------- */

void tool_run_free(struct tool_run *run)
{
    free(run->name);
    free(run->output);
    *run = (struct tool_run){0};
}

int finish_tool(pmx_process *process, const char *path, struct tool_run *run)
{
    AUTO_VALUE pmx_value *outcome = pmx_new_map();
    int status = process ? pmx->process_finish(process, outcome) : pmx->status();
    tool_run_free(run);
    run->name = xstrdup(base_name(path));
    run->output = xstrdup(pmx_text(outcome, "output", ""));
    run->exit_code = (int)pmx_number(outcome, "exit_code", 0);
    run->signal = (int)pmx_number(outcome, "signal", 0);
    for (char *at = run->output; (at = strchr(at, '\r'));)
        *at = '\n';
    return status;
}

int run_tool(const char *const *argv, const char *const *env, struct tool_run *run)
{
    return finish_tool(pmx->tool_start(argv, env), argv[0], run);
}

bool tool_succeeded(const struct tool_run *run)
{
    return !run->exit_code && !run->signal;
}

int run_tool_checked(const char *const *argv, const char *const *env, struct tool_run *run,
                     const char *hint)
{
    int status = run_tool(argv, env, run);
    if (status || tool_succeeded(run))
        return status;
    return fail_tool(run, PMX_BACKEND_FAILED, hint, NULL);
}

static bool is_error_line(const char *line)
{
    return strcasestr(line, "error:") != NULL;
}

int fail_tool(const struct tool_run *run, int status, const char *hint, const char *what)
{
    AUTO_BUF struct buf message = {0};
    AUTO_WORDS struct words lines = {0};
    if (what)
        buf_printf(&message, "%s %s", run->name, what);
    else if (run->signal)
        buf_printf(&message, "%s was ended by signal %d (%s)", run->name, run->signal,
                   strsignal(run->signal));
    else if (run->exit_code)
        buf_printf(&message, "%s exited with status %d", run->name, run->exit_code);
    else
        buf_printf(&message, "%s failed", run->name);

    words_split(&lines, run->output, "\n");
    size_t first = 0;
    while (first < lines.count && !is_error_line(lines.items[first]))
        first++;
    if (first == lines.count)
        first = lines.count > QUOTED_LINES ? lines.count - QUOTED_LINES : 0;
    for (size_t i = first; i < lines.count && i < first + QUOTED_LINES &&
                           (i == first || !starts_with(lines.items[i], "Usage:"));
         i++)
        buf_printf(&message, "%s%.*s", i == first ? ": " : " ", QUOTED_LINE_BYTES, lines.items[i]);
    return pmx->fail(status, hint, "%s", buf_text(&message));
}

char *tool_line(const struct tool_run *run, const char *prefix)
{
    AUTO_WORDS struct words lines = {0};
    words_split(&lines, run->output, "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (starts_with(lines.items[i], prefix))
            return xstrdup(trim(lines.items[i] + strlen(prefix)));
    return NULL;
}

void keep_tool_warnings(const struct tool_run *run, const char *prefix, pmx_result *result)
{
    AUTO_WORDS struct words lines = {0};
    words_split(&lines, run->output, "\n");
    for (size_t i = 0, kept = 0; i < lines.count && kept < KEPT_WARNINGS; i++) {
        if (starts_with(lines.items[i], prefix)) {
            add_line(pmx->result_info(result), "warnings", "%s: %.*s", run->name, QUOTED_LINE_BYTES,
                     trim(lines.items[i] + strlen(prefix)));
            kept++;
        }
    }
}

/* ---- Arguments ------------------------------------------------------------------------------ */

int add_program_stub(struct words *argv, pmx_result *result, const char *const *env)
{
    const char *const *stub = pmx->program_stub(result, env);
    if (!stub)
        return pmx->status();
    words_add(argv, stub[0]);
    words_add(argv, stub[1]);
    return PMX_OK;
}

static bool is_reserved(const char *option, const char *const *reserved)
{
    const char *name = option + strspn(option, "-");
    size_t length = strcspn(name, "=");
    for (; *reserved; reserved++) {
        bool letter = strlen(*reserved) == 1;
        if (letter ? *name == **reserved && (length == 1 || strchr("/.~", name[1]))
                   : length > 1 && !strncmp(*reserved, name, length))
            return true;
    }
    return false;
}

static int add_options_of(const char *parameter, struct words *argv, const pmx_value *options,
                          const char *const *reserved)
{
    PMX_EACH (item, options) {
        const char *text = pmx->value_text(item);
        AUTO_FREE char *option = xstrdup(text ? text : "");
        char *value = option + strcspn(option, "= ");
        if (*option != '-' || option + strspn(option, "-") == value)
            return pmx->fail(PMX_INVALID_ARGUMENT,
                             "Give an option and its value as one entry: --option=value.",
                             "`%s`: '%s' is not an option", parameter, option);
        if (*value == ' ') {
            *value = '\0';
            value = trim(value + 1);
        } else {
            value = NULL;
        }
        if (is_reserved(option, reserved))
            return pmx->fail(PMX_INVALID_ARGUMENT,
                             "Leave it out: profmux chooses the tool's input and output.",
                             "`%s`: '%s' is not allowed", parameter, option);
        if (value && *value == '-')
            return pmx->fail(PMX_INVALID_ARGUMENT, "Give each option as an entry of its own.",
                             "`%s`: '%s' holds more than one option", parameter, text);
        words_add(argv, option);
        if (value && *value)
            words_add(argv, value);
    }
    return PMX_OK;
}

int add_extra_args(struct words *argv, const pmx_value *extra_args, const char *const *reserved)
{
    return add_options_of("extra_args", argv, extra_args, reserved);
}

int add_tool_args(struct words *argv, const pmx_value *params, const char *const *reserved)
{
    AUTO_WORDS struct words words = {0};
    AUTO_VALUE pmx_value *options = pmx_new_list();
    words_add_list(&words, pmx_get(params, "tool_args"));
    for (const char *const *at = words_argv(&words); *at; at++) {
        const char *word = at[0], *next = at[1];
        if (next && *next != '-' && *word == '-' && !strpbrk(word, "= "))
            put_printf(options, NULL, "%s %s", word, *++at);
        else
            pmx_put_text(options, NULL, word);
    }
    return add_options_of("tool_args", argv, options, reserved);
}

/* ---- This host ------------------------------------------------------------------------------ */

int check_process_exists(int pid)
{
    if (!kill(pid, 0) || errno != ESRCH)
        return PMX_OK;
    return pmx->fail(PMX_NOT_FOUND, "Check the pid with `ps`.", "there is no process %d", pid);
}

int list_pids(struct buf *list, const pmx_value *params, bool must_exist)
{
    PMX_EACH (item, pmx_get(params, "pids")) {
        int pid = (int)pmx->value_number(item);
        if (must_exist && check_process_exists(pid))
            return pmx->status();
        buf_printf(list, "%s%d", list->length ? "," : "", pid);
    }
    return PMX_OK;
}

void put_available_analyses(pmx_value *reply, const pmx_value *items)
{
    PMX_EACH (item, items)
        pmx_put_copy(pmx_list(reply, "available_analyses"), NULL, pmx_get(item, "name"));
}

pmx_value *add_info_item(pmx_value *items, const char *name, const char *description)
{
    pmx_value *item = pmx_map(items, NULL);
    pmx_put_text(item, "name", name);
    pmx_put_text(item, "description", description);
    return item;
}

int perf_event_paranoid(void)
{
    AUTO_FREE char *text = read_small_file("/proc/sys/kernel/perf_event_paranoid");
    return text ? (int)strtol(text, NULL, 10) : PERF_EVENTS_ABSENT;
}
