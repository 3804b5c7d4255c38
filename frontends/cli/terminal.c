#include "frontends/cli/terminal.h"

#include <profmux/sdk/file.h>

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#define USUAL_WIDTH 80
#define WIDEST_TERMINAL 10000

struct stream out = {.fd = STDOUT_FILENO}, err = {.fd = STDERR_FILENO};

static bool locale_is_utf8(void)
{
    locale_t users = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
    if (!users)
        return false;
    bool utf8 = same(nl_langinfo_l(CODESET, users), "UTF-8");
    freelocale(users);
    return utf8;
}

static size_t width_of(const struct stream *stream)
{
    const char *asked = env_text("COLUMNS");
    double columns;
    if (asked && parse_number(asked, &columns) && columns >= 1 && columns <= WIDEST_TERMINAL)
        return (size_t)columns;
    if (!stream->terminal)
        return 0;
    struct winsize size;
    return !ioctl(stream->fd, TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

static void stream_open(struct stream *stream)
{
    stream->terminal = isatty(stream->fd);
    stream->colour = stream->terminal && !env_text("NO_COLOR") && !same(getenv("TERM"), "dumb");
    stream->width = width_of(stream);
}

void streams_open(void)
{
    stream_open(&out);
    stream_open(&err);
    out.unicode = err.unicode = locale_is_utf8();
}

void stream_flush(struct stream *stream)
{
    if (!stream->pending.length)
        return;
    /* SIGPIPE is ignored only during the write, or a launched program would inherit that. */
    struct sigaction ignore = {.sa_handler = SIG_IGN}, before;
    sigaction(SIGPIPE, &ignore, &before);
    bool written = write_all(stream->fd, stream->pending.data, stream->pending.length);
    if (!written && errno != EPIPE && !stream->failure)
        stream->failure = errno;
    sigaction(SIGPIPE, &before, NULL);
    buf_free(&stream->pending);
}

/* Control characters, and those that break or reorder a line. */
static bool acts_on_terminal(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void buf_visible(struct buf *buf, const char *text)
{
    static const char spacing[] = "\n\t\r", letters[] = "ntr";
    while (*text) {
        uint32_t code = 0;
        size_t length = utf8_decode(text, &code);
        if (length && !acts_on_terminal(code))
            buf_add(buf, text, length);
        else if (length > 1)
            buf_printf(buf, "\\u%04x", code);
        else if (strchr(spacing, *text))
            buf_printf(buf, "\\%c", letters[strchr(spacing, *text) - spacing]);
        else
            buf_printf(buf, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
}

/* The process stays in the "C" locale, so that numbers keep their point. */
static size_t character_width(uint32_t code)
{
    static locale_t utf8;
    static bool tried;
    if (code < 0x80)
        return 1;
    if (!tried)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    tried = true;
    locale_t before = uselocale(utf8);
    int width = wcwidth((wchar_t)code);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

static size_t measure(const char *text, size_t limit, size_t *width)
{
    size_t bytes = 0;
    for (*width = 0; text[bytes];) {
        uint32_t code = '?';
        size_t length = utf8_decode(text + bytes, &code), columns = character_width(code);
        if (columns > limit - *width)
            break;
        *width += columns;
        bytes += length ? length : 1;
    }
    return bytes;
}

size_t text_width(const char *text)
{
    size_t width;
    measure(text, SIZE_MAX, &width);
    return width;
}

size_t bytes_that_fit(const char *text, size_t width)
{
    size_t used;
    return measure(text, width, &used);
}

void put(struct stream *stream, enum style style, const char *format, ...)
{
    static const int codes[] = {
        [BOLD] = 1, [DIM] = 2, [RED] = 31, [GREEN] = 32, [YELLOW] = 33, [CYAN] = 36};
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    bool styled = stream->colour && style != PLAIN && *text;
    if (styled)
        buf_printf(&stream->pending, "\033[%dm", codes[style]);
    buf_visible(&stream->pending, text);
    if (styled)
        buf_puts(&stream->pending, "\033[0m");
    stream->has_text = true;
}

void put_spaces(struct stream *stream, size_t count)
{
    while (count--)
        buf_putc(&stream->pending, ' ');
}

void put_newline(struct stream *stream)
{
    buf_putc(&stream->pending, '\n');
}

void stream_gap(struct stream *stream)
{
    if (stream->has_text)
        put_newline(stream);
    stream->has_text = false;
}

/* The bytes of the first line. A word that is too long, such as a path, stays whole. */
static size_t line_length(const char *text, size_t room)
{
    size_t fit = bytes_that_fit(text, room);
    if (!text[fit])
        return fit;
    const char *space = memrchr(text, ' ', fit + 1);
    return space && space > text ? (size_t)(space - text) : fit + strcspn(text + fit, " ");
}

void put_wrapped(struct stream *stream, enum style style, size_t indent, const char *text)
{
    size_t room = SIZE_MAX;
    if (stream->width)
        room = stream->width > indent + NARROWEST_PROSE ? stream->width - indent : NARROWEST_PROSE;
    AUTO_BUF struct buf visible = {0};
    buf_visible(&visible, text);
    for (const char *rest = buf_text(&visible);;) {
        size_t length = line_length(rest, room);
        put(stream, style, "%.*s", (int)length, rest);
        put_newline(stream);
        rest += length + strspn(rest + length, " ");
        if (!*rest)
            break;
        put_spaces(stream, indent);
    }
}

void put_labelled(struct stream *stream, enum style style, const char *label, const char *text)
{
    size_t indent = strlen(label) + 2;
    AUTO_WORDS struct words lines = {0};
    words_split(&lines, text, "\n");
    put(stream, style, "%s: ", label);
    for (size_t i = 0; i < lines.count; i++) {
        put_spaces(stream, i ? indent : 0);
        put_wrapped(stream, PLAIN, indent, lines.items[i]);
    }
    if (!lines.count)
        put_newline(stream);
}

void put_block(struct stream *stream, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\t\n");
        bool crlf = length && text[length] == '\n' && text[length - 1] == '\r';
        AUTO_FREE char *part = xstrndup(text, length - crlf);
        put(stream, PLAIN, "%s", part);
        text += length;
        if (*text)
            buf_putc(&stream->pending, *text++);
        else
            put_newline(stream);
    }
}

/* What buf_visible() escapes in JSON's text, it escapes as JSON does. */
void put_json(struct stream *stream, const pmx_value *value)
{
    AUTO_BUF struct buf json = {0};
    buf_json(&json, value);
    buf_visible(&stream->pending, buf_text(&json));
    put_newline(stream);
}
