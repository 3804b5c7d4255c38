#include <profmux/sdk/csv_file.h>

#include <profmux/sdk/number.h>

#include <csv.h>
#include <math.h>
#include <string.h>

#define MAX_CSV_COLUMNS 16384
#define SEPARATORS "\t;,|" /* where they tie, the earlier wins: commas also stand in numbers */
#define LINES_FOR_SEPARATOR 200
#define VOTES_FOR_DECIMAL_MARK 1000
#define EXPORT_AGAIN "Export the report again, or mend that line."

/* ---- Opening -------------------------------------------------------------------------------- */

static void vote_for_separators(const char *line, size_t votes[static sizeof SEPARATORS])
{
    bool seen[sizeof SEPARATORS] = {0};
    for (char closer = 0; *line; line++) {
        const char *separator = strchr(SEPARATORS, *line);
        if (closer)
            closer = (char)(*line == closer ? 0 : closer);
        else if (*line == '"' || *line == '{')
            closer = *line == '"' ? '"' : '}';
        else if (separator)
            seen[separator - SEPARATORS] = true;
    }
    for (size_t i = 0; SEPARATORS[i]; i++)
        votes[i] += seen[i];
}

/* The separator that stands, outside quotes and braces, in most of the first lines, or in the
 * header if there is one. */
static char detect_separator(const struct text_file *original, const char *header)
{
    size_t votes[sizeof SEPARATORS] = {0}, best = 0;
    AUTO_TEXT struct text_file text = {0};
    if (original->separator)
        return original->separator;
    if (header)
        vote_for_separators(header, votes);
    else if (!original->status && !text_open_again(&text, original))
        for (const char *line; text.line < LINES_FOR_SEPARATOR && (line = text_next(&text));)
            vote_for_separators(line, votes);
    for (size_t i = 0; SEPARATORS[i]; i++)
        if (votes[i] > votes[best])
            best = i;
    return (char)(votes[best] ? SEPARATORS[best] : ',');
}

int csv_choose_separator(struct csv_file *csv, const char *header)
{
    csv->separator = detect_separator(&csv->text, header);
    return csv->text.status;
}

int csv_open(struct csv_file *csv, const char *path)
{
    *csv = (struct csv_file){0};
    text_open(&csv->text, path);
    return csv_choose_separator(csv, NULL);
}

int csv_open_bytes(struct csv_file *csv, const char *name, const char *bytes, size_t length)
{
    *csv = (struct csv_file){0};
    text_open_bytes(&csv->text, name, bytes, length);
    return csv_choose_separator(csv, NULL);
}

void csv_close(struct csv_file *csv)
{
    text_close(&csv->text);
    if (csv->parser)
        csv_free(csv->parser);
    free(csv->parser);
    free(csv->starts);
    buf_free(&csv->cells);
    *csv = (struct csv_file){0};
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static void begin_cell(struct csv_file *csv)
{
    GROW(csv->starts, csv->capacity, csv->width + 1);
    csv->starts[csv->width++] = csv->cells.length;
}

static void on_cell(void *text, size_t length, void *data)
{
    struct csv_file *csv = data;
    begin_cell(csv);
    if (length)
        buf_add(&csv->cells, text, length);
    buf_putc(&csv->cells, '\0');
}

static void on_row(int terminator, void *data)
{
    (void)terminator;
    ((struct csv_file *)data)->row_ended = true;
}

static int is_blank(unsigned char byte)
{
    return byte == ' ';
}

static void begin_row(struct csv_file *csv)
{
    if (!csv->parser)
        csv->parser = xmalloc(sizeof *csv->parser);
    else if (!csv->row_ended)
        csv_free(csv->parser);
    if (!csv->row_ended) {
        csv_init(csv->parser, CSV_STRICT | CSV_REPALL_NL);
        csv_set_space_func(csv->parser, is_blank);
        csv_set_blk_size(csv->parser, 65536);
    }
    csv_set_delim(csv->parser, (unsigned char)csv->separator);
    csv->row_ended = false;
    csv->width = csv->count = 0;
    buf_clear(&csv->cells);
}

/* Gives the place where libcsv refused the line, or NULL. */
static const char *feed_line(struct csv_file *csv, const char *line)
{
    size_t length = strlen(line),
           taken = csv_parse(csv->parser, line, length, on_cell, on_row, csv);
    if (taken < length)
        return line + taken;
    csv_parse(csv->parser, "\n", 1, on_cell, on_row, csv);
    return NULL;
}

/* libcsv refuses text after a closing quote, and a quote in a bare cell; its lax mode would run
 * them into the rows below. So the rest of such a cell is added to it, and libcsv goes on with the
 * next. */
static void resume_after_stray_text(struct csv_file *csv, const char *refused)
{
    while (refused) {
        csv_fini(csv->parser, on_cell, NULL, csv);
        while (refused > csv->line && refused[-1] == ' ')
            refused--;
        const char *end = strchrnul(refused, csv->separator);
        csv->cells.length--; /* the cell's NUL */
        buf_add(&csv->cells, refused, (size_t)(end - refused));
        buf_putc(&csv->cells, '\0');
        refused = *end ? feed_line(csv, end + 1) : NULL;
        if (*end && !end[1])
            on_cell(NULL, 0, csv);
    }
    csv_fini(csv->parser, on_cell, NULL, csv);
    csv->row_ended = true;
}

/* A spreadsheet saves `"CPU_TIME" (seconds)`, and a quoted text that had a blank before it, with
 * the quotes as a part of the text. */
static void drop_inner_quotes(char *cell, bool after_blank)
{
    char *closing = *cell == '"' ? strchr(cell + 1, '"') : NULL;
    if (!closing || !(starts_with(closing, "\" (") || (after_blank && !closing[1])))
        return;
    memmove(closing, closing + 1, strlen(closing));
    memmove(cell, cell + 1, strlen(cell));
}

static void tidy_cells(struct csv_file *csv)
{
    for (size_t i = 0; i < csv->width; i++) {
        char *cell = csv->cells.data + csv->starts[i];
        bool after_blank = *cell == ' ';
        if (!i)
            csv->indent += strspn(cell, " ");
        cell = trim(cell);
        drop_inner_quotes(cell, after_blank);
        csv->starts[i] = (size_t)(cell - csv->cells.data);
        if (*cell)
            csv->count = i + 1;
    }
}

static void read_rest_of_quote(struct csv_file *csv)
{
    size_t first = csv->text.line, bytes = 0;
    while (!csv->row_ended && !csv->text.status) {
        csv->line = text_next(&csv->text);
        if (!csv->line) {
            text_fail_cut_short(&csv->text, "it ends inside a quoted cell");
        } else if ((bytes += strlen(csv->line) + 1) > MAX_LINE_BYTES || feed_line(csv, csv->line)) {
            csv->text.line = first;
            text_fail(&csv->text, EXPORT_AGAIN, "a quote is never closed");
        }
    }
}

bool csv_split(struct csv_file *csv, const char *line)
{
    begin_row(csv);
    csv->line = line;
    csv->indent = strspn(line, " ");
    const char *refused = feed_line(csv, line);
    if (refused)
        resume_after_stray_text(csv, refused);
    else
        read_rest_of_quote(csv);
    tidy_cells(csv);
    if (csv->count > MAX_CSV_COLUMNS)
        text_fail(&csv->text, "Export a report with fewer columns.", "more than %d columns",
                  MAX_CSV_COLUMNS);
    return csv->count && !csv->text.status;
}

bool csv_next(struct csv_file *csv)
{
    if (csv->repeat) {
        csv->repeat = false;
        return !csv->text.status;
    }
    csv->blank_before = 0;
    for (const char *line; (line = text_next(&csv->text)); csv->blank_before++)
        if (csv_split(csv, line))
            return true;
    csv->width = csv->count = 0;
    return false;
}

void csv_unread(struct csv_file *csv)
{
    csv->repeat = csv->count > 0;
}

void csv_drop_first_cell(struct csv_file *csv)
{
    if (!csv->count)
        return;
    csv->count--;
    memmove(csv->starts, csv->starts + 1, --csv->width * sizeof *csv->starts);
}

const char *csv_cell(const struct csv_file *csv, long column)
{
    return column >= 0 && (size_t)column < csv->count ? csv->cells.data + csv->starts[column] : "";
}

int csv_find(const struct csv_file *csv, const char *name)
{
    for (size_t i = 0; i < csv->count; i++)
        if (!strcasecmp(csv_cell(csv, i), name))
            return (int)i;
    return -1;
}

void csv_copy_row(const struct csv_file *csv, struct words *words)
{
    for (size_t i = 0; i < csv->count; i++)
        words_add(words, csv_cell(csv, i));
}

int csv_check_width(struct csv_file *csv, size_t columns)
{
    if (csv->width >= columns && csv->count <= columns)
        return csv->text.status;
    AUTO_FREE char *cause = xasprintf("the row has %zu cells, and its header %zu",
                                      csv->width < columns ? csv->width : csv->count, columns);
    if (csv->width < columns && csv->text.unended)
        return text_fail_cut_short(&csv->text, cause);
    return text_fail(&csv->text,
                     csv->width < columns
                         ? EXPORT_AGAIN
                         : "Quote each cell that holds the separator, or export the report again.",
                     "%s", cause);
}

/* ---- Numbers -------------------------------------------------------------------------------- */

bool is_missing_cell(const char *text)
{
    static const char *const words[] = {"",    "-",    "NA",  "N/A",  "N/A*", "#N/A",
                                        "nan", "-nan", "inf", "-inf", "NULL"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!strcasecmp(text, words[i]))
            return true;
    return false;
}

static bool ends_number(const char *rest)
{
    return !*rest || same(rest, "%");
}

bool is_number_cell(const char *text)
{
    struct number number;
    return read_number(text, '.', &number) ? ends_number(number.rest) : is_missing_cell(text);
}

/* The mark that the file's other numbers use, or 0. A version or a list of CPUs can look like a
 * number with the other mark, so a large majority decides. */
static char find_decimal_mark(const struct csv_file *original)
{
    AUTO_CSV struct csv_file csv = {.separator = original->separator};
    size_t points = 0, commas = 0;
    text_open_again(&csv.text, &original->text);
    while (points + commas < VOTES_FOR_DECIMAL_MARK && csv_next(&csv)) {
        for (size_t i = 0; i < csv.count; i++) {
            struct number number;
            if (read_number(csv_cell(&csv, i), 0, &number) &&
                (ends_number(number.rest) || same(number.rest, "s"))) {
                points += number.mark == '.';
                commas += number.mark == ',';
            }
        }
    }
    if (points > 2 * commas)
        return '.';
    return commas > 2 * points ? ',' : 0;
}

int csv_text_number(struct csv_file *csv, const char *text, double *value, const char **unit)
{
    struct number number;
    enum number_kind kind = read_number(text, csv->decimal, &number);
    if (kind == AMBIGUOUS_NUMBER && !csv->decimal_sought) {
        csv->decimal_sought = true;
        csv->decimal = find_decimal_mark(csv);
        kind = read_number(text, csv->decimal, &number);
    }
    /* No spreadsheet that groups digits with points separates cells with commas. */
    if (kind == AMBIGUOUS_NUMBER && csv->separator == ',' && text[strcspn(text, ".,")] == '.')
        kind = read_number(text, '.', &number);
    *value = NAN;
    if (unit)
        *unit = kind ? number.rest : "";
    if (kind == AMBIGUOUS_NUMBER)
        return text_fail(&csv->text,
                         "Import the tool's own file, or save it without thousands separators "
                         "and with more than three decimals.",
                         "'%.40s' is ambiguous: no other number shows whether '%c' marks decimals "
                         "or thousands",
                         text, text[strcspn(text, ".,")]);
    if (kind == NUMBER && (unit || ends_number(number.rest)))
        *value = number.value;
    else if (!is_missing_cell(text))
        return text_fail(&csv->text, EXPORT_AGAIN, "'%.40s' is not a number", text);
    return csv->text.status;
}

int csv_number(struct csv_file *csv, long column, double *number)
{
    return csv_text_number(csv, csv_cell(csv, column), number, NULL);
}
