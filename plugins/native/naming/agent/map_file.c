#include "plugins/native/naming/agent/map_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

static int map = -1;

void map_file_open(void)
{
    if (map >= 0)
        return;
    char path[64];
    snprintf(path, sizeof path, "/tmp/" AGENT_MAP_NAME, (unsigned)getpid());
    unlink(path); /* that of an earlier process with this id */
    map = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
}

/* One write for a line, so that threads need no lock and a killed process loses nothing. */
void map_file_add(const void *code, size_t size, const char *name, size_t name_length)
{
    int saved = errno;
    char line[LONGEST_NAME + 64];
    size_t length = (size_t)snprintf(line, sizeof line, "%zx %zx ", (size_t)(uintptr_t)code, size);
    for (size_t i = 0; i < name_length && i < LONGEST_NAME; i++)
        line[length++] = (char)(name[i] == '\n' ? ' ' : name[i]);
    line[length++] = '\n';
    while (map >= 0 && write(map, line, length) < 0 && errno == EINTR)
        continue;
    errno = saved;
}
