/* The syntax of the lines that `perf script` prints. Both parsers cut their line into the strings
 * that they give, and leave it whole when they return false. */
#ifndef PERF_SCRIPT_LINE_H
#define PERF_SCRIPT_LINE_H

#include <stdbool.h>
#include <stdint.h>

/* `COMM [PID/]TID [[CPU]] [TIME:] [PERIOD] EVENT: REST`, with a PID or a time. In place of the
 * event may stand the name of another record, such as PERF_RECORD_FORK. */
#define LONGEST_COMM 64 /* the kernel's are 15 bytes, and perf pads them */

struct head_line {
    char *comm, *event, *rest;
    uint32_t pid, tid;
    double period; /* below 0 if the line has none */
};
bool parse_head_line(char *line, struct head_line *head);

/* `ADDRESS SYMBOL[+0xOFFSET] [(MODULE)]` */
struct frame_line {
    uint64_t address;
    char *symbol, *module; /* "" where perf does not know them */
    bool inlined;
};
bool parse_frame_line(char *line, struct frame_line *frame);

#endif
