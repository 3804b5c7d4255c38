#include "core/base/user_file.h"

#include "core/base/error.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <string.h>

#define UTF8_BOM "\xef\xbb\xbf"

int read_user_file(const char *path, const char *what, size_t limit, struct buf *text)
{
    if (!read_file(path, text, limit))
        return fail_errno("cannot read %s %s", what, path);
    if (strlen(text->data) != text->length)
        return fail(PMX_BAD_INPUT, "Save it as UTF-8.", "%s is UTF-16, or not text", path);
    if (starts_with(text->data, UTF8_BOM))
        buf_drop(text, strlen(UTF8_BOM));
    return PMX_OK;
}
