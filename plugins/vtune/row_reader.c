#include "plugins/vtune/row_reader.h"

#include <profmux/sdk/number.h>

#include <ctype.h>
#include <math.h>
#include <string.h>

#define INNER_SEPARATOR '\x1f' /* of rewritten lines */
#define LONGEST_DELIMITER 8

struct span {
    size_t start, end;
};

void reader_close(struct row_reader *reader)
{
    csv_close(&reader->csv);
    free(reader->delimiter);
    free(reader->spans);
    buf_free(&reader->line);
}

/* ---- Fixed-width text ----------------------------------------------------------------------- */

bool is_ruler(const char *line)
{
    return !line[strspn(line, "- ")] && strstr(line, "-  -");
}

void reader_use_ruler(struct row_reader *reader, const char *ruler)
{
    reader->span_count = 0;
    for (const char *at = ruler; (at = strchr(at, '-'));) {
        size_t start = (size_t)(at - ruler), length = strspn(at, "-");
        GROW(reader->spans, reader->span_capacity, reader->span_count + 1);
        reader->spans[reader->span_count++] = (struct span){start, start + length};
        at += length;
    }
    reader->csv.separator = INNER_SEPARATOR;
    reader->csv.decimal = '.';
}

bool reader_is_fixed_width(const struct row_reader *reader)
{
    return reader->span_count;
}

/* Widths count bytes or, with `by_character`, UTF-8 characters. False if text lies in a gap. */
static bool rewrite_columns(struct row_reader *reader, const char *line, bool by_character)
{
    size_t position = 0;
    buf_clear(&reader->line);
    for (size_t i = 0; i < reader->span_count && *line; i++) {
        for (; *line && position < reader->spans[i].start; position++)
            if (*line++ != ' ')
                return false;
        if (i)
            buf_putc(&reader->line, INNER_SEPARATOR);
        buf_putc(&reader->line, '"');
        for (; *line && (position < reader->spans[i].end || i + 1 == reader->span_count); line++) {
            if (*line == '"')
                buf_putc(&reader->line, '"');
            buf_putc(&reader->line, *line);
            position += !by_character || (line[1] & 0xc0) != 0x80;
        }
        buf_putc(&reader->line, '"');
    }
    return true;
}

/* ---- Delimiters ----------------------------------------------------------------------------- */

static void rewrite_delimiters(struct row_reader *reader, const char *line)
{
    buf_clear(&reader->line);
    for (bool quoted = false; *line;) {
        quoted ^= *line == '"';
        bool delimits = !quoted && starts_with(line, reader->delimiter);
        buf_putc(&reader->line, (char)(delimits ? INNER_SEPARATOR : *line));
        line += delimits ? strlen(reader->delimiter) : 1;
    }
}

static size_t count_quotes(const char *line)
{
    size_t count = 0;
    for (; (line = strchr(line, '"')); line++)
        count++;
    return count;
}

bool reader_split(struct row_reader *reader, const char *line)
{
    if (reader->span_count) {
        if (!rewrite_columns(reader, line, false) && !rewrite_columns(reader, line, true))
            return false;
    } else if (reader->delimiter) {
        rewrite_delimiters(reader, line);
    } else {
        buf_clear(&reader->line);
        buf_puts(&reader->line, line);
    }
    /* VTune does not escape quotes, so an open one must not draw in the lines below. */
    if (count_quotes(buf_text(&reader->line)) % 2)
        buf_putc(&reader->line, '"');
    return csv_split(&reader->csv, buf_text(&reader->line));
}

/* What follows the first name of a header, since -csv-delimiter takes any string. */
static char *delimiter_in(const char *header)
{
    const char *start = header;
    if (*start == '"')
        start = strchr(start + 1, '"') ? strchr(start + 1, '"') + 1 : "";
    else
        while (isalpha((unsigned char)*start) ||
               (*start == ' ' && isalpha((unsigned char)start[1])))
            start++;
    size_t length = 0;
    while (start[length] && start[length] != '"' && !isalnum((unsigned char)start[length]))
        length++;
    return length && length <= LONGEST_DELIMITER ? xstrndup(start, length) : NULL;
}

bool reader_find_delimiter(struct row_reader *reader, const char *line,
                           bool (*fits)(const struct csv_file *csv))
{
    csv_choose_separator(&reader->csv, line);
    if (reader_split(reader, line) && fits(&reader->csv))
        return true;
    reader->delimiter = delimiter_in(line);
    reader->csv.separator = INNER_SEPARATOR;
    if (reader->delimiter && reader_split(reader, line) && fits(&reader->csv)) {
        reader->csv.decimal = '.'; /* no spreadsheet writes such a delimiter */
        return true;
    }
    free(reader->delimiter);
    reader->delimiter = NULL;
    return false;
}

/* ---- Values --------------------------------------------------------------------------------- */

static const struct unit {
    const char *suffix, *name;
    double factor;
} units[] = {
    {"", NULL, 1},           {"%", "percent", 1},     {"s", "seconds", 1},
    {"ms", "seconds", 1e-3}, {"us", "seconds", 1e-6}, {"usec", "seconds", 1e-6},
    {"ns", "seconds", 1e-9}, {"B", "bytes", 1},       {"KB", "bytes", 1e3},
    {"MB", "bytes", 1e6},    {"GB", "bytes", 1e9},    {"TB", "bytes", 1e12},
    {"Hz", "Hz", 1},         {"KHz", "Hz", 1e3},      {"MHz", "Hz", 1e6},
    {"GHz", "Hz", 1e9},
};

/* A summary goes on after a value: "76.3% of Pipeline Slots", "1.9 out of 8". */
static const struct unit *unit_of(const char *rest)
{
    if (starts_with(rest, "out of "))
        return units;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (same(rest, units[i].suffix) ||
            (i && starts_with(rest, units[i].suffix) && rest[strlen(units[i].suffix)] == ' '))
            return &units[i];
    return NULL;
}

bool is_value(const char *text)
{
    struct number number;
    return read_number(text, '.', &number) && unit_of(number.rest);
}

int reader_value(struct row_reader *reader, const char *text, double *value, const char **unit)
{
    struct number number;
    enum number_kind kind = read_number(text, 0, &number);
    const struct unit *found = kind ? unit_of(number.rest) : NULL;
    if (unit)
        *unit = found ? found->name : NULL;
    if (!found)
        return csv_text_number(&reader->csv, text, value, NULL);
    /* With a unit, VTune always prints decimals: 1.560s is no thousands. */
    if (kind == AMBIGUOUS_NUMBER && found->name)
        read_number(text, text[strcspn(text, ".,")], &number);
    else if (kind == AMBIGUOUS_NUMBER)
        csv_text_number(&reader->csv, text, &number.value, &number.rest);
    *value = number.value * found->factor;
    if (isinf(*value))
        text_fail(&reader->csv.text, "Export the report again.", "'%.40s' is too large", text);
    return reader->csv.text.status;
}
