#include <profmux/sdk/values.h>

#include <errno.h>
#include <string.h>

#define MOST_LINES 200

void value_free_indirect(pmx_value **value)
{
    pmx->value_free(*value);
}

void result_close_indirect(pmx_result **result)
{
    pmx->result_close(*result);
}

void put_printf(pmx_value *parent, const char *key, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    pmx_put_text(parent, key, text);
}

void put_words(pmx_value *list, const char *const *words)
{
    for (; *words; words++)
        pmx_put_text(list, NULL, *words);
}

void put_all(pmx_value *map, const pmx_value *members)
{
    PMX_EACH (member, members)
        pmx_put_copy(map, pmx->value_key(member), member);
}

void value_pick(pmx_value *to, const pmx_value *from, const char *const *keys)
{
    for (; *keys; keys++)
        if (pmx_get(from, *keys))
            pmx_put_copy(to, *keys, pmx_get(from, *keys));
}

void add_line(pmx_value *map, const char *key, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    pmx_value *lines = pmx_list(map, key);
    size_t count = 0;
    PMX_EACH (line, lines)
        if (same(pmx->value_text(line), text) || count++ == MOST_LINES)
            return;
    pmx_put_text(lines, NULL, count < MOST_LINES ? text : "Further ones are left out.");
}

bool list_has(const pmx_value *list, const char *text)
{
    PMX_EACH (item, list)
        if (same(pmx->value_text(item), text))
            return true;
    return false;
}

pmx_value *list_find(const pmx_value *list, const char *key, const char *text)
{
    PMX_EACH (item, list)
        if (same(pmx_text(item, key, NULL), text))
            return item;
    return NULL;
}

void words_add_list(struct words *words, const pmx_value *list)
{
    PMX_EACH (item, list)
        if (pmx->value_text(item))
            words_add(words, pmx->value_text(item));
}

void buf_json(struct buf *buf, const pmx_value *value)
{
    char *json = pmx->value_print(value);
    buf_puts(buf, json);
    pmx->text_free(json);
}

void buf_command(struct buf *buf, const pmx_value *argv)
{
    AUTO_WORDS struct words words = {0};
    words_add_list(&words, argv);
    for (size_t i = 0; i < words.count; i++) {
        if (i)
            buf_putc(buf, ' ');
        buf_quoted(buf, words.items[i]);
    }
}

pmx_table *find_table(const pmx_result *result, const char *name)
{
    for (uint32_t id = 1;; id++) {
        pmx_table *table = pmx->get_table(result, id);
        if (!table || same(pmx_text(pmx->table_info(table), "name", NULL), name))
            return table;
    }
}

int find_column(pmx_table *table, const char *name)
{
    int number = 0;
    const pmx_value *columns = pmx_get(pmx->table_info(table), "columns");
    PMX_EACH (column, columns) {
        if (same(pmx_text(column, "name", NULL), name))
            return number;
        number++;
    }
    return -1;
}

uint32_t table_rows(pmx_table *table)
{
    return (uint32_t)pmx_number(pmx->table_info(table), "rows", 0);
}

int fail_errno(const char *format, ...)
{
    static const struct {
        int number, status;
        const char *hint;
    } known[] = {
        {ENOENT, PMX_NOT_FOUND, "Check the path."},
        {ENOTDIR, PMX_IO, "A part of the path is a file: choose another path."},
        {EISDIR, PMX_INVALID_ARGUMENT, "Name a file, not a folder."},
        {EACCES, PMX_PERMISSION_DENIED, "Check its owner and permissions, or use another path."},
        {EPERM, PMX_PERMISSION_DENIED, "Check its owner and permissions, or use another path."},
        {EROFS, PMX_IO, "Use a path on a writable file system."},
        {ENOSPC, PMX_IO,
         "Free some space (`profmux delete` removes results), or use another disk."},
        {EDQUOT, PMX_IO,
         "Free some quota (`profmux delete` removes results), or use another disk."},
        {EFBIG, PMX_IO,
         "The file is past a size limit: see `ulimit -f`, and Limits in the manual."},
        {EMFILE, PMX_IO, "Raise the limit on open files (ulimit -n)."},
        {EAGAIN, PMX_IO, "Raise the limit on processes (ulimit -u), or try again."},
        {ENOMEM, PMX_IO, "Free some memory, or raise the limit (ulimit -v)."},
    };
    int number = errno, status = PMX_IO;
    const char *hint = "Check the path and the file system that it is on.";
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].number == number) {
            status = known[i].status;
            hint = known[i].hint;
        }
    }
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    return pmx->fail(status, hint, "%s: %s", text, strerror(number));
}

int fail_near(int status, const struct nearest *nearest, const char *hint, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *message = xvasprintf(format, args);
    va_end(args);
    AUTO_FREE char *guess =
        nearest->best ? xasprintf("Did you mean '%s'? %s", nearest->best, hint) : NULL;
    return pmx->fail(status, guess ? guess : hint, "%s", message);
}

int fail_within(int status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *context = xvasprintf(format, args);
    va_end(args);
    const pmx_value *cause = pmx->error();
    return pmx->fail(status, pmx_text(cause, "hint", NULL), "%s: %s", context,
                     pmx_text(cause, "message", ""));
}
