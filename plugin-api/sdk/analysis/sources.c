#include <profmux/sdk/sources.h>

#include <profmux/sdk/file.h>
#include <profmux/sdk/intern.h>
#include <profmux/sdk/tables.h>
#include <profmux/sdk/values.h>

#include <inttypes.h>
#include <string.h>

#define LARGEST_SOURCE (32 << 20)
#define LONGEST_LINE 300

struct source_file {
    uint32_t path; /* the key, in `paths` */
    struct buf text;
    size_t *line_starts, line_count, line_capacity;
};

struct sources {
    pmx_result *result;
    const pmx_value *source_map;
    pmx_value *reply;
    struct strings paths;
    struct records files;
};

static char *read_and_hash(const char *path, struct buf *text)
{
    if (!is_file(path) || !read_file(path, text, LARGEST_SOURCE))
        return NULL;
    return xasprintf("%016" PRIx64, hash_bytes(text->data, text->length, 0));
}

void sources_record(pmx_result *result)
{
    struct records seen = RECORDS(const char *, sizeof(const char *)); /* a text is held once */
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id = 1, row = 0; pmx->get_frame(result, id, &frame); id++) {
        uint32_t known = seen.count;
        if (!*frame.file || !frame.line || records_intern(&seen, &frame.file) <= known)
            continue;
        AUTO_BUF struct buf text = {0};
        AUTO_FREE char *hash = read_and_hash(frame.file, &text);
        if (!hash)
            continue;
        pmx_table *table = pmx->add_table(result, SOURCES_TABLE);
        pmx->set_cell(table, row, pmx->add_column(table, "path", PMX_STRING, NULL), 0, frame.file);
        pmx->set_cell(table, row++, pmx->add_column(table, "hash", PMX_STRING, NULL), 0, hash);
    }
    records_free(&seen);
}

/* ---- Finding a file that has moved ---------------------------------------------------------- */

/* What follows the folder `prefix` in `path`, or NULL. "." stands for all relative paths. */
static const char *path_below(const char *path, const char *prefix, size_t length)
{
    if (length == 1 && *prefix == '.')
        return *path == '/' ? NULL : path;
    while (length && prefix[length - 1] == '/')
        length--;
    if (strncmp(path, prefix, length) || (path[length] && path[length] != '/'))
        return NULL;
    return path + length;
}

/* A profile from elsewhere must not lead us out of the folder that the user has named. */
static bool climbs_out(const char *path)
{
    AUTO_WORDS struct words parts = {0};
    words_split(&parts, path, "/");
    int depth = 0;
    for (size_t i = 0; i < parts.count && depth >= 0; i++) {
        if (same(parts.items[i], ".."))
            depth--;
        else if (!same(parts.items[i], "."))
            depth++;
    }
    return depth < 0;
}

/* By the first entry of `source_map` that fits, or NULL. Yours to free. */
static char *mapped_path(const struct sources *sources, const char *path)
{
    PMX_EACH (entry, sources->source_map) {
        const char *old = pmx->value_text(entry), *new = strchr(old, '=') + 1;
        const char *rest = path_below(path, old, (size_t)(new - 1 - old));
        if (rest && !climbs_out(rest))
            return xasprintf("%s%s%s", new, *rest && *rest != '/' ? "/" : "", rest);
    }
    return NULL;
}

/* ---- Reading -------------------------------------------------------------------------------- */

static bool leave_out(const struct sources *sources, const char *path, const char *reason)
{
    add_line(sources->reply, "notes",
             "The text of %s is left out: it %s. `source_map` can name a copy, as OLD=NEW.", path,
             reason);
    return false;
}

static bool read_in_place(const struct sources *sources, const char *path, struct buf *text)
{
    const char *recorded = look_up_text(sources->result, SOURCES_TABLE, path);
    if (!recorded && pmx_get(pmx->result_info(sources->result), "imported_from"))
        return leave_out(sources, path, "cannot be checked against an imported profile");
    if (!recorded)
        return leave_out(sources, path, "was not at hand when the profile was stored");
    AUTO_FREE char *hash = read_and_hash(path, text);
    if (!hash)
        return leave_out(sources, path, "cannot be read here");
    if (!same(hash, recorded))
        return leave_out(sources, path, "has changed since the profile was taken");
    const char *doubt = look_up_text(sources->result, "stale_sources", path);
    if (doubt)
        add_line(sources->reply, "warnings",
                 "%s %s: the text beside the costs may be wrong. Rebuild and collect again, or "
                 "name the compiled text with `source_map`.",
                 path, doubt);
    return true;
}

static bool read_copy(const struct sources *sources, const char *path, const char *copy,
                      struct buf *text)
{
    AUTO_FREE char *hash = read_and_hash(copy, text);
    if (!hash) {
        add_line(sources->reply, "notes",
                 "The text of %s is left out: `source_map` puts it at %s, which cannot be read.",
                 path, copy);
        return false;
    }
    const char *recorded = look_up_text(sources->result, SOURCES_TABLE, path);
    const char *doubt = look_up_text(sources->result, "stale_sources", path);
    if (doubt && same(hash, recorded))
        add_line(sources->reply, "warnings", "%s is a copy of %s, which %s.", copy, path, doubt);
    else if (doubt || !recorded)
        add_line(sources->reply, "notes",
                 "The text is that of %s, which cannot be checked against the profile.", copy);
    else if (!same(hash, recorded))
        add_line(sources->reply, "warnings",
                 "%s differs from what %s held when the profile was taken: the text beside the "
                 "costs may be wrong.",
                 copy, path);
    return true;
}

static void load(const struct sources *sources, const char *path, struct source_file *file)
{
    AUTO_FREE char *copy = mapped_path(sources, path);
    bool usable = copy ? read_copy(sources, path, copy, &file->text)
                       : read_in_place(sources, path, &file->text);
    const char *text = file->text.data;
    for (size_t at = 0; usable && at < file->text.length; at++) {
        /* Compilers end a line at a lone carriage return too. */
        if (at && text[at - 1] != '\n' && (text[at - 1] != '\r' || text[at] == '\n'))
            continue;
        GROW(file->line_starts, file->line_capacity, file->line_count + 1);
        file->line_starts[file->line_count++] = at;
    }
}

struct sources *sources_open(pmx_result *result, const pmx_value *params, pmx_value *reply)
{
    const pmx_value *source_map = pmx_get(params, "source_map");
    PMX_EACH (entry, source_map) {
        const char *text = pmx->value_text(entry), *equals = strchr(text, '=');
        if (!equals || equals == text || !equals[1]) {
            pmx->fail(PMX_INVALID_ARGUMENT, "Write OLD=NEW, as in /build/app=/home/me/app.",
                      "`source_map` has '%s', which does not name two paths", text);
            return NULL;
        }
    }
    struct sources *sources = xmalloc(sizeof *sources);
    *sources = (struct sources){result, source_map, reply,
                                .files = RECORDS(struct source_file, sizeof(uint32_t))};
    return sources;
}

char *sources_line(struct sources *sources, const char *path, uint32_t line)
{
    if (!*path || !line)
        return NULL;
    uint32_t known = sources->files.count, key = strings_intern(&sources->paths, path);
    uint32_t id = records_intern(&sources->files, &key);
    struct source_file *file = records_at(&sources->files, id);
    if (id > known)
        load(sources, path, file);
    if (line > file->line_count)
        return NULL;
    const char *text = file->text.data + file->line_starts[line - 1];
    size_t length = strcspn(text, "\r\n");
    return xstrndup(text, length < LONGEST_LINE ? length : LONGEST_LINE);
}

void sources_close(struct sources **sources)
{
    if (!*sources)
        return;
    for (uint32_t id = 1; id <= (*sources)->files.count; id++) {
        struct source_file *file = records_at(&(*sources)->files, id);
        buf_free(&file->text);
        free(file->line_starts);
    }
    records_free(&(*sources)->files);
    strings_free(&(*sources)->paths);
    free(*sources);
}
