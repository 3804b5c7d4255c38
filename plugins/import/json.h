/* What the importers of JSON share. */
#ifndef IMPORT_JSON_H
#define IMPORT_JSON_H

#include "plugins/import/input.h"
#include <profmux/sdk/values.h>

/* Whether the start of a file is that of a JSON object with this text in it. */
bool is_json_with(const struct buf *start, const char *text);
/* Yours to free; NULL after a failure. */
pmx_value *parse_json(const char *path, const struct buf *content);
/* Fails with PMX_BAD_INPUT. */
int fail_json(const char *path, const char *format_name, const char *problem);
/* A whole number that is below `limit` and not negative; else -1. */
int64_t json_index(const pmx_value *value, double limit);

#endif
