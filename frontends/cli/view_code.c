/* The cost of code: by source line, and by instruction. */
#include "frontends/cli/view.h"

#include <inttypes.h>
#include <string.h>

#define TAB_STOP 4
#define HOT_PERCENT 10

static enum style style_of_share(const pmx_value *row)
{
    return pmx_number(row, "percent", 0) >= HOT_PERCENT ? BOLD : PLAIN;
}

/* Code without cost has empty cells, so that the rest stands out. */
static void add_cost(struct table *table, const pmx_value *row, const pmx_value *reply)
{
    add_share(table, pmx_flag(row, "value") ? row : NULL, pmx_text(reply, "unit", NULL));
}

static void add_source_text(struct table *table, enum style style, const char *text)
{
    AUTO_BUF struct buf expanded = {0};
    for (; *text && !same(text, "\r"); text++) {
        if (*text == '\t')
            buf_printf(&expanded, "%*s", (int)(TAB_STOP - expanded.length % TAB_STOP), "");
        else
            buf_putc(&expanded, *text);
    }
    table_cell(table, style, expanded.data);
}

static bool has_callees(const pmx_value *lines)
{
    PMX_EACH (line, lines)
        if (pmx_number(line, "inclusive_percent", 0) > pmx_number(line, "percent", 0))
            return true;
    return false;
}

void view_source(const pmx_value *params, const pmx_value *reply)
{
    (void)params;
    print_function(reply);
    bool with_callees = has_callees(pmx_get(reply, "lines"));
    struct table table = {0};
    const char *file = NULL;
    PMX_EACH (line, pmx_get(reply, "lines")) {
        if (!same(file, pmx_text(line, "file", ""))) {
            table_print(&table);
            file = pmx_text(line, "file", "");
            print_title(*file ? file : "[unknown file]");
            add_share_columns(&table, pmx_text(reply, "metric", "Value"));
            table_column(&table, "Incl.", RIGHT);
            table_column(&table, "Line", RIGHT);
            table_column(&table, "Source", CUT);
        }
        add_cost(&table, line, reply);
        bool inclusive = with_callees && pmx_flag(line, "inclusive_percent");
        table_cell(&table, PLAIN,
                   inclusive ? amount_at(line, "inclusive_percent", "percent").text : NULL);
        table_cell(&table, DIM, pmx_flag(line, "line") ? amount_at(line, "line", NULL).text : "?");
        add_source_text(&table, style_of_share(line), pmx_text(line, "text", ""));
    }
    table_print(&table);
}

void add_place(struct buf *buf, const pmx_value *row)
{
    if (*pmx_text(row, "file", ""))
        buf_printf(buf, "%s:%.0f", base_name(pmx_text(row, "file", "")),
                   pmx_number(row, "line", 0));
}

static const char *without_indent(const char *text)
{
    return text + strspn(text, " \t");
}

void print_hot_lines(const pmx_value *lines, const pmx_value *reply)
{
    struct table table = {0};
    add_share_columns(&table, pmx_text(reply, "metric", "Value"));
    table_column(&table, "Line", CUT_INSIDE);
    table_column(&table, "Source", WRAP);
    PMX_EACH (line, lines) {
        AUTO_BUF struct buf place = {0};
        add_place(&place, line);
        add_cost(&table, line, reply);
        table_cell(&table, BOLD, place.data);
        add_source_text(&table, PLAIN, without_indent(pmx_text(line, "text", "")));
    }
    table_print(&table);
}

/* A bar for each loop around it. An arrow points at a loop's first instruction. */
static void add_loop_marks(struct table *table, double depth, bool starts_loop)
{
    AUTO_BUF struct buf marks = {0};
    for (int outer = starts_loop; outer < depth; outer++)
        buf_puts(&marks, out.unicode ? "│" : "|");
    if (starts_loop)
        buf_puts(&marks, out.unicode ? "┌▸" : ",>");
    table_cell(table, YELLOW, marks.data);
}

static void add_source_row(struct table *table, const pmx_value *instruction, const char *place)
{
    AUTO_FREE char *text =
        xasprintf("%s  %s", place, without_indent(pmx_text(instruction, "source", "")));
    add_share(table, NULL, NULL);
    table_cell(table, PLAIN, NULL);
    add_loop_marks(table,
                   pmx_number(instruction, "loop_depth", 0) - pmx_flag(instruction, "loop_start"),
                   false);
    add_source_text(table, CYAN, trim(text));
}

static void add_instruction_row(struct table *table, const pmx_value *instruction,
                                const pmx_value *reply)
{
    AUTO_FREE char *address =
        xasprintf("0x%" PRIx64, (uint64_t)pmx_number(instruction, "address", 0));
    AUTO_FREE char *text = xasprintf("    %s", pmx_text(instruction, "text", ""));
    add_cost(table, instruction, reply);
    table_cell(table, DIM, pmx_text(instruction, "address", address));
    add_loop_marks(table, pmx_number(instruction, "loop_depth", 0),
                   pmx_flag(instruction, "loop_start"));
    add_source_text(table, style_of_share(instruction), text);
}

void view_annotate(const pmx_value *params, const pmx_value *reply)
{
    (void)params;
    print_function(reply);
    stream_gap(&out);
    struct table table = {0};
    add_share_columns(&table, pmx_text(reply, "metric", "Value"));
    table_column(&table, "Address", RIGHT);
    table_column(&table, NULL, 0);
    table_column(&table, "Code", CUT);
    AUTO_BUF struct buf shown = {0};
    PMX_EACH (instruction, pmx_get(reply, "instructions")) {
        AUTO_BUF struct buf place = {0};
        add_place(&place, instruction);
        if (place.length && !same(place.data, shown.data))
            add_source_row(&table, instruction, place.data);
        buf_clear(&shown);
        buf_puts(&shown, buf_text(&place));
        add_instruction_row(&table, instruction, reply);
    }
    table_print(&table);
}
