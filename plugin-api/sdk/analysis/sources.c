#include <profmux/sdk/sources.h>

#include <profmux/sdk/file.h>
#include <profmux/sdk/intern.h>
#include <profmux/sdk/values.h>

#include <inttypes.h>

#define LARGEST_SOURCE (32 << 20)

enum { PATH, HASH };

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

const char *source_read(pmx_result *result, const char *path, struct buf *text)
{
    pmx_table *table = find_table(result, SOURCES_TABLE);
    for (uint32_t row = 0; table && row < table_rows(table); row++) {
        if (!same(pmx->cell_text(table, row, PATH), path))
            continue;
        AUTO_FREE char *hash = read_and_hash(path, text);
        if (same(hash, pmx->cell_text(table, row, HASH)))
            return NULL;
        buf_clear(text);
        return hash ? "has changed since the profile was taken" : "cannot be read here";
    }
    return pmx_get(pmx->result_info(result), "imported_from")
               ? "cannot be checked against an imported profile"
               : "was not at hand when the profile was stored";
}
