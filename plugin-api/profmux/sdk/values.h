/* Further shorthands on the host's services. */
#ifndef PROFMUX_SDK_VALUES_H
#define PROFMUX_SDK_VALUES_H

#include <profmux/sdk/text.h>

#include <profmux/value.h>

void value_free_indirect(pmx_value **value);
#define AUTO_VALUE __attribute__((cleanup(value_free_indirect)))
void result_close_indirect(pmx_result **result);
#define AUTO_RESULT __attribute__((cleanup(result_close_indirect)))

void put_printf(pmx_value *parent, const char *key, const char *format, ...) PRINTF_LIKE(3, 4);
void put_words(pmx_value *list, const char *const *words);
void put_all(pmx_value *map, const pmx_value *members); /* copies */
/* Copies those members of `from` that the NULL-ended list names. */
void value_pick(pmx_value *to, const pmx_value *from, const char *const *keys);
#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* Adds a line to the list `key` ("notes", "warnings") of a reply or a result's facts, once.
 * Past 200 lines it only says that more are left out. */
void add_line(pmx_value *map, const char *key, const char *format, ...) PRINTF_LIKE(3, 4);

bool list_has(const pmx_value *list, const char *text);
pmx_value *list_find(const pmx_value *list, const char *key, const char *text); /* a map in it */
void words_add_list(struct words *words, const pmx_value *list);
void buf_json(struct buf *buf, const pmx_value *value);
void buf_command(struct buf *buf, const pmx_value *argv); /* quoted, to show to people */

pmx_table *find_table(const pmx_result *result, const char *name); /* or NULL */
/* The number of that column, or -1. */
int find_column(pmx_table *table, const char *name);
uint32_t table_rows(pmx_table *table);

/* Fails with "Did you mean ...?" if a word is near, and then `hint`. */
int fail_near(int status, const struct nearest *nearest, const char *hint, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Puts a context before the last error's message. */
int fail_within(int status, const char *format, ...) PRINTF_LIKE(2, 3);
/* Fails with errno's text after the message, and with the code and the hint that fit it. */
int fail_errno(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
