/* Lines of a text file, however a spreadsheet or an editor saved it, ended by LF, CRLF or CR. For a
 * file that is not UTF-8, uchardet names the encoding. Only one line is held in memory.
 *
 *     AUTO_TEXT struct text_file text = {0};
 *     text_open(&text, path);
 *     for (char *line; (line = text_next(&text));)
 *         ...
 *     return text.status;
 */
#ifndef PROFMUX_SDK_TEXT_FILE_H
#define PROFMUX_SDK_TEXT_FILE_H

#include <profmux/sdk/values.h>

#include <iconv.h>
#include <stdio.h>

#define MAX_TEXT_FILE_BYTES (2ULL << 30)
#define MAX_LINE_BYTES (4U << 20)

struct text_file {
    const char *name; /* as errors show it */
    size_t line;      /* the number of the last line read, from 1 */
    int status;       /* PMX_OK until something has failed; no line comes after that */
    bool unended;     /* the last line read has no line break: the file may be cut short */
    char separator;   /* what a first line `sep=X` says, or 0; that line is skipped */

    /* Private. */
    const char *bytes; /* NULL for a file on disk */
    size_t size, consumed;
    FILE *stream;
    iconv_t converter; /* NULL while bytes are passed on */
    struct buf raw, decoded, current;
    size_t offset;
    bool verbatim, settled, at_end, repeat;
};

/* These borrow their arguments until text_close(), and return `text->status`. */
int text_open(struct text_file *text, const char *path);
/* For text that a machine wrote, where a name may be cut inside a character: its bytes are passed
 * on as they are. Only UTF-16 and UTF-32, which a shell or an editor made of it, are converted. */
int text_open_verbatim(struct text_file *text, const char *path);
/* The same from memory: a tool's output, or the `head` of recognise(). */
int text_open_bytes(struct text_file *text, const char *name, const char *bytes, size_t length);
/* A second, independent reader of the same text, from its start. */
int text_open_again(struct text_file *text, const struct text_file *original);
void text_close(struct text_file *text);
#define AUTO_TEXT __attribute__((cleanup(text_close)))

/* The next line, without its line break, and with blanks for no-break spaces; NULL at the
 * end or after a failure. It may be changed in place, and lasts until the next call. */
char *text_next(struct text_file *text);
/* Has text_next() give the last line once more. */
void text_unread(struct text_file *text);

/* Fails with PMX_BAD_INPUT as "NAME, line N: ...", and stops the reading. An earlier failure of
 * this reader is kept. Returns `text->status`. */
int text_fail(struct text_file *text, const char *hint, const char *format, ...) PRINTF_LIKE(3, 4);
/* The same, as "the file is cut short: `what`". */
int text_fail_cut_short(struct text_file *text, const char *what);
/* For a format whose every line has a line break: at the end, warns if the last had none. */
void warn_if_unended(const struct text_file *text, pmx_result *result);

/* The `head` of recognise() with LF line breaks and no `sep=` line: "" for a folder, and
 * only the lines before the first NUL of a binary file. Yours to free. */
char *decode_head(const char *head, size_t length);

#endif
