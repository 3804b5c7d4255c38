#include <profmux/sdk/file.h>

#include <profmux/sdk/text.h>

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define CHUNK_BYTES 65536
#define SMALL_FILE_BYTES (4 << 20)

void close_once(int *fd)
{
    close_indirect(fd);
    *fd = -1;
}

void close_indirect(const int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}

bool read_fd(int fd, struct buf *out, size_t limit)
{
    struct stat info;
    size_t start = out->length;
    size_t expected = !fstat(fd, &info) && S_ISREG(info.st_mode) ? (size_t)info.st_size : 0;
    while (expected <= limit && out->length - start <= limit) {
        size_t full = out->length > start + expected ? out->length : start + expected;
        GROW(out->data, out->capacity, full + 4096);
        ssize_t got = read(fd, out->data + out->length, out->capacity - out->length - 1);
        if (got > 0)
            out->length += (size_t)got;
        out->data[out->length] = '\0';
        if (!got || (got < 0 && errno != EINTR))
            return !got;
    }
    errno = EFBIG;
    return false;
}

bool read_file(const char *path, struct buf *out, size_t limit)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read_fd(fd, out, limit);
}

char *read_small_file(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *path = xvasprintf(format, args);
    va_end(args);
    AUTO_BUF struct buf text = {0};
    return read_file(path, &text, SMALL_FILE_BYTES) ? xstrdup(trim(text.data)) : NULL;
}

bool proc_is_ours(void)
{
    char self[16] = "";
    return readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, NULL, 10) == getpid();
}

bool write_all(int fd, const void *bytes, size_t length)
{
    for (const char *at = bytes; length;) {
        ssize_t wrote = write(fd, at, length);
        if (wrote < 0 && errno == EAGAIN) /* a program that shared the stream may leave it so */
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (wrote < 0 && errno != EINTR)
            return false;
        if (wrote > 0) {
            at += wrote;
            length -= (size_t)wrote;
        }
    }
    return true;
}

bool write_file(const char *path, const void *bytes, size_t length)
{
    AUTO_FREE char *temporary = xasprintf("%s.%d.tmp", path, (int)getpid());
    int fd = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    bool written = write_all(fd, bytes, length);
    if (!close(fd) && written && !rename(temporary, path))
        return true;
    int saved = errno;
    unlink(temporary);
    errno = saved;
    return false;
}

bool is_dir(const char *path)
{
    struct stat info;
    return !stat(path, &info) && S_ISDIR(info.st_mode);
}

bool is_file(const char *path)
{
    struct stat info;
    return !stat(path, &info) && S_ISREG(info.st_mode);
}

bool make_dirs(const char *path, mode_t mode)
{
    if (is_dir(path))
        return true;
    AUTO_FREE char *parent = folder_of(path);
    if (!same(parent, path) && !make_dirs(parent, mode))
        return false;
    if (!mkdir(path, mode))
        return true;
    if (errno != EEXIST)
        return false;
    errno = ENOTDIR;
    return is_dir(path);
}

static int is_not_dot(const struct dirent *entry)
{
    return !same(entry->d_name, ".") && !same(entry->d_name, "..");
}

/* Unlike alphasort(), the same in every locale. */
static int by_bytes(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool scan_dir(const char *path, struct words *names,
                     int (*order)(const struct dirent **, const struct dirent **))
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_not_dot, order);
    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        words_add(names, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return true;
}

bool list_dir(const char *path, struct words *names)
{
    return scan_dir(path, names, by_bytes);
}

bool list_dir_by_number(const char *path, struct words *names)
{
    return scan_dir(path, names, versionsort);
}

/* A folder comes twice: before it is read, when it may need opening up, and after its entries. */
static bool remove_entry(const FTSENT *entry)
{
    if (entry->fts_info != FTS_D)
        return !remove(entry->fts_path) || errno == ENOENT;
    if ((entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU)
        chmod(entry->fts_path, S_IRWXU);
    return true;
}

bool remove_tree(const char *path)
{
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        return errno == ENOENT;
    const FTSENT *entry;
    do
        entry = fts_read(tree);
    while (entry && remove_entry(entry));
    int cause = errno; /* 0 at the end of the walk */
    fts_close(tree);
    errno = cause;
    return !cause;
}

static bool copy_file(const char *from, const char *to)
{
    AUTO_CLOSE int in = open(from, O_RDONLY | O_CLOEXEC);
    int out = in < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (out < 0)
        return false;
    AUTO_FREE char *chunk = xmalloc(CHUNK_BYTES);
    ssize_t got;
    do
        got = TEMP_FAILURE_RETRY(read(in, chunk, CHUNK_BYTES));
    while (got > 0 && write_all(out, chunk, (size_t)got));
    return !close(out) && !got;
}

/* Links inside a folder are copied as links, so that a loop of them ends. */
static bool copy_entry(const char *from, const char *to)
{
    char target[PATH_MAX];
    ssize_t length = readlink(from, target, sizeof target - 1);
    if (length < 0)
        return copy_tree(from, to);
    target[length] = '\0';
    unlink(to);
    return !symlink(target, to);
}

bool copy_tree(const char *from, const char *to)
{
    struct stat info;
    if (stat(from, &info))
        return false;
    if (!S_ISDIR(info.st_mode))
        return !S_ISREG(info.st_mode) || copy_file(from, to);
    AUTO_WORDS struct words names = {0};
    if (!list_dir(from, &names) || !make_dirs(to, 0777))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *source = xasprintf("%s/%s", from, names.items[i]);
        AUTO_FREE char *copy = xasprintf("%s/%s", to, names.items[i]);
        if (!copy_entry(source, copy))
            return false;
    }
    return true;
}

bool move_tree(const char *from, const char *to)
{
    return !rename(from, to) || (errno == EXDEV && copy_tree(from, to) && remove_tree(from));
}

char *absolute_path(const char *path)
{
    AUTO_FREE char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    if (!here)
        return xstrdup(path);
    while (starts_with(path, "./"))
        path += 2;
    return xasprintf("%s/%s", same(here, "/") ? "" : here, path);
}

char *folder_of(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    return xstrdup(dirname(copy));
}

char *beside_plugin(const char *name)
{
    static const char inside = 0; /* each plugin has its own copy of this library */
    Dl_info self;
    AUTO_FREE char *plugin = dladdr(&inside, &self) ? realpath(self.dli_fname, NULL) : NULL;
    return xasprintf("%s/%s", plugin ? dirname(plugin) : "", name);
}

static bool is_executable(const char *path)
{
    if (access(path, X_OK))
        return false;
    errno = EACCES;
    return is_file(path);
}

char *find_program(const char *name, const char *search_path)
{
    if (strchr(name, '/'))
        return is_executable(name) ? xstrdup(name) : NULL;
    if (!search_path)
        search_path = getenv("PATH");
    AUTO_FREE char *dirs = xstrdup(search_path ? search_path : "/usr/local/bin:/usr/bin:/bin");
    for (char *rest = dirs; rest;) {
        const char *dir = strsep(&rest, ":");
        char *path = xasprintf("%s/%s", *dir ? dir : ".", name);
        if (is_executable(path))
            return path;
        free(path);
    }
    errno = ENOENT;
    return NULL;
}

double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
