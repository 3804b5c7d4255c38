/* What the readers of uProf's CSV files share. Each reports failure in `csv.text.status`. */
#ifndef UPROF_READER_H
#define UPROF_READER_H

#include "plugins/common/section.h"
#include "plugins/uprof/import.h"

struct reader {
    struct csv_file csv;
    pmx_result *result;
    pmx_value *facts;
    const struct origin *origin;
    struct samples *samples; /* the session's database, while it is of use; else NULL */
    pmx_value *fields;       /* the file's `Key:,value` rows; they become the fact platform_info */
    unsigned field_count;
};

void read_report(struct reader *reader);
/* Sets `elapsed_sec` and `analysis` from the fields. */
void describe_profile(struct reader *reader);
void read_timechart(struct reader *reader);
void read_pcm(struct reader *reader);
void read_roofline(struct reader *reader);

/* The current row as a key without its colon, and the text of the other cells. Yours to free. */
char *row_key(const struct csv_file *csv);
char *row_value(const struct csv_file *csv);
/* False once the file has more fields than are kept. */
bool count_field(struct reader *reader);
void keep_field(struct reader *reader, const char *key, const char *value);
void keep_row_as_field(struct reader *reader);
const char *field(const struct reader *reader, const char *key); /* "" if it is not there */
/* The number at the start of a text, or NaN. With `unit`, that gets what follows it. */
double leading_number(struct reader *reader, const char *text, const char **unit);
double field_number(struct reader *reader, const char *key);
size_t decimals_of(const char *number);
void warn_cut_short(struct reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
