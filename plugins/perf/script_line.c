#include "plugins/perf/script_line.h"

#include <profmux/sdk/text.h>

#include <limits.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"

static char *skip_blanks(char *text)
{
    return text + strspn(text, " ");
}

/* Moves past a whole number, or -1. */
static bool skip_id(char **text)
{
    size_t length = starts_with(*text, "-1") ? 2 : strspn(*text, DIGITS);
    *text += length;
    return length && length <= 10;
}

/* Moves past a word of digits and points between `opening` and `closing`. */
static bool skip_field(char **text, const char *opening, const char *closing)
{
    if (!starts_with(*text, opening))
        return false;
    char *digits = *text + strlen(opening), *end = digits + strspn(digits, DIGITS ".");
    if (end == digits || !starts_with(end, closing))
        return false;
    *text = skip_blanks(end + strlen(closing));
    return true;
}

static uint32_t id_at(const char *text)
{
    return *text == '-' ? 0 : (uint32_t)strtoul(text, NULL, 10);
}

static bool parse_after_comm(char *at, struct head_line *head)
{
    head->pid = head->tid = id_at(at);
    if (!skip_id(&at))
        return false;
    bool has_pid = *at == '/';
    if (has_pid) {
        head->tid = id_at(++at);
        if (!skip_id(&at))
            return false;
    }
    if (*at != ' ')
        return false;
    at = skip_blanks(at);
    skip_field(&at, "[", "] ");
    if (!skip_field(&at, "", ": ") && !has_pid)
        return false;
    const char *period = at;
    head->period = skip_field(&at, "", " ") ? (double)strtoull(period, NULL, 10) : -1;

    bool record = starts_with(at, "PERF_RECORD_");
    char *end = at + strcspn(at, record ? " (:" : " ");
    if (!record && (end - at < 2 || *--end != ':'))
        return false;
    head->event = at;
    head->rest = skip_blanks(end + (*end != '\0'));
    *end = '\0';
    return true;
}

bool parse_head_line(char *line, struct head_line *head)
{
    /* A thread's name may hold blanks and digits, so each word is tried as the first after it. */
    for (char *blank = line; *blank && blank - line < LONGEST_COMM; blank++) {
        if (*blank == ' ' && blank[1] != ' ' && parse_after_comm(blank + 1, head)) {
            *blank = '\0';
            head->comm = trim(line);
            return true;
        }
    }
    return false;
}

/* Both a symbol and a path may hold parentheses, but only a module starts with '/' or '['. */
static char *find_module(char *text)
{
    char *last = NULL;
    if (!ends_with(text, ")"))
        return NULL;
    for (char *at = text; (at = strstr(at, " (")); at++) {
        if (at[2] == '/' || at[2] == '[')
            return at;
        last = at;
    }
    return last;
}

bool parse_frame_line(char *line, struct frame_line *frame)
{
    line += strspn(line, " \t");
    size_t digits = strspn(line, HEX_DIGITS);
    if (!digits || digits > 16 || line[digits] != ' ')
        return false;
    frame->address = strtoull(line, NULL, 16);

    char *end = line + strlen(trim(line)), *module = find_module(line + digits);
    if (module && end - module > PATH_MAX)
        return false;
    frame->module = module ? module + 2 : end;
    if (module)
        *module = end[-1] = '\0';
    frame->inlined = same(frame->module, "inlined");
    if (frame->inlined || same(frame->module, "[unknown]"))
        frame->module = end;
    if (ends_with(frame->module, " (deleted)"))
        frame->module[strlen(frame->module) - strlen(" (deleted)")] = '\0';

    frame->symbol = trim(line + digits);
    char *offset = strrchr(frame->symbol, '+');
    if (offset && starts_with(offset, "+0x") && !offset[3 + strspn(offset + 3, HEX_DIGITS)])
        *offset = '\0';
    if (same(frame->symbol, "[unknown]"))
        frame->symbol = end;
    return true;
}
