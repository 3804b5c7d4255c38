/* The syntax of the lines that `perf script` prints. The parsers cut their line into the strings
 * that they give, and leave it whole when they return false. */
#ifndef PERF_SCRIPT_LINE_H
#define PERF_SCRIPT_LINE_H

#include <profmux/sdk/buf.h>

#include <stdbool.h>
#include <stdint.h>

#define LONGEST_COMM 64 /* the kernel's are 15 bytes, and perf pads them */

/* `[COMM] [[PID/]TID] [[CPU]] [TIME:] [PERIOD] [EVENT:] REST`, as `perf script -F` chooses. In
 * place of the event may stand the name of another record, such as PERF_RECORD_FORK. */
struct head_line {
    char *comm, *event, *rest; /* "" where the line has none */
    uint32_t pid, tid;
    double time, period; /* below 0 where it has none */
};
/* A line with a name, an event, and a PID or a time. */
bool parse_head_line(char *line, struct head_line *head);
/* Any line with an event or a time. Much other text passes for that. */
bool parse_sparse_head_line(char *line, struct head_line *head);

/* `ADDRESS [SYMBOL[+0xOFFSET]] [(MODULE)]` */
struct frame_line {
    uint64_t address;
    int64_t symbol_offset; /* -1 if the line has none */
    char *symbol, *module; /* "" where perf does not know them */
    bool inlined;
};
bool parse_frame_line(char *line, struct frame_line *frame);

/* Where the padded address of a frame begins, in a line that has no tab; or NULL. */
const char *find_address_column(const char *line);
/* For lines with neither a time nor an event. Nearly any text passes. `head` points into `copy`. */
bool parse_bare_head_line(const char *line, struct buf *copy, struct head_line *head);

#endif
