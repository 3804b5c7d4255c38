#include <profmux/sdk/text_file.h>

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define CHUNK_BYTES 65536
#define UTF8_BOM "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define SAVE_AS_UTF8 "Export the report again, or save it as CSV or plain text in UTF-8."

int text_fail(struct text_file *text, const char *hint, const char *format, ...)
{
    if (text->status)
        return text->status;
    va_list args;
    va_start(args, format);
    AUTO_FREE char *cause = xvasprintf(format, args);
    va_end(args);
    if (text->line)
        text->status =
            pmx->fail(PMX_BAD_INPUT, hint, "%s, line %zu: %s", text->name, text->line, cause);
    else
        text->status = pmx->fail(PMX_BAD_INPUT, hint, "%s: %s", text->name, cause);
    return text->status;
}

int text_fail_cut_short(struct text_file *text, const char *what)
{
    return text_fail(text, "Copy the whole file, or export the report again.",
                     "the file is cut short: %s", what);
}

void warn_if_unended(const struct text_file *text, pmx_result *result)
{
    if (text->unended)
        add_line(pmx->result_info(result), "warnings",
                 "%s may be cut short: its last line (%zu) has no line break.",
                 base_name(text->name), text->line);
}

/* ---- Encodings ------------------------------------------------------------------------------ */

/* The name of a 16- or 32-bit encoding, or NULL. Without a BOM, reports start with ASCII. */
static const char *wide_encoding(const char *bytes, size_t length)
{
    if (length < 4)
        return NULL;
    if (!memcmp(bytes, "\xff\xfe\0\0", 4) || !memcmp(bytes, "\0\0\xfe\xff", 4))
        return bytes[0] ? "UTF-32LE" : "UTF-32BE";
    if (!memcmp(bytes, "\xff\xfe", 2) || (bytes[0] && !bytes[1] && bytes[2] && !bytes[3]))
        return "UTF-16LE";
    if (!memcmp(bytes, "\xfe\xff", 2) || (!bytes[0] && bytes[1] && !bytes[2] && bytes[3]))
        return "UTF-16BE";
    return NULL;
}

static iconv_t open_converter(struct text_file *text, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter != -1)
        return converter;
    text_fail(text, SAVE_AS_UTF8, "this host's C library cannot convert %s", encoding);
    return NULL;
}

/* Moves `in` to the end of `out`, except for an unfinished last character. What is not a character
 * becomes U+FFFD, `unit` bytes at a time. */
static void convert(iconv_t converter, size_t unit, struct buf *in, struct buf *out)
{
    char *from = in->data;
    size_t left = in->length;
    while (left) {
        char chunk[4096], *to = chunk;
        size_t room = sizeof chunk;
        int error = iconv(converter, &from, &left, &to, &room) == (size_t)-1 ? errno : 0;
        buf_add(out, chunk, sizeof chunk - room);
        if (error == EINVAL || (error == EILSEQ && left < unit))
            break;
        if (error == EILSEQ) {
            buf_puts(out, "\xef\xbf\xbd");
            from += unit;
            left -= unit;
        }
    }
    buf_drop(in, in->length - left);
}

static bool is_utf8(const char *line)
{
    while (*line) {
        size_t length = (unsigned char)*line < 0x80 ? 1 : utf8_decode(line, NULL);
        if (!length)
            return false;
        line += length;
    }
    return true;
}

static void convert_legacy_line(struct text_file *text)
{
    if (!text->legacy)
        text->legacy = open_converter(text, "WINDOWS-1252");
    if (!text->legacy)
        return;
    AUTO_BUF struct buf bytes = text->current;
    text->current = (struct buf){0};
    convert(text->legacy, 1, &bytes, &text->current);
}

/* ---- Reading -------------------------------------------------------------------------------- */

static size_t read_chunk(struct text_file *text, char *chunk)
{
    if (text->stream) {
        size_t length = fread(chunk, 1, CHUNK_BYTES, text->stream);
        if (ferror(text->stream))
            text->status = fail_errno("cannot read %s", text->name);
        return length;
    }
    size_t length = text->size - text->consumed;
    if (length > CHUNK_BYTES)
        length = CHUNK_BYTES;
    memcpy(chunk, text->bytes + text->consumed, length);
    return length;
}

/* Makes sure that decoded text is waiting, unless the file is at its end. */
static bool fill(struct text_file *text)
{
    while (text->offset == text->decoded.length && !text->at_end && !text->status) {
        char chunk[CHUNK_BYTES];
        size_t length = read_chunk(text, chunk);
        const char *encoding = text->consumed ? NULL : wide_encoding(chunk, length);
        if (encoding)
            text->wide = open_converter(text, encoding);
        /* Only a sign of life: after a time-out, what the tool saved is still to be read. */
        if (text->consumed)
            pmx->cancelled();
        text->consumed += length;
        text->at_end = !length;
        text->offset = 0;
        buf_clear(&text->decoded);
        buf_add(text->wide ? &text->raw : &text->decoded, chunk, length);
        if (text->wide)
            convert(text->wide, 2, &text->raw, &text->decoded);
        if (text->at_end && text->raw.length && text->stream)
            text_fail_cut_short(text, "it ends inside a character");
    }
    return !text->status && text->offset < text->decoded.length;
}

static bool skip_byte(struct text_file *text, char byte)
{
    bool found = fill(text) && text->decoded.data[text->offset] == byte;
    text->offset += found;
    return found;
}

static void read_line(struct text_file *text)
{
    buf_clear(&text->current);
    text->line++;
    text->unended = true;
    while (text->unended && fill(text)) {
        const char *start = text->decoded.data + text->offset;
        size_t length = strcspn(start, "\r\n");
        buf_add(&text->current, start, length);
        text->offset += length;
        if (text->current.length > MAX_LINE_BYTES)
            text_fail(text, SAVE_AS_UTF8, "the line is longer than %u MiB", MAX_LINE_BYTES >> 20);
        if (text->offset == text->decoded.length)
            continue;
        if (!start[length])
            text_fail(text, SAVE_AS_UTF8, "a NUL byte: the file is damaged, or it is not text");
        /* CRLF that was converted to CRLF once more is CR CR LF. */
        if (skip_byte(text, '\r') && text->decoded.data[text->offset] == '\r' &&
            text->decoded.data[text->offset + 1] == '\n')
            text->offset++;
        skip_byte(text, '\n');
        text->unended = false;
    }
}

/* Web pages and word processors put no-break spaces where the tool wrote blanks. */
static void restore_blanks(struct buf *line)
{
    char *to = strstr(buf_text(line), NO_BREAK_SPACE);
    if (!to)
        return;
    for (const char *from = to; *from;) {
        bool found = starts_with(from, NO_BREAK_SPACE);
        *to++ = (char)(found ? ' ' : *from);
        from += found ? strlen(NO_BREAK_SPACE) : 1;
    }
    *to = '\0';
    line->length = (size_t)(to - line->data);
}

char *text_next(struct text_file *text)
{
    if (!text->repeat) {
        if (!fill(text))
            return NULL;
        read_line(text);
        if (starts_with(buf_text(&text->current), UTF8_BOM))
            buf_drop(&text->current, strlen(UTF8_BOM));
        /* DOS tools end a file with Ctrl-Z. */
        if (text->unended && same(buf_text(&text->current), "\x1a"))
            buf_clear(&text->current);
        if (!text->current.length)
            text->unended = false;
        if (!is_utf8(buf_text(&text->current)))
            convert_legacy_line(text);
        restore_blanks(&text->current);
    }
    text->repeat = false;
    return text->status ? NULL : text->current.data;
}

void text_unread(struct text_file *text)
{
    text->repeat = true;
}

static int read_separator_line(struct text_file *text)
{
    const char *line = text_next(text);
    if (!line)
        return text->status;
    line += *line == '"';
    if (!strncasecmp(line, "sep=", 4) && line[4] && !(line[4] & 0x80))
        text->separator = line[4];
    else
        text_unread(text);
    return text->status;
}

int text_open(struct text_file *text, const char *path)
{
    *text = (struct text_file){.name = path, .stream = fopen(path, "re")};
    struct stat facts;
    if (!text->stream || fstat(fileno(text->stream), &facts))
        return text->status = fail_errno("cannot read %s", path);
    if ((unsigned long long)facts.st_size > MAX_TEXT_FILE_BYTES)
        return text_fail(text, "Export a smaller report, with fewer rows or columns.",
                         "the file is larger than %llu GiB", MAX_TEXT_FILE_BYTES >> 30);
    return read_separator_line(text);
}

int text_open_bytes(struct text_file *text, const char *name, const char *bytes, size_t length)
{
    *text = (struct text_file){.name = name, .bytes = bytes ? bytes : "", .size = length};
    return read_separator_line(text);
}

int text_open_again(struct text_file *text, const struct text_file *original)
{
    if (original->bytes)
        return text_open_bytes(text, original->name, original->bytes, original->size);
    return text_open(text, original->name);
}

void text_close(struct text_file *text)
{
    if (text->stream)
        fclose(text->stream);
    if (text->wide)
        iconv_close(text->wide);
    if (text->legacy)
        iconv_close(text->legacy);
    buf_free(&text->raw);
    buf_free(&text->decoded);
    buf_free(&text->current);
    *text = (struct text_file){0};
}

char *decode_head(const char *head, size_t length)
{
    AUTO_TEXT struct text_file text = {0};
    struct buf lines = {0};
    text_open_bytes(&text, "the file", head, head ? length : 0);
    for (const char *line; (line = text_next(&text));) {
        buf_puts(&lines, line);
        buf_putc(&lines, '\n');
    }
    return buf_take(&lines);
}
