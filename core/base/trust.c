#include "core/base/error.h"
#include "core/base/installation.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Many systems give each user a group of their own, and a umask that lets it write. */
static bool is_private_group(gid_t id)
{
    const struct passwd *user = getpwuid(geteuid());
    const struct group *group = user && user->pw_gid == id ? getgrgid(id) : NULL;
    return group && same(group->gr_name, user->pw_name) &&
           (!group->gr_mem[0] || (same(group->gr_mem[0], user->pw_name) && !group->gr_mem[1]));
}

static const char *weakness(const struct stat *info, const struct stat *program)
{
    if (info->st_uid && info->st_uid != geteuid() && info->st_uid != program->st_uid)
        return "belongs to another user";
    if (S_ISDIR(info->st_mode) && (info->st_mode & S_ISVTX))
        return NULL; /* as in /tmp, nobody can replace another's entry */
    if (info->st_mode & S_IWOTH)
        return "is writable by everyone";
    if ((info->st_mode & S_IWGRP) && info->st_gid && info->st_gid != program->st_gid &&
        !is_private_group(info->st_gid))
        return "is writable by its group";
    return NULL;
}

/* Goes up as far as a folder that also holds the executable, which is no safer than that. */
static int check_upwards(const char *path, const char *start)
{
    struct stat program, info;
    AUTO_FREE char *part = realpath(start, NULL);
    if (!part || stat("/proc/self/exe", &program))
        return fail_errno("cannot check who may change %s", path);
    for (char *end = part + strlen(part); end > part; end = strrchr(part, '/')) {
        *end = '\0';
        if (starts_with(executable_path(), part) && executable_path()[end - part] == '/')
            break;
        if (stat(part, &info))
            return fail_errno("cannot check who may change %s", path);
        const char *fault = weakness(&info, &program);
        if (fault)
            return fail(
                PMX_PERMISSION_DENIED,
                "Run `chmod go-w` on it, and have it owned by you, root or profmux's owner.",
                "%s is refused, as a stranger could overwrite it: %s %s", path,
                same(part, path) ? "it" : part, fault);
    }
    return PMX_OK;
}

int check_trust(const char *path)
{
    struct stat link;
    int status = check_upwards(path, path);
    if (status || lstat(path, &link) || !S_ISLNK(link.st_mode))
        return status;
    AUTO_FREE char *folder = folder_of(path);
    return check_upwards(path, folder);
}
