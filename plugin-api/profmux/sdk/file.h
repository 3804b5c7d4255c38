/* Files, folders and the clock. A function that returns false or NULL has set errno. */
#ifndef PROFMUX_SDK_FILE_H
#define PROFMUX_SDK_FILE_H

#include <profmux/sdk/buf.h>

#include <stdbool.h>
#include <sys/types.h>

/* Adds what is left of the file to `out`. Past `limit` bytes it fails with EFBIG. */
bool read_fd(int fd, struct buf *out, size_t limit);
bool read_file(const char *path, struct buf *out, size_t limit);
/* The trimmed text of a small file, as in /proc and /sys; yours to free. */
char *read_small_file(const char *format, ...) PRINTF_LIKE(1, 2);
/* False where /proc is missing, or shows another PID namespace, whose ids mean other processes. */
bool proc_is_ours(void);
bool write_all(int fd, const void *bytes, size_t length);
/* Replaces the file in one rename, so that no reader sees a part of it. */
bool write_file(const char *path, const void *bytes, size_t length);

bool is_dir(const char *path);
bool is_file(const char *path);
bool make_dirs(const char *path, mode_t mode);
bool list_dir(const char *path, struct words *names);           /* sorted, without . and .. */
bool list_dir_by_number(const char *path, struct words *names); /* cpu2 before cpu10 */
bool remove_tree(const char *path);                             /* follows no link */
bool copy_tree(const char *from, const char *to); /* a file, or a folder with all in it */
bool move_tree(const char *from, const char *to); /* also across file systems */
char *absolute_path(const char *path);            /* yours to free; links are kept */
/* As dirname(3): "/" for "/a", and "." for "a". Yours to free. */
char *folder_of(const char *path);
/* The path of `name` in the calling plugin's folder, wherever that was moved. Yours to free. */
char *beside_plugin(const char *name);
/* An executable file: `name` itself if it has a '/', else the first in `search_path` (NULL: in
 * PATH). Yours to free. */
char *find_program(const char *name, const char *search_path);

void close_once(int *fd); /* unless it is -1, which it is afterwards */
void close_indirect(const int *fd);
#define AUTO_CLOSE __attribute__((cleanup(close_indirect)))

double monotonic_seconds(void);

#endif
