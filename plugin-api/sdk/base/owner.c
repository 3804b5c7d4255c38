#include <profmux/sdk/owner.h>

#include <profmux/sdk/file.h>
#include <profmux/sdk/host.h>
#include <profmux/sdk/intern.h>
#include <profmux/sdk/text.h>

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* What owner_name() gives, and mkdtemp() adds. No name that a user chose looks like this. */
#define HEX "[0-9a-f]"
#define OWNER_FORM "*-" HEX HEX HEX HEX HEX HEX HEX HEX ".+([0-9]).+([0-9])?(.*)"
#define ABANDONED_AFTER_SEC (30 * 86400)
/* Only the oldest of other hosts' entries, or each rank of a large job would check all others. */
#define FOREIGN_TO_CHECK 4

/* Names this host and PID namespace: only within them does a process id mean the same process. */
static const char *place(void)
{
    static char name[40];
    if (*name)
        return name;
    struct stat pids = {0};
    stat("/proc/self/ns/pid", &pids);
    uint32_t hash = (uint32_t)hash_bytes(host_name(), strlen(host_name()), pids.st_ino);
    snprintf(name, sizeof name, "%.24s-%08x", host_name(), hash);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '-';
    return name;
}

const char *owner_name(void)
{
    static char name[80];
    struct process_stat self = {0};
    read_process_stat(getpid(), &self);
    snprintf(name, sizeof name, "%s.%d.%llu", place(), (int)getpid(), self.started);
    return name;
}

static bool is_local(const char *owner, pid_t *pid, unsigned long long *started)
{
    return starts_with(owner, place()) &&
           sscanf(owner + strlen(place()), ".%9d.%llu", pid, started) == 2;
}

bool owner_is_dead(const char *owner)
{
    pid_t pid;
    unsigned long long started;
    struct process_stat now;
    if (!is_local(owner, &pid, &started))
        return false;
    if (read_process_stat(pid, &now))
        return now.started != started || now.state == 'Z';
    return getpgid(pid) < 0; /* /proc may be hidden, or we may be out of descriptors */
}

void sweep_abandoned(const char *dir, const char *prefix)
{
    AUTO_WORDS struct words names = {0};
    list_dir(dir, &names);
    for (size_t i = 0, foreign = 0; i < names.count; i++) {
        const char *mark = strchr(names.items[i], '@');
        if (!mark || !starts_with(names.items[i], prefix) ||
            fnmatch(OWNER_FORM, mark + 1, FNM_EXTMATCH))
            continue;
        AUTO_FREE char *path = xasprintf("%s/%s", dir, names.items[i]);
        struct stat info;
        pid_t pid;
        unsigned long long started;
        bool local = is_local(mark + 1, &pid, &started);
        if (local ? !owner_is_dead(mark + 1) : ++foreign > FOREIGN_TO_CHECK)
            continue;
        if (!lstat(path, &info) && info.st_uid == geteuid() &&
            (local || time(NULL) - info.st_mtime > ABANDONED_AFTER_SEC))
            remove_tree(path);
    }
}
