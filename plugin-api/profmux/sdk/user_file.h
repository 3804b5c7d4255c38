/* Files of KEY=VALUE lines that a user wrote: configuration files, and `env_file`. */
#ifndef PROFMUX_SDK_USER_FILE_H
#define PROFMUX_SDK_USER_FILE_H

#include <profmux/sdk/buf.h>

/* Reads a small UTF-8 file that a user wrote, less its byte order mark. Errors call it `what`. */
int read_user_file(const char *path, const char *what, size_t limit, struct buf *text);
char *unquote(char *text); /* one pair of quotes around it, in place */
/* What follows the `=` of a line, in place: unquoted, and without a comment that begins with a
 * space and one of `marks`. */
char *line_value(char *text, const char *marks);
/* Cuts the next line off `*rest`, in place, and gives it trimmed; NULL at the end. */
char *cut_line(char **rest);

#endif
