/* The lines of all configuration files, in the order in which they apply. */
#ifndef CORE_CONFIG_LAYERS_H
#define CORE_CONFIG_LAYERS_H

#include <profmux/sdk/buf.h>

#include <stdbool.h>

struct config_line {
    char *section; /* without its limit to hosts: "core" for [host NAME] */
    char *key, *text;
    char *file, *origin; /* an absolute path; "FILE:LINE" */
    enum { EVERYWHERE, HERE, ELSEWHERE } applies;
    char *mistake; /* of a line for other hosts that could not be read; else NULL */
};

struct config_lines {
    struct config_line *items;
    size_t count, capacity;
    struct words sources; /* the files and folders that were looked for, found or not */
};
#define EACH_LINE(line, lines)                                                                     \
    for (const struct config_line *line = (lines)->items;                                          \
         line && line < (lines)->items + (lines)->count; line++)

int layers_read(const char *named_file, struct config_lines *lines);
void layers_free(struct config_lines *lines);

#endif
