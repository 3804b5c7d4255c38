/* A result's main table, for a spreadsheet. */
#include "plugins/export/escape.h"
#include "plugins/export/facts.h"
#include "plugins/export/sheet.h"
#include <profmux/sdk/selection.h>

#include <ctype.h>
#include <math.h>
#include <string.h>

/* One that can be part of a number or of the quoting would make the cells ambiguous. */
static int choose_separator(const pmx_value *params, char *separator)
{
    const char *text = pmx_text(params, "separator", ",");
    if (same(text, "tab") || same(text, "\\t"))
        text = "\t";
    *separator = *text;
    bool usable = ispunct((unsigned char)*text) || *text == ' ' || *text == '\t';
    if (usable && !text[1] && !strchr("\"'.+-=@", *text))
        return PMX_OK;
    return pmx->fail(PMX_INVALID_ARGUMENT,
                     "Use one character, such as , or ; or |, or the word tab.",
                     "\"%s\" cannot separate the cells of a CSV file", text);
}

static pmx_table *main_table(const struct job *job)
{
    pmx_table *table = find_table(job->result, "timechart");
    if (!table)
        table = find_table(job->result, "roofline_points");
    if (!job->metric_id)
        return table ? table : pmx->get_table(job->result, 1);
    return pmx_get(job->params, "metric") ? NULL : table;
}

static void add_text(struct buf *out, const char *text, char separator)
{
    AUTO_BUF struct buf valid = {0};
    buf_utf8(&valid, text);
    buf_csv_text(out, buf_text(&valid), separator);
}

static void add_cell(struct buf *out, const struct column *column, union cell cell, char separator)
{
    if (is_text(column))
        add_text(out, cell.text, separator);
    else if (isfinite(cell.number) && fabs(cell.number) >= 1e15)
        buf_number(out, cell.number);
    else if (isfinite(cell.number))
        buf_printf(out, "%.15g", cell.number); /* what a spreadsheet keeps; past it lies noise */
}

int write_csv(struct job *job)
{
    char separator;
    int status = choose_separator(job->params, &separator);
    if (status)
        return status;
    AUTO_SHEET struct sheet sheet = {0};
    pmx_table *table = main_table(job);
    if (table)
        table_sheet(table, SIZE_MAX, &sheet);
    else if (job->metric_id)
        function_sheet(job, SIZE_MAX, &sheet);
    if (!sheet.width)
        return pmx->fail(PMX_INVALID_ARGUMENT, "Export it as html, markdown or result.",
                         "this result has neither functions nor a table");

    /* CSV has no comments, so caveats get a column. Any row may be copied alone: each is marked. */
    AUTO_WORDS struct words caveats = {0};
    AUTO_BUF struct buf warning = {0};
    list_caveats(job, &caveats);
    for (size_t i = 0; i < caveats.count; i++)
        buf_join(&warning, " ", caveats.items[i]);

    /* A table is of the whole run, whatever is selected. */
    AUTO_BUF struct buf selection = {0};
    if (!table)
        buf_selection(&selection, pmx_get(job->info, "selection"), "");

    struct buf *out = &job->out;
    for (size_t row = 0; row <= sheet.height && spill(job); row++) {
        for (size_t i = 0; i < sheet.width; i++) {
            if (i)
                buf_putc(out, separator);
            if (row)
                add_cell(out, &sheet.columns[i], sheet_row(&sheet, row - 1)[i], separator);
            else
                add_text(out, sheet.columns[i].name, separator);
        }
        if (selection.length) {
            buf_putc(out, separator);
            add_text(out, row ? selection.data : "selection", separator);
        }
        if (caveats.count) {
            const char *cells[] = {"warning", warning.data, is_synthetic(job) ? "synthetic" : ""};
            buf_putc(out, separator);
            add_text(out, cells[row < 2 ? row : 2], separator);
        }
        buf_putc(out, '\n');
    }
    return PMX_OK;
}
