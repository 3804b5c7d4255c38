/* Checks what a request would launch or attach to, and reads its env_file. */
#include <profmux/sdk/measurement.h>

#include <profmux/sdk/file.h>
#include <profmux/sdk/user_file.h>
#include <profmux/sdk/values.h>

#include <string.h>
#include <unistd.h>

#define LARGEST_ENV_FILE (4 << 20)

static bool is_assignment(const char *entry)
{
    size_t key = strcspn(entry, "= \t");
    return key && entry[key] == '=';
}

/* As in a .env file: `export`, quotes and comments are allowed, and nothing is expanded. */
static void add_file_entry(struct words *entries, char *line)
{
    if (starts_with(line, "export "))
        line = trim(line + strlen("export "));
    char *value = line;
    const char *key = trim(strsep(&value, "="));
    if (value)
        words_printf(entries, "%s=%s", key, line_value(value, "#"));
    else
        words_add(entries, key);
}

static int read_env_file(const char *path, struct words *entries)
{
    AUTO_BUF struct buf text = {0};
    int status = read_user_file(path, "env_file", LARGEST_ENV_FILE, &text);
    if (status)
        return status;
    char *rest = text.data, *line;
    for (int number = 1; (line = cut_line(&rest)); number++) {
        if (!*line || *line == '#')
            continue;
        add_file_entry(entries, line);
        if (!is_assignment(entries->items[entries->count - 1]))
            return pmx->fail(PMX_BAD_INPUT, "Write KEY=VALUE, or begin a comment with #.",
                             "%s:%d: this line sets no variable", path, number);
    }
    return PMX_OK;
}

/* Read once for all runs of a request: it may be a pipe, or change while they are made. */
static int add_env_file(const char *path, pmx_value *env)
{
    static char *known;
    static struct words entries;
    if (!same(known, path)) {
        free(known);
        known = NULL;
        words_free(&entries);
        if (read_env_file(path, &entries))
            return pmx->status();
        known = xstrdup(path);
    }
    put_words(env, words_argv(&entries));
    return PMX_OK;
}

static int check_target(const char *operation, const pmx_value *params)
{
    static bool cpus[MAX_CPUS];
    bool launches = pmx_get(params, "command");
    int attaches = (pmx_get(params, "pid") != NULL) + (pmx_get(params, "pids") != NULL);
    int targets = launches + attaches + pmx_flag(params, "system_wide");
    bool until_ctrl_c = attaches && isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
    const char *affinity = pmx_text(params, "affinity", NULL);
    if (same(operation, "collect") && targets != 1)
        return pmx->fail(
            PMX_INVALID_ARGUMENT,
            "Give a command (`-- PROGRAM ARGS`), or `pid` or `system_wide` with `duration_sec`.",
            targets ? "give only one of a command, `pid`, `pids` and `system_wide`"
                    : "there is nothing to profile");
    if (!launches && !until_ctrl_c && !pmx_get(params, "duration_sec"))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Give `duration_sec`, such as 5.",
                         "without a command, %s needs `duration_sec` to know when to stop",
                         operation);
    for (const char *const *key = KEYS("working_dir", "env", "env_file", "stdin", "stdout");
         *key && !launches; key++)
        if (pmx_get(params, *key))
            return pmx->fail(PMX_INVALID_ARGUMENT, "Leave it out, or give a command.",
                             "`%s` is only for a program that is launched", *key);
    if (affinity && !parse_cpu_list(affinity, cpus, MAX_CPUS))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Write CPU numbers and ranges, such as 0-3,8.",
                         "`affinity` '%s' is not a list of CPUs", affinity);
    return PMX_OK;
}

int prepare_launch(const char *operation, pmx_value *params)
{
    AUTO_VALUE pmx_value *env = pmx_new_list();
    const char *path = pmx_text(params, "env_file", NULL);
    if (check_target(operation, params) || (path && add_env_file(path, env)))
        return pmx->status();
    PMX_EACH (entry, pmx_get(params, "env")) {
        const char *text = pmx->value_text(entry);
        if (text && !is_assignment(text))
            return pmx->fail(PMX_INVALID_ARGUMENT, "Write KEY=VALUE.",
                             "`env` has '%s', which sets no variable", text);
        pmx_put_copy(env, NULL, entry);
    }
    pmx->value_put(params, "env_file", NULL);
    if (path)
        pmx_put_copy(params, "env", env);
    return PMX_OK;
}
