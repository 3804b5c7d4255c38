#include "plugins/results/render.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/owner.h>
#include <profmux/sdk/result_id.h>
#include <profmux/sdk/values.h>

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define READER_POLL_MS 50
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
static const pmx_value *choose_format(const struct pmx_document *document, const char *output)
{
    const char *usual = document->baseline ? "markdown" : "result";
    struct nearest nearest = {.word = document->format ? document->format : usual};
    AUTO_BUF struct buf names = {0};
    const pmx_value *chosen = NULL;
    size_t best_fit = 0;
    PMX_EACH (format, pmx->formats()) {
        const char *name = pmx_text(format, "name", "");
        if (document->baseline && !pmx_flag(format, "compares"))
            continue;
        size_t fit = document->format || !output ? 0 : fit_of(format, output);
        if (fit > best_fit || (!chosen && same(name, nearest.word))) {
            best_fit = fit;
            chosen = format;
        }
        nearest_offer(&nearest, name);
        buf_join(&names, ", ", name);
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
                   base_name(pmx_text(pmx->result_info(document->baseline), "result_id", "")));
    buf_printf(&name, "%.80s.%s",
               base_name(pmx_text(pmx->result_info(document->result), "result_id", "")),
               pmx_text(format, "extension", pmx_text(format, "name", "")));
    for (char *at = name.data; *at; at++)
        if (!isalnum((unsigned char)*at) && (*at != '.' || at == name.data) && *at != '-')
            *at = '_';
    return buf_take(&name);
}

/* Made for this user alone where the results folder is somebody else's. Yours to free. */
static char *exports_folder(void)
{
    const char *root = pmx_text(pmx->settings("core"), "results_dir", ".");
    struct stat info;
    bool is_foreign = !stat(root, &info) && info.st_uid != geteuid();
    char *folder = is_foreign ? xasprintf("%s/exports-%u", root, (unsigned)geteuid())
                              : xasprintf("%s/exports", root);
    AUTO_FREE char *above = folder_of(root);
    make_dirs(above, 0777);
    make_dirs(folder, pmx_flag(pmx->settings("core"), "private_results") ? 0700 : 0777);
    return folder;
}

static char *choose_path(const struct pmx_document *document, const pmx_value *format,
                         const char *output)
{
    AUTO_FREE char *name = file_name(document, format);
    if (output && ends_with(output, "/"))
        return xasprintf("%s%s", output, name);
    if (output)
        return is_dir(output) ? xasprintf("%s/%s", output, name) : xstrdup(output);
    const char *own = pmx->result_dir(document->result);
    AUTO_FREE char *folder = own && is_result_id(base_name(own)) ? xstrdup(own) : exports_folder();
    return xasprintf("%s/%s", folder, name);
}

/* A link, pipe or device gets the document once it is whole. Nothing here blocks, or a slow reader
 * would make the plugin count as hung. */
static int pass_through(int from, const char *path)
{
    AUTO_BUF struct buf bytes = {0};
    if (lseek(from, 0, SEEK_SET) || !read_fd(from, &bytes, SIZE_MAX))
        return fail_errno("cannot write %s", path);
    AUTO_CLOSE int fd = -1;
    struct stat info;
    bool is_pipe = !stat(path, &info) && S_ISFIFO(info.st_mode);
    for (size_t done = 0; fd < 0 || done < bytes.length;) {
        if (fd < 0)
            fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_CLOEXEC, 0666);
        ssize_t wrote = fd < 0 ? -1 : write(fd, bytes.data + done, bytes.length - done);
        bool awaits_reader = wrote < 0 && (errno == EAGAIN || (is_pipe && errno == ENXIO));
        if (wrote < 0 && (!awaits_reader || pmx->cancelled()))
            return fail_errno("cannot write %s", path);
        if (awaits_reader)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, READER_POLL_MS);
        else
            done += (size_t)wrote;
    }
    return PMX_OK;
}

/* An earlier file is replaced only by a whole new one, which gets its permissions. */
static int write_document(const struct pmx_document *document, const char *path, off_t *bytes)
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
    int status = pmx->format_write(document, fd);
    *bytes = lseek(fd, 0, SEEK_CUR);
    if (!status && through)
        status = pass_through(fd, path);
    if ((close(fd) || (!status && !through && rename(temporary, path))) && !status)
        status = fail_errno("cannot write %s", path);
    if (status)
        unlink(temporary);
    return status;
}

int render(const struct pmx_document *given, pmx_value *reply)
{
    struct pmx_document document = *given;
    const char *output = pmx_text(document.params, "output", NULL);
    const pmx_value *format = choose_format(&document, output);
    AUTO_FREE char *path = format ? choose_path(&document, format, output) : NULL;
    if (!path || (output && pmx->check_output(path)))
        return pmx->status();
    document.format = pmx_text(format, "name", "");
    off_t bytes = 0;
    int status = write_document(&document, path, &bytes);
    if (status)
        return status;
    pmx_put_text(reply, "path", path);
    pmx_put_text(reply, "format", document.format);
    pmx_put_number(reply, "bytes", (double)bytes);
    return PMX_OK;
}
