#include "plugins/native/naming/jit.h"

#include "plugins/native/naming/agent/map_file.h"
#include "plugins/native/naming/perf_map.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MAX_MAP_BYTES (1 << 30)
#define CLOCK_SLACK_SEC 2 /* a process's start is known only roughly */

/* The user's own options come last, so that they win. */
static void extend(struct words *env, const char *name, const char *options, const char *separator)
{
    const char *own = pmx->program_getenv(name);
    if (own)
        words_printf(env, "%s=%s%s%s", name, options, separator, own);
    else
        words_printf(env, "%s=%s", name, options);
}

/* A file of the agent; NULL if it is missing, or its path cannot stand in an option. Yours to free.
 */
static char *agent_file(const char *name)
{
    char *path = beside_plugin(name);
    if (path && is_file(path) && !strpbrk(path, "\"\\="))
        return path;
    free(path);
    return NULL;
}

void jit_environment(bool call_graph, struct words *env)
{
    AUTO_FREE char *agent = agent_file("native/agent.so"), *script = agent_file("native/node.cjs");
    if (agent) {
        AUTO_FREE char *options =
            xasprintf("-agentpath:\"%s\"%s", agent, call_graph ? " " JAVA_FRAME_POINTERS : "");
        extend(env, "JAVA_TOOL_OPTIONS", options, " ");
    }
    if (script) {
        AUTO_FREE char *options = xasprintf("--require \"%s\"%s", script,
                                            call_graph ? " --interpreted-frames-native-stack" : "");
        extend(env, "NODE_OPTIONS", options, " ");
    }
    extend(env, "MONO_ENV_OPTIONS", MONO_MAP_OPTION, " ");
    if (call_graph)
        extend(env, "MONO_DEBUG", "disable_omit_fp", ",");
    if (!pmx->program_getenv(DOTNET_MAP_VARIABLE))
        words_add(env, DOTNET_MAP_VARIABLE "=3");
}

/* Anyone can write to /tmp, and an earlier process may have had the same id. */
static bool belongs_to(const struct stat *file, uint32_t uid, double started_at)
{
    return S_ISREG(file->st_mode) &&
           (file->st_uid == uid || file->st_uid == geteuid() || !file->st_uid) &&
           (double)file->st_mtime + CLOCK_SLACK_SEC >= started_at;
}

static void read_map(const struct module *module, const char *name, struct buf *text)
{
    AUTO_FREE char *path = xasprintf("%s%s", module->tmp_fd < 0 ? "/tmp/" : "", name);
    AUTO_CLOSE int fd =
        openat(module->tmp_fd, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat file;
    if (fd >= 0 && !fstat(fd, &file) && belongs_to(&file, module->uid, module->started_at))
        read_fd(fd, text, MAX_MAP_BYTES);
    buf_putc(text, '\n');
}

void jit_names_add(const struct module *module, const uint64_t *addresses, size_t count,
                   struct places *places)
{
    AUTO_FREE char *own = xasprintf("perf-%u.map", module->own_pid);
    AUTO_FREE char *agents = xasprintf(AGENT_MAP_NAME, module->own_pid);
    AUTO_BUF struct buf text = {0};
    read_map(module, own, &text);
    read_map(module, agents, &text);
    perf_map_add(text.data, text.length, addresses, count, places);
}

/* Mono and .NET write their maps themselves. Any other, or one that the user asked for, stays. */
static bool caused_perf_map(const struct process *process)
{
    const char *mono_options = pmx->program_getenv("MONO_ENV_OPTIONS");
    if (process->runtime == RUNTIME_MONO)
        return !mono_options || !strstr(mono_options, MONO_MAP_OPTION);
    return process->runtime == RUNTIME_DOTNET && !pmx->program_getenv(DOTNET_MAP_VARIABLE);
}

static void remove_map(const struct process *process, const char *path)
{
    struct stat file;
    if (!lstat(path, &file) && belongs_to(&file, geteuid(), process->started_at) &&
        !proc_is_running(process->pid))
        unlink(path);
}

void jit_clean_up(const struct tasks *tasks)
{
    for (uint32_t id = 1; id <= tasks->processes.count; id++) {
        const struct process *process = tasks_process_at(tasks, id);
        AUTO_WORDS struct words paths = {0};
        words_printf(&paths, "/tmp/" AGENT_MAP_NAME, process->pid);
        if (caused_perf_map(process)) {
            words_printf(&paths, "/tmp/perf-%u.map", process->pid);
            words_printf(&paths, "/tmp/perfinfo-%u.map", process->pid);
        }
        for (size_t i = 0; i < paths.count; i++)
            remove_map(process, paths.items[i]);
    }
}
