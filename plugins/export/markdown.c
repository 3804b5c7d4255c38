/* A report to paste into a pull request: of one result, or of a comparison. */
#include "plugins/common/amount.h"
#include "plugins/export/brief.h"
#include "plugins/export/escape.h"
#include "plugins/export/facts.h"
#include "plugins/export/sheet.h"

#include <math.h>
#include <string.h>

/* These keep a report well inside the 65,536 characters of a comment on GitHub. */
#define DEFAULT_ROWS 20
#define NAME_CHARACTERS 160
#define PROSE_CHARACTERS 2000

static void add_cell(struct buf *out, const struct column *column, union cell cell)
{
    AUTO_BUF struct buf amount = {0};
    if (column->kind == FUNCTION && strlen(cell.text) > NAME_CHARACTERS) {
        AUTO_FREE char *brief = brief_name(cell.text);
        buf_markdown_code(out, brief, NAME_CHARACTERS);
    } else if (column->kind == NAME || column->kind == FUNCTION) {
        bool path = same(column->name, "file");
        buf_markdown_code(out, path ? base_name(cell.text) : cell.text, NAME_CHARACTERS);
    } else if (column->kind == PROSE) {
        bool bold = same(column->name, "classification") && same(cell.text, "regression");
        buf_markdown(&amount, cell.text, PROSE_CHARACTERS);
        buf_printf(out, bold ? "**%s**" : "%s", buf_text(&amount));
    } else if (column->kind == CHANGE) {
        buf_change(out, cell.number);
    } else if (column->kind == NUMERAL && isfinite(cell.number)) {
        buf_number(out, cell.number);
    } else {
        buf_amount(&amount, cell.number, column->unit);
        buf_markdown(out, buf_text(&amount), NAME_CHARACTERS);
    }
}

static void add_sheet(struct job *job, const struct sheet *sheet)
{
    struct buf *out = &job->out;
    buf_puts(out, "\n### ");
    buf_markdown(out, sheet->title, NAME_CHARACTERS);
    buf_puts(out, "\n\n|");
    for (size_t i = 0; i < sheet->width; i++) {
        buf_putc(out, ' ');
        buf_markdown(out, sheet->columns[i].title, NAME_CHARACTERS);
        buf_puts(out, " |");
    }
    buf_puts(out, "\n|");
    for (size_t i = 0; i < sheet->width; i++)
        buf_puts(out, is_text(&sheet->columns[i]) ? "---|" : "--:|");
    for (size_t row = 0; row < sheet->height; row++) {
        buf_puts(out, "\n|");
        for (size_t i = 0; i < sheet->width; i++) {
            buf_putc(out, ' ');
            add_cell(out, &sheet->columns[i], sheet_row(sheet, row)[i]);
            buf_puts(out, " |");
        }
    }
    buf_putc(out, '\n');
    if (sheet->height < sheet->full_height)
        buf_printf(out, "\nThe first %zu of %zu rows.\n", sheet->height, sheet->full_height);
}

static void add_lines(struct buf *out, const char *prefix, const struct words *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        buf_puts(out, prefix);
        buf_markdown(out, lines->items[i], PROSE_CHARACTERS);
        buf_putc(out, '\n');
    }
}

static void add_heading(struct job *job)
{
    struct buf *out = &job->out;
    if (job->comparison) {
        AUTO_FREE char *headline = verdict_headline(job);
        buf_printf(out, "## %s\n\n", headline);
        buf_markdown(out, pmx_text(pmx_get(job->comparison, "verdict"), "reason", ""),
                     PROSE_CHARACTERS);
    } else {
        buf_puts(out, is_history(job) ? "## History of " : "## Profile of ");
        buf_markdown_code(out, result_title(job->info), NAME_CHARACTERS);
    }
    buf_putc(out, '\n');
    AUTO_WORDS struct words caveats = {0};
    list_caveats(job, &caveats);
    add_lines(out, "\n> **Warning:** ", &caveats);
}

/* A table of one row, with the names above the values. */
static void add_figures(struct job *job)
{
    AUTO_WORDS struct words pairs = {0};
    list_figures(job, &pairs);
    for (size_t line = 0; line < 3 && pairs.count; line++) {
        buf_puts(&job->out, "\n|");
        for (size_t i = 0; i < pairs.count; i += 2) {
            if (line == 1) {
                buf_puts(&job->out, "--:|");
                continue;
            }
            buf_putc(&job->out, ' ');
            buf_markdown(&job->out, pairs.items[i + line / 2], NAME_CHARACTERS);
            buf_puts(&job->out, " |");
        }
    }
    if (pairs.count)
        buf_putc(&job->out, '\n');
}

static void add_details(struct job *job)
{
    struct buf *out = &job->out;
    AUTO_WORDS struct words notes = {0};
    list_notes(job, &notes);
    if (notes.count)
        buf_puts(out, "\n### Notes\n\n");
    add_lines(out, "- ", &notes);

    AUTO_WORDS struct words pairs = {0};
    list_facts(job, &pairs);
    buf_printf(out, "\n<details><summary>Details (profmux %s)</summary>\n\n", pmx->version);
    for (size_t i = 0; i < pairs.count; i += 2) {
        buf_puts(out, "- ");
        buf_markdown(out, pairs.items[i], NAME_CHARACTERS);
        buf_puts(out, ": ");
        buf_markdown_code(out, pairs.items[i + 1], PROSE_CHARACTERS);
        buf_putc(out, '\n');
    }
    buf_puts(out, "\n</details>\n");
}

int write_markdown(struct job *job)
{
    add_heading(job);
    add_figures(job);
    size_t functions = (size_t)fmin(pmx_number(job->params, "top_n", DEFAULT_ROWS), UINT32_MAX);
    each_sheet(job, functions, DEFAULT_ROWS, add_sheet);
    add_details(job);
    return PMX_OK;
}
