#include "plugins/perf/script_line.h"

#include <profmux/sdk/text.h>

#include <limits.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define PERIOD_WIDTH 10 /* perf pads a period to this, and an address to the next */
#define ADDRESS_WIDTH 16
#define LARGEST_PID 4194304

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

/* Moves past `[PID/]TID`, if that is next. Gives how many of the two there are. */
static int skip_ids(char **text, struct head_line *head)
{
    char *at = *text, *tid = at;
    if (!skip_id(&at))
        return 0;
    if (*at == '/') {
        tid = ++at;
        if (!skip_id(&at))
            return 0;
    }
    if (*at != ' ')
        return 0;
    head->pid = id_at(*text);
    head->tid = id_at(tid);
    int count = tid == *text ? 1 : 2;
    *text = skip_blanks(at);
    return count;
}

/* The columns that the word at `text` takes, with the blanks that pad it. */
static size_t padded_width(const char *line, const char *text)
{
    const char *start = text;
    while (start > line && start[-1] == ' ')
        start--;
    return (size_t)(text - start) + strcspn(text, " ");
}

/* Where no time or event marks its place, only its padding tells a period from an id or an
 * address. */
static bool looks_like_period(const char *line, const char *text)
{
    size_t digits = strspn(text, DIGITS), width = padded_width(line, text);
    if (text == line + strspn(line, " ")) /* no blank sets it off from an earlier field */
        width++;
    return digits && (!text[digits] || text[digits] == ' ') && width < ADDRESS_WIDTH &&
           (width > PERIOD_WIDTH || strtoull(text, NULL, 10) > LARGEST_PID);
}

/* The end of the event's name, or NULL. */
static char *find_event_end(char *at)
{
    if (starts_with(at, "PERF_RECORD_"))
        return at + strcspn(at, " (:");
    char *end = at + strcspn(at, " ");
    bool is_time = at + strspn(at, DIGITS ".:") >= end;
    return end - at >= 2 && end[-1] == ':' && !is_time ? end - 1 : NULL;
}

static bool parse_after_comm(const char *line, char *at, bool sparse, struct head_line *head)
{
    *head = (struct head_line){.time = -1, .period = -1};
    int ids = sparse && looks_like_period(line, at) ? 0 : skip_ids(&at, head);
    skip_field(&at, "[", "] ");
    const char *time = at;
    if (skip_field(&at, "", ": "))
        head->time = strtod(time, NULL);
    bool is_anchored = ids == 2 || head->time >= 0;
    if (!sparse && !(ids && is_anchored))
        return false;
    char *period = at, *next = skip_blanks(at + strspn(at, DIGITS));
    if (next > at && ((is_anchored && find_event_end(next)) || looks_like_period(line, at))) {
        head->period = (double)strtoull(period, NULL, 10);
        at = next;
    }
    char *end = find_event_end(at);
    if (!end && !(sparse && head->time >= 0))
        return false;
    head->event = end ? at : at + strlen(at);
    head->rest = end ? end + (*end != '\0') : at;
    if (end)
        *end = '\0';
    return true;
}

static bool parse_head(char *line, bool sparse, struct head_line *head)
{
    /* A thread's name may hold blanks and digits, so each word is tried as the first after it. */
    for (char *blank = line; *blank && blank - line < LONGEST_COMM; blank++) {
        if (*blank == ' ' && blank[1] != ' ' && parse_after_comm(line, blank + 1, sparse, head)) {
            *blank = '\0';
            head->comm = trim(line);
            return true;
        }
    }
    return false;
}

bool parse_head_line(char *line, struct head_line *head)
{
    return parse_head(line, false, head);
}

bool parse_sparse_head_line(char *line, struct head_line *head)
{
    if (*line != ' ' && parse_after_comm(line, line, true, head)) {
        head->comm = head->rest + strlen(head->rest);
        return true;
    }
    return *line != '#' && parse_head(line, true, head);
}

const char *find_address_column(const char *line)
{
    for (const char *at = line; *(at += strspn(at, " ")); at += strcspn(at, " ")) {
        size_t length = strcspn(at, " "), width = padded_width(line, at);
        /* One blank stands before it, and the field before that may end in another. */
        if (strspn(at, HEX_DIGITS) == length && width > ADDRESS_WIDTH && width <= ADDRESS_WIDTH + 2)
            return at + length - width;
    }
    return NULL;
}

bool parse_bare_head_line(const char *line, struct buf *copy, struct head_line *head)
{
    const char *frame = find_address_column(line);
    if (!frame)
        frame = line + strlen(line);
    /* A made-up event marks the end of the fields, as a real one would. */
    buf_clear(copy);
    buf_printf(copy, "%.*s none:%s", (int)(frame - line), line, frame);
    if (!parse_sparse_head_line(copy->data, head))
        return false;
    head->event += strlen(head->event);
    return true;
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

/* With `-F +addr`, the address of the data and perhaps its symbol stand before the frame. */
static char *skip_data_address(char *text)
{
    char *frame = text;
    for (char *at = text; (at = strchr(at, ' '));) {
        at = skip_blanks(at);
        if (padded_width(text, at) > ADDRESS_WIDTH && strspn(at, HEX_DIGITS) == strcspn(at, " ") &&
            *at)
            frame = at;
    }
    return frame;
}

/* Further fields, such as registers, may follow the module. */
static void cut_after_module(char *text)
{
    char *module = strstr(text, " (/");
    if (!module)
        module = strstr(text, " ([");
    if (module && !ends_with(text, ")") && strrchr(module, ')'))
        strrchr(module, ')')[1] = '\0';
}

/* Takes "+0x1f" off the end of a text, and gives that number or -1. */
static int64_t cut_offset(char *text)
{
    char *offset = strrchr(text, '+');
    if (!offset || !starts_with(offset, "+0x") || offset[3 + strspn(offset + 3, HEX_DIGITS)])
        return -1;
    *offset = '\0';
    return strtoll(offset + 3, NULL, 16);
}

bool parse_frame_line(char *line, struct frame_line *frame)
{
    if (*line != '\t')
        line = skip_data_address(line);
    line += strspn(line, " \t");
    size_t digits = strspn(line, HEX_DIGITS);
    if (!digits || digits > 16 || (line[digits] && line[digits] != ' '))
        return false;
    frame->address = strtoull(line, NULL, 16);

    cut_after_module(trim(line));
    char *end = line + strlen(trim(line)), *module = find_module(line + digits);
    if (module && end - module > PATH_MAX)
        return false;
    frame->module = module ? module + 2 : end;
    if (module)
        *module = end[-1] = '\0';
    cut_offset(frame->module);
    frame->inlined = same(frame->module, "inlined");
    if (frame->inlined || same(frame->module, "[unknown]"))
        frame->module = end;
    if (ends_with(frame->module, " (deleted)"))
        frame->module[strlen(frame->module) - strlen(" (deleted)")] = '\0';

    frame->symbol = trim(line + digits);
    frame->symbol_offset = cut_offset(frame->symbol);
    if (same(frame->symbol, "[unknown]"))
        frame->symbol = end;
    return true;
}
