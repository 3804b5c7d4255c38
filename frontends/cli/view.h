/* Replies as people read them, on standard output. */
#ifndef CLI_VIEW_H
#define CLI_VIEW_H

#include "frontends/cli/amount.h"
#include "frontends/cli/table.h"

/* Picks the operation's view, or the generic one, and ends with the notes. */
void view_reply(const pmx_value *operation, const pmx_value *params, const pmx_value *reply);

/* Parts of views. */
void print_title(const char *title);
void print_line(enum style style, const char *format, ...) PRINTF_LIKE(2, 3); /* wrapped */
void print_notes(struct stream *stream, const pmx_value *reply);
/* Says which of `row_count_total` rows were shown, if not all were. */
void print_row_range(const pmx_value *params, const pmx_value *reply);

/* view_generic.c: any data. */
void add_inline(struct buf *buf, const pmx_value *value);
void print_records(const pmx_value *records, const pmx_value *units, size_t indent);
void print_members(const pmx_value *map, size_t indent);
void print_section(const char *title, const pmx_value *value); /* nothing if it is empty */

/* view_profile.c: shares of a profile, whose values are in `unit`. */
void print_accounting(const pmx_value *reply); /* how the threads' time divides, if it is known */
void print_total(const pmx_value *reply);
void print_function(const pmx_value *reply);
void add_share_columns(struct table *table, const char *metric);
void add_share(struct table *table, const pmx_value *row, const char *unit); /* NULL: empty cells */
void print_hotspot_rows(const pmx_value *rows, const char *unit, const char *group_by);

/* view_code.c */
void add_place(struct buf *buf, const pmx_value *row); /* "main.c:12", or nothing */
void print_hot_lines(const pmx_value *lines, const pmx_value *reply);

/* view_result.c */
void add_tags(struct table *table, const pmx_value *result);

typedef void view(const pmx_value *params, const pmx_value *reply);
view view_generic;
view view_hotspots, view_callers;
view view_source, view_annotate;
view view_timeline, view_history;
view view_stored, view_profile, view_summary, view_list, view_raw, view_export, view_delete;
view view_comparison;
view view_check, view_info, view_plugins, view_config, view_selftest;

#endif
