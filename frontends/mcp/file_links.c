#include "frontends/mcp/file_links.h"

#include "frontends/common/random_name.h"
#include "frontends/mcp/base64.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <sys/stat.h>

#define KEPT_LINKS 256
/* The official clients read at most 10 MiB a message, and base64 adds a third. */
#define LARGEST_FILE (7 << 20)

/* The newest links of all clients, who are one user. */
static struct link {
    char *uri, *path;
    struct stat written;
} links[KEPT_LINKS];
static size_t links_made;

static const char *mime_type(const char *path)
{
    static const char *const types[][2] = {
        {".html", "text/html"}, {".svg", "image/svg+xml"},  {".json", "application/json"},
        {".csv", "text/csv"},   {".md", "text/markdown"},   {".folded", "text/plain"},
        {".txt", "text/plain"}, {".gz", "application/gzip"}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (ends_with(path, types[i][0]))
            return types[i][1];
    return "application/octet-stream";
}

static void add_link(pmx_value *content, const char *path)
{
    struct stat written;
    if (stat(path, &written) || !S_ISREG(written.st_mode))
        return;
    struct link *link = &links[links_made++ % KEPT_LINKS];
    free(link->uri);
    free(link->path);
    AUTO_FREE char *name = random_name();
    *link = (struct link){xasprintf(FILE_LINK_ROOT "%s", name), xstrdup(path), written};

    pmx_value *block = pmx_map(content, NULL);
    pmx_put_text(block, "type", "resource_link");
    pmx_put_text(block, "uri", link->uri);
    pmx_put_text(block, "name", base_name(path));
    pmx_put_text(block, "mimeType", mime_type(path));
    pmx_put_number(block, "size", (double)written.st_size);
}

void add_file_links(pmx_value *content, const pmx_value *operation, const pmx_value *reply)
{
    PMX_EACH (field, pmx_get(operation, "fields")) {
        const char *path = pmx_text(reply, pmx_text(field, "name", ""), NULL);
        if (path && same(pmx_text(field, "role", NULL), "output"))
            add_link(content, path);
    }
}

static const struct link *find_link(const char *uri)
{
    for (size_t i = 0; i < KEPT_LINKS; i++)
        if (same(links[i].uri, uri))
            return &links[i];
    return NULL;
}

static bool is_unchanged(const struct stat *then, const struct stat *now)
{
    return then->st_dev == now->st_dev && then->st_ino == now->st_ino &&
           then->st_size == now->st_size && then->st_mtim.tv_sec == now->st_mtim.tv_sec &&
           then->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

static bool is_text(const struct buf *bytes)
{
    const char *at = buf_text(bytes);
    for (size_t length; *at && (length = utf8_decode(at, NULL));)
        at += length;
    return at == buf_text(bytes) + bytes->length;
}

int read_file_link(const char *uri, pmx_value *contents)
{
    static const char again[] = "Call the tool again for a new link.";
    const struct link *link = find_link(uri);
    if (!link)
        return pmx->fail(PMX_NOT_FOUND, again, "this server keeps only its last %d links",
                         KEPT_LINKS);
    AUTO_CLOSE int fd = open(link->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat now;
    if (fd < 0 || fstat(fd, &now) || !is_unchanged(&link->written, &now))
        return pmx->fail(PMX_NOT_FOUND, again, "%s was changed or removed", link->path);
    if (now.st_size > LARGEST_FILE)
        return pmx->fail(PMX_BAD_INPUT, "Copy it with scp, or export a part of the result.",
                         "%s is larger than the limit of %d bytes", link->path, LARGEST_FILE);
    AUTO_BUF struct buf bytes = {0};
    if (!read_fd(fd, &bytes, LARGEST_FILE))
        return fail_errno("cannot read %s", link->path);
    pmx_put_text(contents, "mimeType", mime_type(link->path));
    if (is_text(&bytes)) {
        pmx_put_text(contents, "text", buf_text(&bytes));
    } else {
        AUTO_BUF struct buf blob = {0};
        buf_base64(&blob, bytes.data, bytes.length);
        pmx_put_text(contents, "blob", blob.data);
    }
    return PMX_OK;
}
