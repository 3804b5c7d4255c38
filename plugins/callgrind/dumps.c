#include "plugins/callgrind/dumps.h"

#include <profmux/sdk/file.h>

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#define TOTALS "\ntotals:"
#define TAIL_BYTES 512

int dumps_open(struct dumps *dumps)
{
    const char *scratch = pmx->scratch_dir();
    *dumps = (struct dumps){.watch = -1};
    if (!scratch)
        return pmx->status();
    dumps->folder = xasprintf("%s/callgrind-XXXXXX", scratch);
    if (!mkdtemp(dumps->folder))
        return fail_errno("cannot make a folder in %s", scratch);
    dumps->written = xasprintf("%s/written", dumps->folder);
    dumps->logs = xasprintf("%s/logs", dumps->folder);
    dumps->kept = xasprintf("%s/kept", dumps->folder);
    if (mkdir(dumps->written, 0777) || mkdir(dumps->logs, 0777) || mkdir(dumps->kept, 0777))
        return fail_errno("cannot make a folder in %s", dumps->folder);
    dumps->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (dumps->watch < 0 || inotify_add_watch(dumps->watch, dumps->written, IN_CLOSE_WRITE) < 0)
        return fail_errno("cannot watch %s with inotify", dumps->written);
    return PMX_OK;
}

void dumps_close(struct dumps *dumps)
{
    if (!dumps->folder)
        return;
    close_once(&dumps->watch);
    remove_tree(dumps->folder);
    free(dumps->folder);
    free(dumps->written);
    free(dumps->logs);
    free(dumps->kept);
}

char *dump_path(const struct dumps *dumps, size_t number)
{
    return xasprintf("%s/" DUMP_PREFIX "%zu", dumps->kept, number);
}

/* From its last line, for showing progress. */
static double instructions_in(int fd, off_t size)
{
    char tail[TAIL_BYTES + 1] = "";
    if (pread(fd, tail, TAIL_BYTES, size > TAIL_BYTES ? size - TAIL_BYTES : 0) < 0)
        return 0;
    const char *totals = strstr(tail, TOTALS);
    return totals ? strtod(totals + strlen(TOTALS), NULL) : 0;
}

/* valgrind tests whether it may write with an empty file, whose name has no thread or part number.
 * If a numbered file is gone, valgrind wrote it twice before we could move it. */
static void keep(struct dumps *dumps, const char *name)
{
    AUTO_FREE char *from = xasprintf("%s/%s", dumps->written, name);
    AUTO_FREE char *to = dump_path(dumps, dumps->count + 1);
    AUTO_CLOSE int fd = open(from, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (fd < 0 || fstat(fd, &file)) {
        dumps->lost += strpbrk(name, ".-") != NULL;
    } else if (file.st_size && rename(from, to)) {
        dumps->lost++;
    } else if (file.st_size) {
        dumps->count++;
        dumps->bytes += (double)file.st_size;
        dumps->instructions += instructions_in(fd, file.st_size);
    }
}

void dumps_gather(struct dumps *dumps)
{
    _Alignas(struct inotify_event) char events[4096];
    for (ssize_t length; (length = read(dumps->watch, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + length;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            if (event->mask & IN_Q_OVERFLOW)
                dumps->lost++;
            else if (event->len)
                keep(dumps, event->name);
            at += sizeof *event + event->len;
        }
    }
}
