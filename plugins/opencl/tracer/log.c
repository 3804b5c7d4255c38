#include "plugins/opencl/tracer/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define CHUNK_RECORDS 4096u
#define CHUNK_BYTES (CHUNK_RECORDS * sizeof(union record))
#define MAX_CHUNKS 16384u

struct text {
    const char *text;
    uint32_t number;
    char copy[];
};

static char log_folder[PATH_MAX - 32], path[PATH_MAX];
static uint64_t cap;

static pthread_mutex_t growing = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(union record *) chunks[MAX_CHUNKS];
static uint32_t chunk_count;
static atomic_bool broken;
static _Atomic uint64_t admitted, used = 1;

static pthread_mutex_t naming = PTHREAD_MUTEX_INITIALIZER;
static void *texts; /* a tsearch tree */

static struct trace_header *header(void)
{
    union record *first = chunks[0];
    return first ? &first->header : NULL;
}

static int open_file(void)
{
    if (chunk_count)
        return open(path, O_RDWR | O_CLOEXEC);
    snprintf(path, sizeof path, "%s/%010d-XXXXXX", log_folder, (int)getpid());
    return mkostemp(path, O_CLOEXEC);
}

/* Blocks are allocated first: a full disk must not become the program's SIGBUS, nor a limit on
 * file size its SIGXFSZ. Gives an errno. */
static int map_chunk(union record **chunk)
{
    off_t offset = (off_t)(chunk_count * CHUNK_BYTES);
    struct rlimit limit;
    if (chunk_count == MAX_CHUNKS ||
        (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + CHUNK_BYTES > limit.rlim_cur))
        return EFBIG;
    int fd = open_file();
    if (fd < 0)
        return errno;
    int error;
    do
        error = posix_fallocate(fd, offset, CHUNK_BYTES);
    while (error == EINTR);
    if (!error) {
        *chunk = mmap(NULL, CHUNK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
        error = *chunk == MAP_FAILED ? errno : 0;
    }
    close(fd);
    return error;
}

static void add_chunk(void)
{
    union record *chunk = NULL;
    int error = map_chunk(&chunk);
    if (error || !chunk) {
        if (header())
            header()->error = error;
        broken = true;
        return;
    }
    if (chunk_count == 0) {
        chunk->header.pid = (uint32_t)getpid();
        snprintf(chunk->header.process, sizeof chunk->header.process, "%s",
                 program_invocation_short_name);
        memcpy(chunk->header.magic, TRACE_MAGIC, sizeof chunk->header.magic);
    }
    /* Full chunks stay in the file, and leave the program's resident memory. */
    if (chunk_count >= 2)
        madvise(chunks[chunk_count - 2], CHUNK_BYTES, MADV_DONTNEED);
    chunks[chunk_count++] = chunk;
}

static void grow_past(uint64_t chunk)
{
    int saved = errno, cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    pthread_mutex_lock(&growing);
    while (chunk_count <= chunk && !broken)
        add_chunk();
    pthread_mutex_unlock(&growing);
    pthread_setcancelstate(cancellation, NULL);
    errno = saved;
}

static union record *record_at(uint64_t number)
{
    uint64_t chunk = number / CHUNK_RECORDS;
    if (chunk >= MAX_CHUNKS || !chunks[chunk]) {
        grow_past(chunk);
        if (broken)
            return NULL;
    }
    return chunks[chunk] + number % CHUNK_RECORDS;
}

union record *log_reserve(uint32_t *number)
{
    if (!cap || broken)
        return NULL;
    uint64_t mine = used++;
    union record *record = record_at(mine);
    if (record && number)
        *number = (uint32_t)mine;
    return record;
}

union record *log_admit(void)
{
    union record *record = admitted++ < cap ? log_reserve(NULL) : NULL;
    if (!record && cap && record_at(0) && header())
        __atomic_fetch_add(&header()->dropped, 1, __ATOMIC_RELAXED);
    return record;
}

static uint32_t write_text(const char *text)
{
    const size_t piece = sizeof(((struct text_record *)NULL)->text);
    size_t size = strlen(text) + 1;
    uint64_t first = atomic_fetch_add(&used, (size + piece - 1) / piece);
    for (size_t at = 0; at < size; at += piece) {
        union record *record = record_at(first + at / piece);
        if (!record)
            return 0;
        memcpy(record->text.text, text + at, size - at < piece ? size - at : piece);
        log_publish(record, RECORD_TEXT);
    }
    return (uint32_t)first;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(((const struct text *)a)->text, ((const struct text *)b)->text);
}

static uint32_t intern_text(const char *text)
{
    struct text **known = tfind(&(struct text){.text = text}, &texts, compare_texts);
    if (known)
        return (*known)->number;
    uint32_t number = write_text(text);
    size_t size = strlen(text) + 1;
    struct text *entry = malloc(sizeof *entry + size);
    if (entry) {
        entry->text = memcpy(entry->copy, text, size);
        entry->number = number;
        if (!tsearch(entry, &texts, compare_texts))
            free(entry);
    }
    return number;
}

uint32_t log_text(const char *text)
{
    pthread_mutex_lock(&naming);
    uint32_t number = intern_text(text);
    pthread_mutex_unlock(&naming);
    return number;
}

void log_untraced(const char *function)
{
    uint32_t none = 0, number = cap ? log_text(function) : 0;
    if (number)
        __atomic_compare_exchange_n(&header()->untraced, &none, number, false, __ATOMIC_RELEASE,
                                    __ATOMIC_RELAXED);
}

static void lock_all(void)
{
    pthread_mutex_lock(&naming);
    pthread_mutex_lock(&growing);
}

static void unlock_all(void)
{
    pthread_mutex_unlock(&growing);
    pthread_mutex_unlock(&naming);
}

/* A forked child gets a file of its own. */
static void start_afresh(void)
{
    while (chunk_count)
        chunks[--chunk_count] = NULL;
    broken = false;
    admitted = 0;
    used = 1;
    tdestroy(texts, free);
    texts = NULL;
    unlock_all();
}

void log_configure(const char *folder, uint64_t max_calls)
{
    if ((size_t)snprintf(log_folder, sizeof log_folder, "%s", folder) >= sizeof log_folder)
        return;
    cap = max_calls;
    pthread_atfork(lock_all, unlock_all, start_afresh);
}

__attribute__((destructor)) static void mark_exit(void)
{
    if (header())
        header()->exited = 1;
}
