#include "core/config/ini_file.h"

#include "core/base/error.h"
#include <profmux/sdk/user_file.h>
#include <profmux/sdk/values.h>

#include <ctype.h>
#include <ini.h>
#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"
#define LARGEST_FILE (1 << 20)
#define SEMICOLON_MASK '\x1f'

/* inih parses the lines, behind a reader that keeps it from three traps. It takes an indented line
 * for more of the last value, so lines come trimmed. It ends a value at a ';' even within quotes,
 * so those come masked. And it cuts a section's name at 49 bytes or a ']', so we keep the name. */
struct reading {
    const char *path;
    char *rest, *section;
    int number, status;
    bool awaits_entry; /* the last line was neither a section nor a comment */
    ini_visitor *visit;
    void *data;
};

static void pass_on(struct reading *reading, const char *key, const char *value)
{
    AUTO_FREE char *origin = xasprintf("%s:%d", reading->path, reading->number);
    reading->awaits_entry = false;
    if (reading->visit(reading->section, key, value, origin, reading->data))
        reading->status = fail_within(PMX_BAD_INPUT, "%s", origin);
}

static void replace_all(char *text, char old, char new)
{
    while ((text = strchr(text, old)))
        *text = new;
}

/* The first bracket with nothing but a comment after it: a host pattern may hold others. */
static char *section_end(char *line)
{
    char *close = *line == '[' ? strchr(line, ']') : NULL;
    while (close && !strchr(";#", close[1 + strspn(close + 1, " \t")]))
        close = strchr(close + 1, ']');
    return close;
}

static char *give_line(char *room, int size, void *stream)
{
    struct reading *reading = stream;
    if (reading->awaits_entry) {
        fail(PMX_BAD_INPUT, "Write `[section]`, `key = value` or `; a comment`.",
             "this line is not understood");
        pass_on(reading, NULL, NULL);
    }
    char *line = reading->status ? NULL : cut_line(&reading->rest);
    if (!line)
        return NULL;
    reading->number++;
    char *close = section_end(line);
    reading->awaits_entry = !close && !strchr(";#", *line);
    if (close) {
        *close = '\0';
        reading->section = trim(line + 1);
    }
    if (!reading->awaits_entry)
        return strcpy(room, "");
    if (strlen(line) >= (size_t)size) {
        reading->status = fail(PMX_BAD_INPUT, "Shorten it: a variable can hold a long value.",
                               "%s:%d: the installed inih reads lines of up to %d bytes",
                               reading->path, reading->number, size - 1);
        return NULL;
    }
    replace_all(line, ';', SEMICOLON_MASK);
    return strcpy(room, line);
}

static int take_entry(void *user, const char *section, const char *name, const char *value)
{
    (void)section;
    AUTO_FREE char *key = xstrdup(name);
    AUTO_FREE char *text =
        xasprintf(" %s", value); /* so that a value that is all comment is empty */
    for (char *at = key; *at; at++)
        *at = (char)(*at == '-' ? '_' : tolower((unsigned char)*at));
    replace_all(text, SEMICOLON_MASK, ';');
    pass_on(user, key, line_value(text, ";#"));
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
#ifdef HAVE_INI_MAX_LINE
    ini_max_line = (int)text.length + 3; /* inih keeps that much on the stack */
#endif
    struct reading reading = {.path = path, .rest = text.data, .visit = visit, .data = data};
    ini_parse_stream(give_line, &reading, take_entry, &reading);
    return reading.status;
}
