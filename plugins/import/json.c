#include "plugins/import/json.h"

#include <math.h>
#include <string.h>

#define MAX_JSON_BYTES (128 << 20) /* as values, it takes up to 40 times that */
#define DAMAGE_HINT "Write or copy the whole file again."

bool is_json_with(const struct buf *start, const char *text)
{
    const char *head = buf_text(start);
    head += bom_length(head);
    return head[strspn(head, " \t\r\n")] == '{' && strstr(head, text);
}

pmx_value *parse_json(const char *path, const struct buf *content)
{
    if (content->length > MAX_JSON_BYTES) {
        pmx->fail(PMX_BAD_INPUT, SMALLER_HINT, "%s holds more than the limit of %d MiB of JSON",
                  path, MAX_JSON_BYTES >> 20);
        return NULL;
    }
    pmx_value *value = pmx->value_parse(content->data, content->length);
    if (!value) {
        AUTO_FREE char *cause = xstrdup(pmx_text(pmx->error(), "message", ""));
        pmx->fail(PMX_BAD_INPUT, DAMAGE_HINT, "%s is cut short or damaged: %s", path, cause);
    }
    return value;
}

int fail_json(const char *path, const char *format_name, const char *problem)
{
    return pmx->fail(PMX_BAD_INPUT, DAMAGE_HINT, "%s is not a usable %s: %s", path, format_name,
                     problem);
}

int64_t json_index(const pmx_value *value, double limit)
{
    double number = pmx->value_type(value) == PMX_NUMBER ? pmx->value_number(value) : -1;
    return number >= 0 && number < limit && number == floor(number) ? (int64_t)number : -1;
}
