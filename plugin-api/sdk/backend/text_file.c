#include <profmux/sdk/text_file.h>

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <uchardet.h>

#define CHUNK_BYTES 65536
#define LONGEST_BOM 4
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

/* Gives the length of the start that is UTF-8. `chunk` ends in a NUL. */
static size_t utf8_span(const char *chunk, bool *is_ascii)
{
    const char *at = chunk;
    for (size_t length; *at; at += length) {
        *is_ascii &= (unsigned char)*at < 0x80;
        length = (unsigned char)*at < 0x80 ? 1 : utf8_decode(at, NULL);
        if (!length)
            break;
    }
    return (size_t)(at - chunk);
}

static void open_converter(struct text_file *text, const char *chunk, size_t length)
{
    uchardet_t detector = uchardet_new();
    uchardet_handle_data(detector, chunk, length);
    uchardet_data_end(detector);
    const char *encoding = uchardet_get_charset(detector);
    /* uchardet knows UTF-16 only by its BOM. Without one, a report's first letter shows it. */
    if (!text->consumed && length > 1 && !chunk[0] != !chunk[1])
        encoding = chunk[0] ? "UTF-16LE" : "UTF-16BE";
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (!*encoding)
        text_fail(text, SAVE_AS_UTF8, "its encoding cannot be told");
    else if ((intptr_t)converter == -1)
        text_fail(text, SAVE_AS_UTF8, "this host's C library cannot convert %s", encoding);
    text->converter = (intptr_t)converter == -1 ? NULL : converter;
    uchardet_delete(detector);
}

/* The first chunk that is not ASCII settles the encoding of the whole file. UTF-8 is passed on as
 * it is, and so is all that a machine can have written. */
static void settle_encoding(struct text_file *text, const char *chunk, size_t length)
{
    size_t start = MIN(length, LONGEST_BOM);
    bool is_ascii = true, is_wide = !text->consumed && strlen(chunk) < start;
    size_t valid = text->verbatim ? length : utf8_span(chunk, &is_ascii);
    bool cut_character = length == CHUNK_BYTES && length - valid < 4;
    text->settled = text->verbatim || is_wide || !is_ascii;
    /* A wide encoding shows at once. uchardet is slow on the rest of a file that is no text. */
    if (is_wide)
        open_converter(text, chunk, start);
    else if (chunk[valid] && !cut_character)
        open_converter(text, chunk, length);
}

/* Moves `raw` to `decoded`, except for an unfinished last character. */
static void convert(struct text_file *text)
{
    char *from = text->raw.data;
    size_t left = text->raw.length;
    int error = E2BIG;
    while (left && error == E2BIG) {
        char chunk[4096], *to = chunk;
        size_t room = sizeof chunk;
        error = iconv(text->converter, &from, &left, &to, &room) == (size_t)-1 ? errno : 0;
        buf_add(&text->decoded, chunk, sizeof chunk - room);
    }
    if (error == EILSEQ)
        text_fail(text, SAVE_AS_UTF8, "byte %zu is no character in the file's encoding",
                  text->consumed - left + 1);
    buf_drop(&text->raw, text->raw.length - left);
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
        char chunk[CHUNK_BYTES + 1];
        size_t length = read_chunk(text, chunk);
        chunk[length] = '\0';
        if (!text->settled)
            settle_encoding(text, chunk, length);
        /* Only a sign of life: after a time-out, what the tool saved is still to be read. */
        if (text->consumed)
            pmx->cancelled();
        text->consumed += length;
        text->at_end = !length;
        text->offset = 0;
        buf_clear(&text->decoded);
        buf_add(text->converter ? &text->raw : &text->decoded, chunk, length);
        if (text->converter)
            convert(text);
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
        buf_drop(&text->current, bom_length(buf_text(&text->current)));
        /* DOS tools end a file with Ctrl-Z. */
        if (text->unended && same(buf_text(&text->current), "\x1a"))
            buf_clear(&text->current);
        if (!text->current.length)
            text->unended = false;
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

static int open_path(struct text_file *text)
{
    text->stream = fopen(text->name, "re");
    struct stat facts;
    if (!text->stream || fstat(fileno(text->stream), &facts))
        return text->status = fail_errno("cannot read %s", text->name);
    if ((unsigned long long)facts.st_size > MAX_TEXT_FILE_BYTES)
        return text_fail(text, "Export a smaller report, with fewer rows or columns.",
                         "the file is larger than %llu GiB", MAX_TEXT_FILE_BYTES >> 30);
    return read_separator_line(text);
}

int text_open(struct text_file *text, const char *path)
{
    *text = (struct text_file){.name = path};
    return open_path(text);
}

int text_open_verbatim(struct text_file *text, const char *path)
{
    *text = (struct text_file){.name = path, .verbatim = true};
    return open_path(text);
}

int text_open_bytes(struct text_file *text, const char *name, const char *bytes, size_t length)
{
    *text = (struct text_file){
        .name = name, .bytes = bytes ? bytes : "", .size = length, .verbatim = true};
    return read_separator_line(text);
}

int text_open_again(struct text_file *text, const struct text_file *original)
{
    *text = (struct text_file){.name = original->name,
                               .bytes = original->bytes,
                               .size = original->size,
                               .verbatim = original->verbatim};
    return text->bytes ? read_separator_line(text) : open_path(text);
}

void text_close(struct text_file *text)
{
    if (text->stream)
        fclose(text->stream);
    if (text->converter)
        iconv_close(text->converter);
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
