#include <profmux/sdk/user_file.h>

#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <ctype.h>
#include <string.h>

int read_user_file(const char *path, const char *what, size_t limit, struct buf *text)
{
    if (!read_file(path, text, limit))
        return fail_errno("cannot read %s %s", what, path);
    if (strlen(text->data) != text->length)
        return pmx->fail(PMX_BAD_INPUT, "Save it as UTF-8.", "%s is UTF-16, or not text", path);
    buf_drop(text, bom_length(text->data));
    return PMX_OK;
}

char *unquote(char *text)
{
    size_t length = strlen(text);
    if (length < 2 || !strchr("'\"", *text) || text[length - 1] != *text)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

char *line_value(char *text, const char *marks)
{
    char *start = text + strspn(text, " \t");
    char *close = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
    if (close && strchr(marks, close[1 + strspn(close + 1, " \t")])) {
        *close = '\0';
        return start + 1;
    }
    for (char *at = text; *at; at++) {
        if (isblank((unsigned char)*at) && strchr(marks, at[1])) {
            *at = '\0';
            break;
        }
    }
    return trim(text);
}

char *cut_line(char **rest)
{
    char *line = *rest, *end = line + strcspn(line, "\r\n");
    if (!*line)
        return NULL;
    *rest = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
    *end = '\0';
    return trim(line);
}
