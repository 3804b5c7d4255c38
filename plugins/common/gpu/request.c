#include "plugins/common/gpu/request.h"

#include <profmux/sdk/text_file.h>
#include <profmux/sdk/tool.h>

#define MAX_LIST_LINES 100000

int accept_launch(const char *backend, const char *operation, const pmx_value *params,
                  const struct config *configs)
{
    if (same(operation, "system_info"))
        return PMX_OK;
    if (pmx_get(params, "pid") || pmx_flag(params, "system_wide"))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Give the program's command instead.",
                         "the %s backend only measures a program that it launches", backend);
    const char *wanted = pmx_text(params, "config", "tbp");
    AUTO_BUF struct buf hint = {0};
    for (const struct config *config = configs; config->name; config++) {
        if (same(wanted, config->name))
            return PMX_OK;
        buf_printf(&hint, "%s%s", hint.length ? ", " : "Choose one of: ", config->name);
    }
    buf_putc(&hint, '.');
    return pmx->fail(PMX_INVALID_ARGUMENT, buf_text(&hint), "the %s backend has no config '%s'",
                     backend, wanted);
}

void list_configs(pmx_value *items, const struct config *configs)
{
    for (; configs->name; configs++)
        add_info_item(items, configs->name, configs->description);
}

void warn_of_sampling(const char *backend, const pmx_value *params, pmx_result *result)
{
    static const char *const names[] = {"call_graph", "frequency_hz", "kernel_symbols"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (pmx_flag(params, names[i]))
            add_line(pmx->result_info(result), "warnings",
                     "%s has no effect: the %s backend does not sample the CPU", names[i], backend);
}

int read_list_file(const char *path, struct words *lines)
{
    if (!path)
        return PMX_OK;
    AUTO_TEXT struct text_file text = {0};
    text_open(&text, path);
    for (char *line; (line = text_next(&text));) {
        line = trim(line);
        if (text.line > MAX_LIST_LINES)
            text_fail(&text, "Give a file with one entry a line.", "the list is too long");
        else if (*line && *line != '#')
            words_add(lines, line);
    }
    return text.status;
}

char *make_run_folder(void)
{
    const char *scratch = pmx->scratch_dir();
    if (!scratch)
        return NULL;
    char *folder = xasprintf("%s/gpu-XXXXXX", scratch);
    if (mkdtemp(folder))
        return folder;
    fail_errno("cannot make %s", folder);
    free(folder);
    return NULL;
}
