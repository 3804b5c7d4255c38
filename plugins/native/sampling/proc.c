#include "plugins/native/sampling/proc.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <profmux/plugin.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define COMMAND_BYTES 8192

/* Fields of the stat file, numbered as in proc(5). */
enum { STATE = 3, USER_TIME = 14, SYSTEM_TIME = 15, CHILDRENS_SYSTEM_TIME = 17, START_TIME = 22 };

double clock_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double epoch_seconds(void)
{
    return clock_seconds(CLOCK_REALTIME);
}

/* Gives the length. */
static size_t read_task_file(uint32_t tid, const char *file, char *text, size_t size)
{
    char path[80];
    if (same(file, "stat")) /* the shorter path, which is faster, has the sums of the process */
        snprintf(path, sizeof path, "/proc/%u/task/%u/stat", tid, tid);
    else
        snprintf(path, sizeof path, "/proc/%u/%s", tid, file);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    length = length > 0 ? length : 0;
    text[length] = '\0';
    return (size_t)length;
}

bool proc_read(uint32_t tid, const char *file, char *text, size_t size)
{
    return read_task_file(tid, file, text, size) > 0;
}

/* Reads the numbers of a stat file up to START_TIME. Gives the end of the name, or NULL. */
static const char *read_fields(const char *text, uint64_t *fields)
{
    char *end = text ? strrchr(text, ')') : NULL;
    if (!end || strlen(end) < 4)
        return NULL;
    char *at = end + 3;
    for (size_t i = STATE + 1; i <= START_TIME; i++)
        fields[i] = strtoull(at, &at, 10);
    return end;
}

static double seconds_of(uint64_t ticks)
{
    return (double)ticks / (double)sysconf(_SC_CLK_TCK);
}

bool proc_stat(uint32_t tid, struct task_stat *stat)
{
    char text[1024];
    proc_read(tid, "stat", text, sizeof text);
    uint64_t fields[START_TIME + 1];
    const char *name = strchr(text, '('), *end = read_fields(text, fields);
    if (!name || !end)
        return false;
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(end - name - 1), name + 1);
    stat->state = end[2];
    stat->cpu_sec = seconds_of(fields[USER_TIME] + fields[SYSTEM_TIME]);
    stat->system_sec = seconds_of(fields[SYSTEM_TIME]);
    stat->started_at =
        epoch_seconds() - clock_seconds(CLOCK_BOOTTIME) + seconds_of(fields[START_TIME]);
    return true;
}

bool proc_schedstat(uint32_t tid, struct schedstat *times)
{
    char text[80], *at = text;
    proc_read(tid, "schedstat", text, sizeof text);
    struct schedstat found;
    found.cpu_sec = (double)strtoull(at, &at, 10) * 1e-9;
    found.queue_sec = (double)strtoull(at, &at, 10) * 1e-9;
    found.turns = strtoull(at, &at, 10);
    if (!found.turns) {
        struct task_stat stat;
        if (!proc_stat(tid, &stat))
            return false;
        found.cpu_sec = stat.cpu_sec;
    }
    *times = found;
    return true;
}

char *proc_command(uint32_t pid)
{
    char words[COMMAND_BYTES];
    size_t length = read_task_file(pid, "cmdline", words, sizeof words);
    bool cut = length == sizeof words - 1;
    while (length && !words[length - 1]) /* a process that set its title leaves padding */
        length--;
    struct buf command = {0};
    for (size_t at = 0; at < length; at += strlen(words + at) + 1) {
        if (at)
            buf_putc(&command, ' ');
        buf_quoted(&command, words + at);
    }
    if (cut)
        buf_puts(&command, " ...");
    return command.data;
}

double proc_system_seconds(uint32_t pid)
{
    AUTO_FREE char *text = read_small_file("/proc/%u/stat", pid);
    uint64_t fields[START_TIME + 1];
    return read_fields(text, fields)
               ? seconds_of(fields[SYSTEM_TIME] + fields[CHILDRENS_SYSTEM_TIME])
               : NAN;
}

static uint64_t status_number(uint32_t tid, const char *key, int base, uint64_t otherwise)
{
    AUTO_FREE char *status = read_small_file("/proc/%u/status", tid);
    AUTO_FREE char *label = xasprintf("\n%s:\t", key);
    char *line = status ? strstr(status, label) : NULL;
    if (!line)
        return otherwise;
    *strchrnul(line + 1, '\n') = '\0';
    return strtoull(strrchr(line, '\t'), NULL, base);
}

uint64_t proc_status_number(uint32_t tid, const char *key, uint64_t otherwise)
{
    return status_number(tid, key, 10, otherwise);
}

bool proc_catches_signal(uint32_t tid, int signal)
{
    return status_number(tid, "SigCgt", 16, 0) >> (signal - 1) & 1;
}

int proc_only_epoll_descriptor(uint32_t tid)
{
    AUTO_FREE char *folder = xasprintf("/proc/%u/fd", tid);
    AUTO_WORDS struct words names = {0};
    list_dir(folder, &names);
    int found = -1;
    for (size_t i = 0; i < names.count; i++) {
        char target[32] = "";
        AUTO_FREE char *link = xasprintf("%s/%s", folder, names.items[i]);
        if (readlink(link, target, sizeof target - 1) < 0 ||
            !same(target, "anon_inode:[eventpoll]"))
            continue;
        if (found >= 0)
            return -1;
        found = (int)strtol(names.items[i], NULL, 10);
    }
    return found;
}

uint32_t *proc_threads(uint32_t pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%u/task", pid);
    AUTO_WORDS struct words names = {0};
    list_dir(path, &names);
    uint32_t *tids = xcalloc(names.count + 1, sizeof *tids);
    for (size_t i = 0; i < names.count; i++)
        tids[i] = (uint32_t)strtoul(names.items[i], NULL, 10);
    return tids;
}

uint32_t proc_other_thread(uint32_t pid)
{
    AUTO_FREE uint32_t *tids = proc_threads(pid);
    return tids[tids[0] == pid];
}

bool proc_is_running(uint32_t pid)
{
    struct task_stat stat;
    return proc_stat(pid, &stat) &&
           (stat.state != 'Z' || proc_status_number(pid, "Threads", 1) > 1);
}

/* The file of a thread that is ending is empty, or breaks off. */
static bool regions_of_thread(uint32_t tid, region_handler *found, void *data)
{
    AUTO_FREE char *path = xasprintf("/proc/%u/maps", tid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return false;
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
        struct region region;
        int path_at = 0;
        *strchrnul(line, '\n') = '\0';
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*c%*cx%*c %" SCNx64 " %*s %" SCNu64 " %n",
                   &region.start, &region.end, &region.offset, &region.inode, &path_at) == 4) {
            region.path = line + path_at;
            found(data, &region);
        }
    }
    bool whole = ftell(maps) > 0 && !ferror(maps);
    fclose(maps);
    return whole;
}

bool proc_regions(uint32_t pid, region_handler *found, void *data)
{
    if (regions_of_thread(pid, found, data))
        return true;
    AUTO_FREE uint32_t *tids = proc_threads(pid);
    for (const uint32_t *tid = tids; *tid; tid++)
        if (*tid != pid && regions_of_thread(*tid, found, data))
            return true;
    return false;
}

int proc_check_namespace(void)
{
    if (proc_is_ours())
        return PMX_OK;
    return pmx->fail(PMX_UNAVAILABLE, "Mount one for it, as `unshare --mount-proc` does.",
                     "/proc is not that of this PID namespace");
}

long kernel_setting(const char *name, long otherwise)
{
    AUTO_FREE char *text = read_small_file("/proc/sys/kernel/%s", name);
    return text ? strtol(text, NULL, 10) : otherwise;
}
