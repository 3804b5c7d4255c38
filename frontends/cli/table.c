#include "frontends/cli/table.h"

#include <math.h>
#include <string.h>

#define GAP 2
#define HANGING_INDENT 4
#define WIDE_CHARACTER 2
#define WIDE_BAR 20
#define NARROW_BAR 10
#define COMFORTABLE_TEXT 24
#define BRIEF_TEXT 12
#define NARROWEST_TEXT 8
/* Where nothing is cut, a longer cell shifts its own row instead of widening every row. */
#define WIDEST_PADDING 60

struct column {
    char *title;
    unsigned flags;
    size_t natural, width; /* 0: left out */
};

struct cell {
    char *text;
    enum style style;
    double percent;
};

static char *visible_copy(const char *text)
{
    struct buf buf = {0};
    buf_visible(&buf, text ? text : "");
    return buf_take(&buf);
}

void table_column(struct table *table, const char *title, unsigned flags)
{
    GROW(table->columns, table->column_capacity, table->column_count + 1);
    table->columns[table->column_count++] = (struct column){visible_copy(title), flags, 0, 0};
}

void table_cell(struct table *table, enum style style, const char *text)
{
    GROW(table->cells, table->cell_capacity, table->cell_count + 1);
    table->cells[table->cell_count++] = (struct cell){visible_copy(text), style, NAN};
}

void table_bar(struct table *table, double percent)
{
    table_cell(table, CYAN, NULL);
    table->cells[table->cell_count - 1].percent = percent;
}

void table_pair(struct table *table, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    if (!table->column_count) {
        table_column(table, NULL, CUT);
        table_column(table, NULL, WRAP);
    }
    table_cell(table, DIM, name);
    table_cell(table, PLAIN, value);
}

static void measure_columns(struct table *table)
{
    for (size_t i = 0; i < table->cell_count; i++) {
        struct column *column = &table->columns[i % table->column_count];
        size_t width = isnan(table->cells[i].percent) ? text_width(table->cells[i].text) : WIDE_BAR;
        if (width > column->natural)
            column->natural = width;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        struct column *column = &table->columns[i];
        if (column->natural && text_width(column->title) > column->natural)
            column->natural = text_width(column->title);
        if (!out.width && column->natural > WIDEST_PADDING)
            column->natural = WIDEST_PADDING;
        column->width = column->natural;
    }
}

static size_t table_width(const struct table *table)
{
    size_t width = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].width)
            width += table->columns[i].width + (width ? GAP : 0);
    return table->indent + width;
}

static void restore_widths(struct table *table, unsigned flags)
{
    for (size_t i = 0; i < table->column_count; i++) {
        struct column *column = &table->columns[i];
        if (column->flags & flags)
            column->width = column->natural < out.width ? column->natural : out.width;
    }
}

/* Takes from the widest column with one of `flags`, until the table fits or all are `least`. */
static void narrow(struct table *table, unsigned flags, size_t least)
{
    for (size_t width = table_width(table); width > out.width; width--) {
        struct column *widest = NULL;
        for (size_t i = 0; i < table->column_count; i++) {
            struct column *column = &table->columns[i];
            if (column->flags & flags && column->width > (widest ? widest->width : least))
                widest = column;
        }
        if (!widest)
            return;
        widest->width--;
    }
}

/* A column that is cut short still tells more than one that is left out. */
static void shorten_optional_text(struct table *table)
{
    for (size_t i = table->column_count; i--;) {
        struct column *column = &table->columns[i];
        if (!(column->flags & OPTIONAL) || !(column->flags & CUT))
            continue;
        while (column->width > BRIEF_TEXT && table_width(table) > out.width)
            column->width--;
    }
}

static size_t leave_out(struct table *table, unsigned flags)
{
    size_t count = 0, width = table_width(table);
    for (size_t i = table->column_count; i-- && width > out.width;) {
        struct column *column = &table->columns[i];
        if (column->flags & flags && column->width) {
            width -= column->width + GAP;
            column->natural = column->width = 0;
            count++;
        }
    }
    return count;
}

/* Gives how many columns of data had to go. */
static size_t fit_columns(struct table *table)
{
    restore_widths(table, CUT | WRAP);
    narrow(table, BAR, NARROW_BAR);
    narrow(table, CUT | WRAP, COMFORTABLE_TEXT);
    shorten_optional_text(table);
    size_t hidden = leave_out(table, OPTIONAL);
    leave_out(table, BAR);
    restore_widths(table, CUT | WRAP);
    narrow(table, CUT | WRAP, COMFORTABLE_TEXT);
    shorten_optional_text(table);
    narrow(table, CUT | WRAP, NARROWEST_TEXT);
    return hidden;
}

static char *bar_text(double percent, size_t width)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    double length = fmin(fmax(percent, 0), 100) / 100 * (double)width;
    size_t parts = (size_t)(out.unicode ? round(length * 8) : round(length) * 8);
    struct buf bar = {0};
    for (; parts >= 8; parts -= 8)
        buf_puts(&bar, out.unicode ? "█" : "#");
    buf_puts(&bar, eighths[parts]);
    return buf_take(&bar);
}

static char *cell_text(const struct cell *cell, const struct column *column)
{
    if (!isnan(cell->percent))
        return bar_text(cell->percent, column->width);
    if (!out.width || text_width(cell->text) <= column->width)
        return xstrdup(cell->text);
    const char *mark = out.unicode ? "…" : "...";
    size_t room = column->width > text_width(mark) ? column->width - text_width(mark) : 0;
    size_t tail_room = (column->flags & CUT_INSIDE) == CUT_INSIDE ? room / 2 : 0;
    const char *tail = cell->text + bytes_that_fit(cell->text, text_width(cell->text) - tail_room);
    if (text_width(tail) > tail_room)
        tail += bytes_that_fit(tail, WIDE_CHARACTER);
    return xasprintf("%.*s%s%s", (int)bytes_that_fit(cell->text, room - text_width(tail)),
                     cell->text, mark, tail);
}

/* It starts in column `start`, after `owed` spaces; or on a new line, if that leaves no room. */
static void print_last_cell(const struct table *table, const struct cell *cell, size_t start,
                            size_t owed)
{
    if (out.width && start > owed && start + NARROWEST_PROSE > out.width &&
        start + text_width(cell->text) > out.width) {
        put_newline(&out);
        start = owed = table->indent + HANGING_INDENT;
    }
    put_spaces(&out, owed);
    put_wrapped(&out, cell->style, start, cell->text);
}

static void print_row(const struct table *table, const struct cell *cells)
{
    size_t start = table->indent, owed = table->indent;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (!column->width)
            continue;
        if (column->flags & WRAP && i + 1 == table->column_count && *cells[i].text) {
            print_last_cell(table, &cells[i], start, owed);
            return;
        }
        AUTO_FREE char *text = cell_text(&cells[i], column);
        size_t width = text_width(text), spare = width < column->width ? column->width - width : 0;
        size_t before = column->flags & RIGHT ? spare : 0;
        owed += before;
        if (*text) {
            put_spaces(&out, owed);
            put(&out, cells[i].style, "%s", text);
            owed = 0;
        }
        owed += spare - before + GAP;
        start += column->width + GAP;
    }
    put_newline(&out);
}

static void print_heading(const struct table *table)
{
    AUTO_FREE struct cell *titles = xcalloc(table->column_count, sizeof *titles);
    bool titled = false;
    for (size_t i = 0; i < table->column_count; i++) {
        titles[i] = (struct cell){table->columns[i].title, BOLD, NAN};
        titled = titled || *titles[i].text;
    }
    if (titled)
        print_row(table, titles);
}

static void print_rows(struct table *table)
{
    measure_columns(table);
    size_t hidden = out.width ? fit_columns(table) : 0;
    print_heading(table);
    for (size_t i = 0; i < table->cell_count; i += table->column_count)
        print_row(table, table->cells + i);
    if (hidden) {
        AUTO_FREE char *text = xasprintf("%zu more column%s in a wider terminal, or with --json.",
                                         hidden, hidden == 1 ? "" : "s");
        put_spaces(&out, table->indent);
        put_wrapped(&out, DIM, table->indent, text);
    }
}

void table_print(struct table *table)
{
    if (table->cell_count && table->column_count)
        print_rows(table);
    for (size_t i = 0; i < table->cell_count; i++)
        free(table->cells[i].text);
    for (size_t i = 0; i < table->column_count; i++)
        free(table->columns[i].title);
    free(table->cells);
    free(table->columns);
    *table = (struct table){.indent = table->indent};
}
