#include "plugins/export/input.h"

#include "support/values.h"

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WRAPPER 16 /* added to zlib's window bits */

void peek_input(const char *head, size_t length, struct buf *content)
{
    z_stream stream = {.next_in = (const Bytef *)head, .avail_in = (uInt)length};
    if (!starts_with(head, "\x1f\x8b") || inflateInit2(&stream, MAX_WBITS + GZIP_WRAPPER)) {
        buf_add(content, head, length);
        return;
    }
    AUTO_FREE Bytef *chunk = xmalloc(PEEK_BYTES);
    stream.next_out = chunk;
    stream.avail_out = PEEK_BYTES;
    inflate(&stream, Z_SYNC_FLUSH); /* read_input() reports damage */
    buf_add(content, chunk, stream.total_out);
    inflateEnd(&stream);
}

static int read_chunks(const char *path, gzFile file, struct buf *content)
{
    AUTO_FREE char *chunk = xmalloc(PEEK_BYTES);
    int length, error;
    while ((length = gzread(file, chunk, PEEK_BYTES)) > 0) {
        if (content->length + (size_t)length > MAX_INPUT_BYTES)
            return pmx->fail(PMX_BAD_INPUT, "Record a shorter run, or sample less often.",
                             "%s holds more than the limit of %zu MiB", path,
                             MAX_INPUT_BYTES >> 20);
        buf_add(content, chunk, (size_t)length);
        if (pmx->cancelled())
            return pmx->fail(pmx->cancelled(), "Import it again.", "stopped reading %s", path);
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

int read_input(const char *path, struct buf *content)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return fail_errno("cannot read %s", path);
    buf_puts(content, "");
    int status = read_chunks(path, file, content);
    gzclose(file);
    return status;
}
