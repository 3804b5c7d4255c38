#include "core/result/sources.h"

#include "core/result/table.h"
#include <profmux/sdk/file.h>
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
    AUTO_FREE bool *seen = xcalloc((size_t)result->strings.count + 1, sizeof *seen);
    for (uint32_t id = 1; id <= result->frames.count; id++) {
        const struct frame *frame = records_at(&result->frames, id);
        if (!frame->file || !frame->line || seen[frame->file])
            continue;
        seen[frame->file] = true;
        const char *path = strings_at(&result->strings, frame->file);
        AUTO_BUF struct buf text = {0};
        AUTO_FREE char *hash = read_and_hash(path, &text);
        if (!hash)
            continue;
        pmx_table *table = table_add(result, SOURCES_TABLE);
        uint32_t row = table->rows;
        table_set_cell(table, row, table_add_column(table, "path", PMX_STRING, NULL), 0, path);
        table_set_cell(table, row, table_add_column(table, "hash", PMX_STRING, NULL), 0, hash);
    }
}

const char *source_read(const pmx_result *result, const char *path, struct buf *text)
{
    const pmx_table *table = find_table(result, SOURCES_TABLE);
    for (uint32_t row = 0; table && row < table->rows; row++) {
        if (!same(table_cell_text(table, row, PATH), path))
            continue;
        AUTO_FREE char *hash = read_and_hash(path, text);
        if (same(hash, table_cell_text(table, row, HASH)))
            return NULL;
        buf_clear(text);
        return hash ? "has changed since the profile was taken" : "cannot be read here";
    }
    return pmx_get(result->info, "imported_from") ? "cannot be checked against an imported profile"
                                                  : "was not at hand when the profile was stored";
}
