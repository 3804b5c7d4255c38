#include "core/plugins/render.h"

#include "core/base/error.h"
#include "core/base/owner.h"
#include "core/base/sized.h"
#include "core/base/value.h"
#include "core/config/policy.h"
#include "core/plugins/catalog.h"
#include "core/result/result.h"
#include "core/run/current_run.h"
#include "core/store/store.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNFINISHED ".profmux-unfinished@"

/* The length of the format's extension, or of its name, if the file's name ends in that; else 0. */
static size_t fit_of(const pmx_value *format, const char *path)
{
    AUTO_FREE char *file = xasprintf(".%s", base_name(path));
    for (const char *const *key = KEYS("extension", "name"); *key; key++) {
        AUTO_FREE char *ending = xasprintf(".%s", pmx_text(format, *key, ""));
        if (ends_with(file, ending))
            return strlen(ending);
    }
    return 0;
}

/* Without a name: the format with the longest extension that `output` has, else the usual one. */
static const pmx_value *choose_format(const struct pmx_document *document, const char *output,
                                      const pmx_value **entry)
{
    const char *usual = document->baseline ? "markdown" : "result";
    struct nearest nearest = {.word = document->format ? document->format : usual};
    AUTO_BUF struct buf names = {0};
    const pmx_value *chosen = NULL;
    size_t best_fit = 0;
    PMX_EACH (plugin, catalog_of_operations()) {
        PMX_EACH (format, pmx_get(pmx_get(plugin, "manifest"), "formats")) {
            const char *name = pmx_text(format, "name", "");
            if (document->baseline && !pmx_flag(format, "compares"))
                continue;
            size_t fit = document->format || !output ? 0 : fit_of(format, output);
            if (fit > best_fit || (!chosen && same(name, nearest.word))) {
                best_fit = fit;
                chosen = format;
                *entry = plugin;
            }
            nearest_offer(&nearest, name);
            buf_join(&names, ", ", name);
        }
    }
    if (chosen)
        return chosen;
    AUTO_FREE char *hint = xasprintf("The formats are: %s.",
                                     names.length ? names.data : "none, without the export plugin");
    fail_near(PMX_INVALID_ARGUMENT, &nearest, hint, "there is no format '%s'%s", nearest.word,
              document->baseline ? " for a comparison" : "");
    return NULL;
}

static char *file_name(const struct pmx_document *document, const pmx_value *format)
{
    struct buf name = {0};
    if (document->baseline)
        buf_printf(&name, "%.80s-vs-",
                   base_name(pmx_text(document->baseline->info, "result_id", "")));
    buf_printf(&name, "%.80s.%s", base_name(pmx_text(document->result->info, "result_id", "")),
               pmx_text(format, "extension", pmx_text(format, "name", "")));
    for (char *at = name.data; *at; at++)
        if (!isalnum((unsigned char)*at) && (*at != '.' || at == name.data) && *at != '-')
            *at = '_';
    return buf_take(&name);
}

static char *choose_path(const struct pmx_document *document, const pmx_value *format,
                         const char *output)
{
    AUTO_FREE char *name = file_name(document, format);
    if (output) {
        char *path = ends_with(output, "/") ? xasprintf("%s%s", output, name)
                     : is_dir(output)       ? xasprintf("%s/%s", output, name)
                                            : xstrdup(output);
        if (!policy_check_output(path))
            return path;
        free(path);
        return NULL;
    }
    const char *own = document->result->dir;
    if (own && is_result_id(base_name(own)))
        return xasprintf("%s/%s", own, name);
    AUTO_FREE char *dir = store_folder("exports");
    return dir ? xasprintf("%s/%s", dir, name) : NULL;
}

/* A link, pipe or device gets the document once it is whole, so a slow reader is no hung plugin. */
static int pass_through(int from, const char *path)
{
    struct stat target, log;
    if (!run_shares_stdio() && !stat(path, &target) && !fstat(STDERR_FILENO, &log) &&
        target.st_dev == log.st_dev && target.st_ino == log.st_ino && !same(path, "/dev/null"))
        return fail(PMX_INVALID_ARGUMENT, "Name a file.", "%s is one of profmux's own streams",
                    path);
    AUTO_BUF struct buf bytes = {0};
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd >= 0 && !lseek(from, 0, SEEK_SET) && read_fd(from, &bytes, SIZE_MAX) &&
        write_all(fd, bytes.data, bytes.length))
        return PMX_OK;
    return fail_errno("cannot write %s", path);
}

/* An earlier file is replaced only by a whole new one, which gets its permissions. */
static int write_document(const struct plugin *plugin, const struct pmx_document *document,
                          const char *path, off_t *bytes)
{
    struct stat earlier;
    bool exists = !lstat(path, &earlier), through = exists && !S_ISREG(earlier.st_mode);
    AUTO_FREE char *folder = folder_of(path);
    make_dirs(folder, 0777);
    AUTO_FREE char *temporary = xasprintf("%s/" UNFINISHED "%s", folder, owner_name());
    if (!through)
        sweep_abandoned(folder, UNFINISHED);
    int fd = through ? memfd_create("document", MFD_CLOEXEC)
                     : open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_errno("cannot write %s", path);
    if (exists)
        fchmod(fd, earlier.st_mode & ACCESSPERMS);
    int status = PLUGIN_CALL(plugin, write(document, fd));
    *bytes = lseek(fd, 0, SEEK_CUR);
    if (!status && through) {
        struct visit visit = plugin_enter(NULL);
        status = plugin_leave(&visit, pass_through(fd, path));
    }
    if ((close(fd) || (!status && !through && rename(temporary, path))) && !status)
        status = fail_errno("cannot write %s", path);
    if (status)
        unlink(temporary);
    return status;
}

int render(const struct pmx_document *given, pmx_value *reply)
{
    struct pmx_document document;
    sized_read(&document, sizeof document, given);
    document.size = sizeof document;
    const char *output = pmx_text(document.params, "output", NULL);
    const pmx_value *entry = NULL, *format = choose_format(&document, output, &entry);
    const struct plugin *plugin = format ? plugin_of(entry) : NULL;
    AUTO_FREE char *path = plugin ? choose_path(&document, format, output) : NULL;
    if (!path)
        return error_status();
    document.format = pmx_text(format, "name", "");
    off_t bytes = 0;
    int status = write_document(plugin, &document, path, &bytes);
    if (status)
        return status;
    pmx_put_text(reply, "path", path);
    pmx_put_text(reply, "format", document.format);
    pmx_put_number(reply, "bytes", (double)bytes);
    return PMX_OK;
}
