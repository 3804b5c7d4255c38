/* A gzip file of any format is unpacked into the scratch folder, for whichever importer knows it.
 */
#include "plugins/import/input.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static int unpack(const char *path, const char *unpacked)
{
    AUTO_CLOSE int fd = open(unpacked, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd < 0 ? fail_errno("cannot write %s", unpacked) : copy_input(path, fd);
}

/* An error names the user's file. */
static int fail_as(const char *path, const char *unpacked)
{
    AUTO_BUF struct buf message = {0};
    AUTO_FREE char *hint = xstrdup(pmx_text(pmx->error(), "hint", ""));
    const char *rest = pmx_text(pmx->error(), "message", "");
    for (const char *at; (at = strstr(rest, unpacked)); rest = at + strlen(unpacked))
        buf_printf(&message, "%.*s%s", (int)(at - rest), rest, path);
    buf_puts(&message, rest);
    return pmx->fail(pmx->status(), hint, "%s", message.data);
}

int import_gzip(const char *path, pmx_result *result)
{
    const char *scratch = pmx->scratch_dir();
    if (!scratch)
        return pmx->status();
    AUTO_FREE char *folder = xasprintf("%s/gunzip-XXXXXX", scratch);
    if (!mkdtemp(folder))
        return fail_errno("cannot make %s", folder);
    /* Some importers read a process's id from the name. */
    const char *name = base_name(path);
    bool has_ending = ends_with(name, ".gz") && name[0] != '.';
    AUTO_FREE char *unpacked =
        xasprintf("%s/%.*s", folder, (int)(strlen(name) - (has_ending ? strlen(".gz") : 0)), name);
    int status = unpack(path, unpacked);
    if (!status && pmx->result_import(result, unpacked))
        status = fail_as(path, unpacked);
    unlink(unpacked);
    pmx_value *facts = pmx->result_info(result);
    for (const char *const *key = KEYS("target", "imported_from"); *key; key++)
        if (same(pmx_text(facts, *key, NULL), unpacked))
            pmx_put_text(facts, *key, path);
    return status;
}
