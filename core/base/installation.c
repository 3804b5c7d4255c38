#include "core/base/installation.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

#include <limits.h>
#include <string.h>
#include <unistd.h>

const char *executable_path(void)
{
    static char path[PATH_MAX];
    if (!*path && readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        strcpy(path, BINDIR "/profmux");
    return path;
}

static void drop_last_part(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

/* The folder that stands to the executable as `installed` stands to BINDIR. */
static char *relocated(const char *installed, const char *in_build_tree)
{
    AUTO_FREE char *here = xstrdup(executable_path());
    drop_last_part(here);
    AUTO_FREE char *marker = xasprintf("%s/config.status", here);
    if (is_file(marker))
        return in_build_tree ? xasprintf("%s/%s", here, in_build_tree) : xstrdup(installed);
    AUTO_FREE char *common = xstrdup(BINDIR);
    while (*common && !(starts_with(installed, common) && installed[strlen(common)] == '/')) {
        drop_last_part(common);
        drop_last_part(here);
    }
    AUTO_FREE char *moved = xasprintf("%s%s", here, installed + strlen(common));
    return xstrdup(is_dir(moved) ? moved : installed);
}

const char *own_plugin_dir(void)
{
    static const char *dir;
    return dir ? dir : (dir = relocated(PLUGINDIR, "plugins"));
}

const char *system_config_dir(void)
{
    static const char *dir;
    return dir ? dir : (dir = relocated(SYSCONFDIR, NULL));
}
