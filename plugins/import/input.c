#include "plugins/import/input.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WRAPPER 16 /* added to zlib's window bits */
/* Past this size, a gzip file must keep below the ratio. Profiles do; a bomb reaches 1000. */
#define ANY_RATIO_BYTES (16 << 20)
#define MAX_RATIO 200

bool is_gzip(const char *head)
{
    return starts_with(head, "\x1f\x8b");
}

void peek_input(const char *head, size_t length, struct buf *start)
{
    z_stream stream = {.next_in = (const Bytef *)head, .avail_in = (uInt)length};
    if (!is_gzip(head) || inflateInit2(&stream, MAX_WBITS + GZIP_WRAPPER)) {
        buf_add(start, head, length);
        return;
    }
    AUTO_FREE Bytef *chunk = xmalloc(PEEK_BYTES);
    stream.next_out = chunk;
    stream.avail_out = PEEK_BYTES;
    inflate(&stream, Z_SYNC_FLUSH); /* read_input() reports damage */
    buf_add(start, chunk, stream.total_out);
    inflateEnd(&stream);
}

int read_start(const char *path, struct buf *start, bool *gzipped)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *head = xcalloc(PEEK_BYTES + 1, 1);
    ssize_t length = fd < 0 ? -1 : read(fd, head, PEEK_BYTES);
    *gzipped = is_gzip(head);
    if (length < 0)
        return fail_errno("cannot read %s", path);
    peek_input(head, (size_t)length, start);
    return PMX_OK;
}

int fail_stopped(const char *path)
{
    return pmx->fail(pmx->cancelled(), "Import it again.", "stopped reading %s", path);
}

static int fail_too_large(const char *path)
{
    return pmx->fail(PMX_BAD_INPUT, SMALLER_HINT, "%s holds more than the limit of %zu MiB", path,
                     MAX_INPUT_BYTES >> 20);
}

/* Into `content`, or without that to `fd`. */
static int read_chunks(const char *path, gzFile file, struct buf *content, int fd)
{
    AUTO_FREE char *chunk = xmalloc(PEEK_BYTES);
    int length, error;
    for (size_t total = 0; (length = gzread(file, chunk, PEEK_BYTES)) > 0;
         total += (size_t)length) {
        if (content && total + (size_t)length > MAX_INPUT_BYTES)
            return fail_too_large(path);
        if (total > ANY_RATIO_BYTES + (size_t)gzoffset(file) * MAX_RATIO)
            return pmx->fail(PMX_BAD_INPUT, "If you trust it, gunzip it and import that file.",
                             "%s unpacks to over %d times its size", path, MAX_RATIO);
        if (content)
            buf_add(content, chunk, (size_t)length);
        else if (!write_all(fd, chunk, (size_t)length))
            return fail_errno("cannot unpack %s into TMPDIR", path);
        if (pmx->cancelled())
            return fail_stopped(path);
    }
    gzerror(file, &error);
    if (error == Z_ERRNO)
        return fail_errno("cannot read %s", path);
    if (error)
        return pmx->fail(PMX_BAD_INPUT, "Copy the file again, as binary data.",
                         "%s is a gzip file that is %s", path,
                         error == Z_BUF_ERROR ? "cut short" : "damaged");
    return PMX_OK;
}

static int read_whole(const char *path, struct buf *content, int fd)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return fail_errno("cannot read %s", path);
    int status = read_chunks(path, file, content, fd);
    gzclose(file);
    return status;
}

int read_input(const char *path, struct buf *content)
{
    struct stat facts;
    if (!stat(path, &facts) && facts.st_size > (off_t)MAX_INPUT_BYTES)
        return fail_too_large(path);
    buf_puts(content, "");
    return read_whole(path, content, -1);
}

int copy_input(const char *path, int fd)
{
    return read_whole(path, NULL, fd);
}
