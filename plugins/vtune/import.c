/* Finds out which of VTune's reports a file is, and reads it. */
#include "plugins/vtune/profile.h"
#include "plugins/vtune/vtune.h"

#include <string.h>

enum form { UNKNOWN, TABLE, CSV_SUMMARY, TEXT_SUMMARY };

const char *tool_message(const char *line)
{
    if (starts_with(line, "vtune: ") || starts_with(line, "amplxe: "))
        return strchr(line, ' ') + 1;
    return NULL;
}

static bool begin_table(struct row_reader *reader, const char *line)
{
    AUTO_FREE char *header = xstrdup(line);
    const char *next = text_next(&reader->csv.text);
    if (next && is_ruler(next)) {
        reader_use_ruler(reader, next);
        return reader_split(reader, header) && is_header(&reader->csv);
    }
    if (next)
        text_unread(&reader->csv.text);
    return reader_find_delimiter(reader, header, is_header);
}

/* Passes over titles, the tool's messages and, in a log, the program's output. */
static enum form find_start(struct row_reader *reader, pmx_result *result)
{
    bool program_running = false;
    for (const char *line; (line = text_next(&reader->csv.text));) {
        const char *message = tool_message(line);
        if (message)
            program_running = starts_with(message, "Collection started");
        if (message && result && starts_with(message, "Warning: "))
            add_line(pmx->result_info(result), "notes", "VTune warned: %.400s",
                     message + strlen("Warning: "));
        if (result && pmx_count(pmx_get(pmx->result_info(result), "notes")) >= 10)
            result = NULL;
        if (program_running)
            continue;
        if (starts_text_summary(line)) {
            text_unread(&reader->csv.text);
            return TEXT_SUMMARY;
        }
        if (strcasestr(line, "Hierarchy Level") &&
            reader_find_delimiter(reader, line, is_summary_header))
            return CSV_SUMMARY;
        if (may_be_header(line) && begin_table(reader, line))
            return TABLE;
        if (reader_is_fixed_width(reader))
            break;
    }
    return UNKNOWN;
}

int32_t recognise_report(const char *head, size_t length)
{
    AUTO_FREE char *text = decode_head(head, length);
    if (strstr(text, "vtune: Collection started") || strstr(text, "amplxe: Collection started"))
        return 80;
    AUTO_ROW_READER struct row_reader reader = {0};
    csv_open_bytes(&reader.csv, "the file", head, head ? length : 0);
    switch (find_start(&reader, NULL)) {
    case TABLE:
        return 50;
    case CSV_SUMMARY:
        return 90;
    case TEXT_SUMMARY:
        return strstr(text, "Collection and Platform Info") || strstr(text, "  CPU Time: ") ? 60
                                                                                            : 0;
    default:
        return 0;
    }
}

static int check_row(struct row_reader *reader, const struct profile *profile)
{
    struct csv_file *csv = &reader->csv;
    if (!reader_is_fixed_width(reader) && !profile->columns.bottom_up)
        return csv_check_width(csv, profile->columns.count);
    /* Text and the GUI leave out empty cells at the end. */
    if (csv->count > profile->columns.count ||
        (csv->text.unended && csv->width < profile->columns.count))
        return csv_check_width(csv, profile->columns.count);
    return PMX_OK;
}

static bool repeats(const struct csv_file *csv, const struct words *header)
{
    bool alike = csv->count == header->count;
    for (size_t i = 0; alike && i < header->count; i++)
        alike = same(csv_cell(csv, i), header->items[i]);
    return alike;
}

static int read_table(struct row_reader *reader, const struct reading *reading)
{
    struct text_file *text = &reader->csv.text;
    AUTO_PROFILE struct profile profile = {.result = reading->result,
                                           .skipped_process = reading->skipped_process};
    AUTO_WORDS struct words header = {0};
    csv_copy_row(&reader->csv, &header);
    profile_begin(&profile, reader);
    size_t rows = 0;
    for (const char *line; (line = text_next(text));) {
        if (tool_message(line) || is_ruler(line))
            continue;
        if (!reader_split(reader, line)) {
            if (reader_is_fixed_width(reader) && line[strspn(line, " \t")])
                text_fail(text, "Export the report with -format csv.",
                          "the line does not fit the columns of the header");
        } else if (!repeats(&reader->csv, &header) && !check_row(reader, &profile)) {
            profile_add_row(&profile, reader);
            rows++;
        }
    }
    if (!rows && reading->imported)
        text_fail(text, "Check that the copy is whole, and that VTune took samples.",
                  "the table has a header but no rows");
    if (text->status)
        return text->status;
    profile_finish(&profile);
    warn_if_unended(text, reading->result);
    if (reading->imported && !profile.states_total)
        add_line(pmx->result_info(reading->result), "notes",
                 "The table states no total, so shares are of its %zu rows. Rows that -limit or a "
                 "cut left out cannot be noticed.",
                 rows);
    return PMX_OK;
}

int read_report(const char *path, const struct reading *reading)
{
    AUTO_ROW_READER struct row_reader reader = {0};
    csv_open(&reader.csv, path);
    enum form form = find_start(&reader, reading->result);
    if (form == UNKNOWN) {
        reader.csv.text.line = 0;
        return text_fail(
            &reader.csv.text,
            "Export one: vtune -report hotspots -r DIR -format csv -report-output FILE",
            "it holds no summary and no table of functions");
    }
    if (form == TABLE)
        return read_table(&reader, reading);
    return read_summary(&reader, form == TEXT_SUMMARY, reading);
}
