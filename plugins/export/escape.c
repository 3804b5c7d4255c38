#include "plugins/export/escape.h"

#include <profmux/sdk/values.h>

#include <ctype.h>
#include <math.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"
#define ELLIPSIS "\xe2\x80\xa6"

/* Adds the character at `text` and gives its length. XML forbids U+FFFE and U+FFFF. */
static size_t add_character(struct buf *out, const char *text)
{
    uint32_t code = 0;
    size_t length = utf8_decode(text, &code);
    if (length && code != 0xfffe && code != 0xffff)
        buf_add(out, text, length);
    else
        buf_puts(out, REPLACEMENT);
    return length ? length : 1;
}

void buf_utf8(struct buf *out, const char *text)
{
    while (*text)
        text += add_character(out, text);
}

void buf_json_text(struct buf *out, const char *text)
{
    AUTO_VALUE pmx_value *value = pmx->value_new(PMX_STRING, 0, text);
    char *json = pmx->value_print(value);
    for (const char *at = json; *at;) {
        size_t length = strcspn(at, "<");
        buf_add(out, at, length);
        at += length;
        if (*at == '<') {
            buf_puts(out, "\\u003c");
            at++;
        }
    }
    pmx->text_free(json);
}

void buf_json_number(struct buf *out, double number)
{
    if (isfinite(number))
        buf_number(out, number);
    else
        buf_puts(out, "null");
}

void buf_line(struct buf *out, const char *text, size_t limit)
{
    for (size_t count = 0; *text; count++) {
        if (count == limit) {
            buf_puts(out, ELLIPSIS);
            return;
        }
        if ((unsigned char)*text < ' ' || *text == '\x7f') {
            buf_putc(out, ' ');
            text++;
        } else {
            text += add_character(out, text);
        }
    }
}

void buf_xml(struct buf *out, const char *text, size_t limit)
{
    AUTO_BUF struct buf line = {0};
    buf_line(&line, text, limit);
    for (const char *at = buf_text(&line); *at; at++) {
        if (strchr("<>&\"'", *at))
            buf_printf(out, "&#%d;", *at);
        else
            buf_putc(out, *at);
    }
}

static bool is_word_character(char byte)
{
    return isalnum((unsigned char)byte);
}

void buf_markdown(struct buf *out, const char *text, size_t limit)
{
    AUTO_BUF struct buf line = {0};
    buf_line(&line, text, limit);
    for (size_t i = 0; i < line.length; i++) {
        const char *at = line.data + i;
        bool inside_word = i && is_word_character(at[-1]) && is_word_character(at[1]);
        /* Renderers disagree on a backslash before a bar in a table, but not on entities. */
        if (strchr("|\\<&", *at))
            buf_printf(out, "&#%d;", *at);
        else if (strchr("`*[]~$#", *at) || (*at == '_' && !inside_word) || (*at == '>' && !i))
            buf_printf(out, "\\%c", *at);
        else
            buf_putc(out, *at);
        /* In a pull request, @name would notify someone and #1 would link to an issue. */
        if (*at == '@' || (*at == '#' && isdigit((unsigned char)at[1])))
            buf_puts(out, "&#8203;");
    }
}

void buf_markdown_code(struct buf *out, const char *text, size_t limit)
{
    AUTO_BUF struct buf line = {0};
    buf_line(&line, text, limit);
    if (strpbrk(buf_text(&line), "`|")) {
        buf_puts(out, "<code>");
        buf_markdown(out, buf_text(&line), WHOLE);
        buf_puts(out, "</code>");
    } else if (line.length) {
        buf_printf(out, "`%s`", line.data);
    }
}
