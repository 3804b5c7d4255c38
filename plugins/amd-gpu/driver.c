#include "plugins/amd-gpu/driver.h"

#include "plugins/common/gpu/request.h"
#include <profmux/sdk/file.h>

#include <string.h>

int pass_lines(const struct job *job, struct words *argv, const char *option, const char *name,
               const struct words *lines)
{
    if (!lines->count)
        return PMX_OK;
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < lines->count; i++) {
        if (strpbrk(lines->items[i], "\r\n"))
            return pmx->fail(PMX_INVALID_ARGUMENT, "Give each name as an entry of its own.",
                             "a name for %s holds a line break", name);
        buf_printf(&text, "%s\n", lines->items[i]);
    }
    AUTO_FREE char *path = xasprintf("%s/%s", job->folder, name);
    if (!write_file(path, text.data, text.length))
        return fail_errno("cannot write %s", path);
    words_add(argv, option);
    words_add(argv, path);
    return PMX_OK;
}

int requested_counters(const struct job *job, struct words *named, struct words *lines)
{
    PMX_EACH (event, pmx_get(job->params, "extra_events"))
        words_split(named, pmx->value_text(event), ", \t\r\n");
    const char *path = pmx_text(job->options, "counter_file", NULL);
    size_t before = lines->count;
    int status = read_list_file(path, lines);
    if (!status && path && lines->count == before)
        return pmx->fail(PMX_BAD_INPUT, "Write one counter's name on each line.",
                         "%s names no counter", path);
    return status;
}
