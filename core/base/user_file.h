/* A small text file that a person wrote. */
#ifndef CORE_BASE_USER_FILE_H
#define CORE_BASE_USER_FILE_H

#include <profmux/sdk/buf.h>

/* Fills the empty `text`, without a BOM. `what` names the file's role in an error. */
int read_user_file(const char *path, const char *what, size_t limit, struct buf *text);

#endif
