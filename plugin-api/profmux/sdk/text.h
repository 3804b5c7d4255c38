/* Small questions about text. */
#ifndef PROFMUX_SDK_TEXT_H
#define PROFMUX_SDK_TEXT_H

#include <profmux/sdk/buf.h>

#include <stdbool.h>
#include <stdint.h>

bool same(const char *a, const char *b); /* equal, and neither is NULL */
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
char *trim(char *text);                  /* white space, in place */
const char *base_name(const char *path); /* after the last '/' or '\' */
/* An environment variable, or NULL if it is unset or empty. */
const char *env_text(const char *name);

/* A finite decimal number and nothing else. */
bool parse_number(const char *text, double *number);
/* The shortest text that reads back as the same number; whole numbers have no exponent. */
void buf_number(struct buf *buf, double number);

/* A list like "0-3,8": sets chosen[n] for each n. False if it is malformed or reaches `limit`. */
bool parse_cpu_list(const char *text, bool *chosen, size_t limit);
#define MAX_CPUS 8192

/* The length of the valid UTF-8 character at `text` (up to a NUL), or 0. `code` may be NULL. */
size_t utf8_decode(const char *text, uint32_t *code);
/* The length of the UTF-8 byte order mark that `text` starts with, or 0. */
size_t bom_length(const char *text);

/* Adds the word at `text` to `word`, with quotes and backslashes taken as in a shell, and nothing
 * expanded. Gives the text after it, or NULL if a quote is left open. Unless `syntax` is NULL or
 * already set, it gets the first unquoted character of a redirection, a pipe or a list. */
const char *take_shell_word(const char *text, struct buf *word, char *syntax);
/* Adds `word` as a shell would need it typed. Only for showing a command to people. */
void buf_quoted(struct buf *buf, const char *word);
/* Adds a CSV cell, quoted where needed, that no spreadsheet takes for a formula. */
void buf_csv_text(struct buf *buf, const char *text, char separator);

/* Finds the candidate nearest to a mistyped word: start with {word}, then offer each. */
struct nearest {
    const char *word;
    const char *best; /* NULL while none is near enough */
    size_t distance;
};
void nearest_offer(struct nearest *nearest, const char *candidate);

#endif
