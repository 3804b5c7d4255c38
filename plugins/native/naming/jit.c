#include "plugins/native/naming/jit.h"

#include "plugins/native/naming/perf_map.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_MAP_BYTES (1 << 30)
#define CLOCK_SLACK_SEC 2 /* a process's start is known only roughly */

/* The user's own options come last, so that they win. */
static void extend(struct words *env, const char *name, const char *options)
{
    const char *own = pmx->program_getenv(name);
    words_printf(env, "%s=%s%s%s", name, options, own ? " " : "", own ? own : "");
}

void jit_environment(const char *folder, bool call_graph, struct words *env)
{
    AUTO_FREE char *java = xasprintf("-XX:+IgnoreUnrecognizedVMOptions "
                                     "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit%s",
                                     call_graph ? " -XX:+PreserveFramePointer" : "");
    extend(env, "JAVA_TOOL_OPTIONS", java);
    if (!access(folder, W_OK)) /* else V8 would mix its log into the program's output */
        extend(env, "NODE_OPTIONS",
               call_graph ? "--perf-basic-prof --interpreted-frames-native-stack"
                          : "--perf-basic-prof");
    extend(env, "MONO_ENV_OPTIONS", "--jitmap");
    if (!pmx->program_getenv("DOTNET_PerfMapEnabled"))
        words_add(env, "DOTNET_PerfMapEnabled=3");
}

/* Anyone can write to /tmp, and an earlier process may have had the same id. */
static bool belongs_to(const struct stat *file, uint32_t uid, double started_at)
{
    return S_ISREG(file->st_mode) &&
           (file->st_uid == uid || file->st_uid == geteuid() || !file->st_uid) &&
           (double)file->st_mtime + CLOCK_SLACK_SEC >= started_at;
}

void jit_names_add(const struct module *module, const uint64_t *addresses, size_t count,
                   struct places *places)
{
    AUTO_FREE char *path =
        xasprintf("%sperf-%u.map", module->tmp_fd < 0 ? "/tmp/" : "", module->own_pid);
    AUTO_CLOSE int fd =
        openat(module->tmp_fd, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    AUTO_BUF struct buf text = {0};
    struct stat file;
    if (fd >= 0 && !fstat(fd, &file) && belongs_to(&file, module->uid, module->started_at))
        read_fd(fd, &text, MAX_MAP_BYTES);
    perf_map_add(text.data, text.length, addresses, count, places);
}

/* Along with its map, V8 always writes isolate-ADDRESS-PID-v8.log into the current folder. */
static void remove_v8_logs(const char *folder, struct records *pids)
{
    AUTO_WORDS struct words names = {0};
    list_dir(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        uint32_t pid;
        int length = 0;
        if (sscanf(names.items[i], "isolate-%*x-%u-v8.log%n", &pid, &length) == 1 && length &&
            !names.items[i][length] && records_find(pids, &pid)) {
            AUTO_FREE char *path = xasprintf("%s/%s", folder, names.items[i]);
            unlink(path);
        }
    }
}

void jit_clean_up(const struct tasks *tasks)
{
    struct records writers = RECORDS(uint32_t, sizeof(uint32_t));
    for (uint32_t id = 1; id <= tasks->processes.count; id++) {
        const struct process *process = tasks_process_at(tasks, id);
        AUTO_FREE char *path = xasprintf("/tmp/perf-%u.map", process->pid);
        struct stat file;
        if (!lstat(path, &file) && belongs_to(&file, geteuid(), process->started_at) &&
            !proc_is_running(process->pid) && !unlink(path))
            records_intern(&writers, &process->pid);
    }
    for (uint32_t id = 1; writers.count && id <= tasks->folders.count; id++)
        remove_v8_logs(strings_at(&tasks->folders, id), &writers);
    records_free(&writers);
}
