#include "core/config/ini_file.h"

#include "core/base/error.h"
#include "core/base/user_file.h"
#include <profmux/sdk/values.h>

#include <ctype.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"
#define LARGEST_FILE (1 << 20)

/* inih cuts lines at 199 bytes, sections at 49, and values at a ';' within quotes. So it decides
 * what a line is, and the texts are taken from the whole line, which the reader keeps. */
struct reading {
    const char *path;
    char *rest, *line, *section;
    int number, status;
    ini_visitor *visit;
    void *data;
};

/* The first bracket with nothing but a comment after it: a host pattern may hold others. */
static char *section_end(char *line)
{
    char *close = strchr(line, ']');
    while (close && !strchr(";#", close[1 + strspn(close + 1, " \t")]))
        close = strchr(close + 1, ']');
    return close;
}

static char *next_line(char *room, int size, void *stream)
{
    struct reading *reading = stream;
    if (!*reading->rest || reading->status)
        return NULL;
    char *line = reading->rest, *end = line + strcspn(line, "\r\n");
    reading->rest = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
    *end = '\0';
    reading->line = line = trim(line);
    reading->number++;
    char *close = *line == '[' ? section_end(line) : NULL;
    if (close) {
        *close = '\0';
        reading->section = trim(line + 1);
    }
    snprintf(room, (size_t)size, "%s", close ? "[section]" : *line == '[' ? "[" : line);
    return room;
}

static int take_entry(void *user, const char *section, const char *name, const char *value)
{
    (void)section;
    (void)value;
    struct reading *reading = user;
    AUTO_FREE char *key = xstrdup(name);
    for (char *at = key; *at; at++)
        *at = (char)(*at == '-' ? '_' : tolower((unsigned char)*at));
    AUTO_FREE char *origin = xasprintf("%s:%d", reading->path, reading->number);
    reading->status = reading->visit(
        reading->section, key, line_value(reading->line + strcspn(reading->line, "=:") + 1, ";#"),
        origin, reading->data);
    if (reading->status)
        reading->status = fail_within(PMX_BAD_INPUT, "%s", origin);
    return 1;
}

int ini_file_read(const char *path, ini_visitor *visit, void *data)
{
    AUTO_BUF struct buf text = {0};
    int status = read_user_file(path, "the configuration", LARGEST_FILE, &text);
    if (status)
        return status;
    for (char *at = text.data; (at = strstr(at, NO_BREAK_SPACE));) /* as pasted from a web page */
        memset(at, ' ', strlen(NO_BREAK_SPACE));
    struct reading reading = {.path = path, .rest = text.data, .visit = visit, .data = data};
    int bad_line = ini_parse_stream(next_line, &reading, take_entry, &reading);
    if (bad_line)
        return fail(PMX_BAD_INPUT, "Write `[section]`, `key = value` or `; a comment`.",
                    "%s:%d: this line is not understood", path, bad_line);
    return reading.status;
}
