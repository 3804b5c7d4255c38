#include "core/base/scratch.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/owner.h>
#include <profmux/sdk/values.h>

#include <sys/stat.h>
#include <unistd.h>

static char *dir;

static const char *parent_dir(void)
{
    const char *wanted = env_text("TMPDIR");
    if (!wanted || *wanted != '/' || access(wanted, W_OK))
        return "/tmp";
    AUTO_BUF struct buf quoted = {0};
    buf_quoted(&quoted, wanted);
    return same(quoted.data, wanted) ? wanted : "/tmp";
}

const char *scratch_dir(void)
{
    if (dir)
        return dir;
    scratch_sweep();
    dir = xasprintf("%s/profmux-scratch@%s.XXXXXX", parent_dir(), owner_name());
    if (mkdtemp(dir))
        return dir;
    fail_errno("cannot make a temporary folder in %s (TMPDIR)", parent_dir());
    free(dir);
    return dir = NULL;
}

bool is_in_scratch(const char *path)
{
    AUTO_FREE char *folder = folder_of(path);
    return same(folder, dir);
}

void scratch_remove(void)
{
    if (dir)
        remove_tree(dir);
    free(dir);
    dir = NULL;
}

void scratch_sweep(void)
{
    sweep_abandoned(parent_dir(), "profmux-scratch@");
}
