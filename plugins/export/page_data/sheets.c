/* The page's tables, as JSON. */
#include "plugins/export/brief.h"
#include "plugins/export/page_data/data.h"
#include "plugins/export/page_data/json.h"

#define MOST_TIMECHART_VALUES 500000

static void add_labels(struct job *job, const struct sheet *sheet, size_t column)
{
    AUTO_FREE const char **names = xcalloc(sheet->height, sizeof *names);
    for (size_t row = 0; row < sheet->height; row++)
        names[row] = sheet_row(sheet, row)[column].text;
    AUTO_FREE char **labels = table_labels(names, sheet->height);
    const char *separator = "";
    for (size_t row = 0; row < sheet->height; row++) {
        if (labels[row] && spill(job)) {
            buf_printf(&job->out, "%s\"%zu\"", separator, row);
            add_member(&job->out, ":", labels[row]);
            separator = ",";
        }
        free(labels[row]);
    }
}

static void add_column(struct job *job, const struct sheet *sheet, size_t number)
{
    static const char *const kinds[] = {
        [PROSE] = "prose",   [NAME] = "name",   [FUNCTION] = "function", [NUMERAL] = "numeral",
        [AMOUNT] = "amount", [SHARE] = "share", [CHANGE] = "change"};
    struct buf *out = &job->out;
    const struct column *column = &sheet->columns[number];
    add_member(out, "\n{\"name\":", column->name);
    add_member(out, ",\"title\":", column->title);
    add_member(out, ",\"unit\":", column->unit);
    buf_printf(out, ",\"kind\":\"%s\",\"cells\":[", kinds[column->kind]);
    for (size_t row = 0; row < sheet->height && spill(job); row++) {
        union cell cell = sheet_row(sheet, row)[number];
        buf_puts(out, row ? "," : "");
        if (is_text(column))
            add_member(out, "", cell.text);
        else
            add_number(out, cell.number);
    }
    buf_puts(out, "],\"labels\":{");
    if (column->kind == FUNCTION)
        add_labels(job, sheet, number);
    buf_puts(out, "}}");
}

void add_sheet_data(struct job *job, const struct sheet *sheet)
{
    struct buf *out = &job->out;
    buf_puts(out, "<script type=\"application/json\" class=\"sheet\">");
    add_member(out, "{\"name\":", sheet->name);
    add_member(out, ",\"title\":", sheet->title);
    buf_printf(out, ",\"leftOut\":%zu,\"columns\":[", sheet->full_height - sheet->height);
    for (size_t i = 0; i < sheet->width; i++) {
        buf_puts(out, i ? "," : "");
        add_column(job, sheet, i);
    }
    buf_puts(out, "]}</script>\n");
}

/* Of a very long chart, every n-th row. Each value is shown with its own time, so it stays true. */
void add_timechart_data(struct job *job)
{
    struct buf *out = &job->out;
    pmx_table *table = find_table(job->result, "timechart");
    AUTO_SHEET struct sheet layout = {0};
    table_sheet(table, 0, &layout);
    size_t stride = layout.full_height * layout.width / MOST_TIMECHART_VALUES + 1;
    buf_puts(out, "<script type=\"application/json\" id=\"timechart\">[");
    for (uint32_t i = 0; i < layout.width; i++) {
        add_member(out, i ? ",\n{\"name\":" : "\n{\"name\":", layout.columns[i].name);
        add_member(out, ",\"unit\":", layout.columns[i].unit);
        buf_puts(out, ",\"values\":[");
        for (size_t row = 0; row < layout.full_height && spill(job); row += stride) {
            buf_puts(out, row ? "," : "");
            add_number(out, pmx->cell_number(table, (uint32_t)row, i));
        }
        buf_puts(out, "]}");
    }
    buf_puts(out, "]</script>\n");
}
