#include "plugins/common/symbols/stale_sources.h"

#include "plugins/common/symbols/cells.h"
#include "plugins/common/symbols/elf_file.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

#include <dwarf.h>
#include <sys/stat.h>

#define MD5_BYTES 16
#define LARGEST_SOURCE (32 << 20)

/* libiberty's, whose header for it distributions do not install. */
void *md5_buffer(const char *bytes, size_t length, void *digest);

/* A source file, as one module has it. */
struct source {
    struct source_key {
        struct symbol_file *module;
        uint64_t path; /* in `paths` */
    } key;
    bool exists;
    struct timespec modified;
    const unsigned char *checksum;
};

struct survey {
    struct strings paths;
    struct records sources, units_seen;
};

/* ---- Checksums, which libdw skips in the head of a line table -------------------------------- */

/* The bytes of a field that is a checksum; else NULL. */
static const unsigned char *take_field(struct table_cursor *head, uint64_t form, size_t offset_size)
{
    switch (form) {
    case DW_FORM_data16:
        return cursor_skip(head, MD5_BYTES);
    case DW_FORM_string:
        cursor_text(head);
        break;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        cursor_skip(head, offset_size);
        break;
    case DW_FORM_udata:
        cursor_leb128(head);
        break;
    case DW_FORM_data1:
    case DW_FORM_data2:
        cursor_skip(head, form == DW_FORM_data1 ? 1 : 2);
        break;
    default:
        head->overrun = true;
    }
    return NULL;
}

/* A list of folders or files: the kinds and forms of an entry's fields, and then the entries. */
struct list {
    struct table_cursor formats;
    uint64_t fields, entries;
};

static struct list take_list(struct table_cursor *head)
{
    struct list list = {.fields = cursor_number(head, 1)};
    list.formats = *head;
    for (uint64_t i = 0; i < 2 * list.fields; i++)
        cursor_leb128(head);
    list.entries = cursor_leb128(head);
    head->overrun |= !list.fields;
    return list;
}

static const unsigned char *take_entry(struct table_cursor *head, struct list list,
                                       size_t offset_size)
{
    static const unsigned char unknown[MD5_BYTES];
    const unsigned char *checksum = NULL;
    for (uint64_t i = 0; i < list.fields; i++) {
        uint64_t kind = cursor_leb128(&list.formats);
        const unsigned char *bytes = take_field(head, cursor_leb128(&list.formats), offset_size);
        if (kind == DW_LNCT_MD5 && bytes && memcmp(bytes, unknown, MD5_BYTES))
            checksum = bytes;
    }
    return checksum;
}

/* From its list of folders on; overrun unless it is of DWARF 5. */
static struct table_cursor line_table_head(Dwarf *dwarf, Dwarf_Die *unit, size_t *offset_size)
{
    GElf_Shdr header;
    const Elf_Data *data =
        elf_getdata(find_section(dwarf_getelf(dwarf), ".debug_line", &header), NULL);
    struct table_cursor head = {0};
    if (data)
        head = (struct table_cursor){data->d_buf, data->d_size, false};
    cursor_skip(&head, number_attribute(unit, DW_AT_stmt_list));
    *offset_size = cursor_number(&head, 4) == UINT32_MAX ? 8 : 4;
    cursor_skip(&head, *offset_size == 8 ? 8 : 0); /* the length, in 64-bit DWARF */
    uint64_t version = cursor_number(&head, 2);
    cursor_skip(&head, 2 + *offset_size + 5);        /* sizes, and parameters of the line program */
    cursor_skip(&head, cursor_number(&head, 1) - 1); /* the lengths of its operations */
    head.overrun |= version != 5;
    return head;
}

static void read_checksums(struct survey *survey, struct symbol_file *module, Dwarf_Die *unit)
{
    size_t offset_size;
    struct table_cursor head = line_table_head(module->units.dwarf, unit, &offset_size);
    struct list folders = take_list(&head);
    for (uint64_t i = 0; i < folders.entries && !head.overrun; i++)
        take_entry(&head, folders, offset_size);
    struct list files = take_list(&head);
    for (uint64_t i = 0; i < files.entries && !head.overrun; i++) {
        const unsigned char *checksum = take_entry(&head, files, offset_size);
        Dwarf_Files *names;
        if (!checksum || dwarf_getsrcfiles(unit, &names, NULL))
            continue;
        AUTO_FREE char *path = unit_path(unit, dwarf_filesrc(names, i, NULL, NULL));
        struct source_key key = {module, strings_find(&survey->paths, path)};
        uint32_t id = records_find(&survey->sources, &key);
        if (id)
            ((struct source *)records_at(&survey->sources, id))->checksum = checksum;
    }
}

/* ---- The sources of a result ---------------------------------------------------------------- */

/* Whether the frame's source is at hand. */
static bool add_source(struct survey *survey, struct symbol_file *module, const char *path)
{
    uint32_t known = survey->sources.count;
    struct source_key key = {module, strings_intern(&survey->paths, path)};
    uint32_t id = records_intern(&survey->sources, &key);
    struct source *source = records_at(&survey->sources, id);
    struct stat status;
    if (id > known && !stat(path, &status) && S_ISREG(status.st_mode)) {
        source->exists = true;
        source->modified = status.st_mtim;
    }
    return source->exists;
}

static void visit_unit(struct survey *survey, struct symbol_file *module, uint64_t address)
{
    struct units *units = symbol_file_units(module);
    Dwarf_Die unit;
    if (units && units_find_die(units, dwarf_address(module, address), &unit) &&
        !records_find(&survey->units_seen, &unit.addr)) {
        records_intern(&survey->units_seen, &unit.addr);
        read_checksums(survey, module, &unit);
    }
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Yours to free; NULL if nothing speaks against the file. */
static char *reason_against(const struct source *source, const char *path)
{
    const struct symbol_file *module = source->key.module;
    AUTO_BUF struct buf text = {0};
    if (source->checksum && read_file(path, &text, LARGEST_SOURCE)) {
        uint32_t digest[MD5_BYTES / sizeof(uint32_t)];
        md5_buffer(buf_text(&text), text.length, digest);
        bool differs = memcmp(digest, source->checksum, MD5_BYTES);
        return differs ? xstrdup("differs from the text that was compiled") : NULL;
    }
    if (module->modified.tv_sec && is_later(source->modified, module->modified))
        return xasprintf("is newer than %s, so its lines may have moved", base_name(module->path));
    return NULL;
}

void list_stale_sources(struct symbols *symbols, pmx_result *result)
{
    struct survey survey = {.sources = RECORDS(struct source, sizeof(struct source_key)),
                            .units_seen = RECORDS(void *, sizeof(void *))};
    struct pmx_frame frame = {.size = sizeof frame};
    struct symbol_file *module;
    for (uint32_t id = 1; pmx->get_frame(result, id, &frame); id++)
        if (*frame.file && (module = symbols_of_frame(symbols, &frame)))
            add_source(&survey, module, frame.file);
    for (uint32_t id = 1; pmx->get_frame(result, id, &frame); id++)
        if (*frame.file && frame.address && (module = symbols_of_frame(symbols, &frame)) &&
            add_source(&survey, module, frame.file))
            visit_unit(&survey, module, frame.address);

    for (uint32_t id = 1, row = 0; id <= survey.sources.count; id++) {
        const struct source *source = records_at(&survey.sources, id);
        const char *path = strings_at(&survey.paths, source->key.path);
        AUTO_FREE char *reason = source->exists ? reason_against(source, path) : NULL;
        if (!reason)
            continue;
        pmx_table *table = pmx->add_table(result, "stale_sources");
        set_text_cell(table, row, "path", path);
        set_text_cell(table, row++, "reason", reason);
    }
    strings_free(&survey.paths);
    records_free(&survey.sources);
    records_free(&survey.units_seen);
}
