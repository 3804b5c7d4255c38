#include "plugins/amd-gpu/import.h"

#include "plugins/common/database.h"
#include <profmux/sdk/file.h>

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#define HEAD_BYTES 65536
#define MAX_DEPTH 2 /* rocprofv3 writes to pmc_1/HOST/ */
#define MAX_ENTRIES 20000
#define JOINED_PASSES "pmc_perf.csv" /* of ROCm Compute Profiler */

static const struct {
    int (*read)(struct session *session, const char *path);
    const char *analysis;
} formats[FORMAT_COUNT] = {
    [FORMAT_ATP] = {read_atp, "trace"},
    [FORMAT_ROCPD] = {read_rocpd, "trace"},
    [FORMAT_API_TRACE] = {read_dispatches, "trace"},
    [FORMAT_DEVICE_TRACE] = {read_dispatches, "trace"},
    [FORMAT_STATS] = {read_stats, "trace"},
    [FORMAT_COUNTERS] = {read_dispatches, "counters"},
    [FORMAT_OCCUPANCY] = {read_occupancy, "occupancy"},
    [FORMAT_PARAMETERS] = {read_parameters, "occupancy"},
};

static enum format format_of_head(const char *head, size_t length)
{
    if (same(head, SQLITE_MAGIC))
        return memmem(head, length, "rocpd_", strlen("rocpd_")) ? FORMAT_ROCPD : FORMAT_NONE;
    AUTO_FREE char *text = decode_head(head, length);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        char separator;
        line = trim(line);
        if (starts_with(line, "TraceFileVersion=") ||
            (starts_with(line, "=====") && ends_with(line, "Trace Output=====")))
            return FORMAT_ATP;
        if (starts_with(line, "UsedVGPRs") && strchr(line, '='))
            return FORMAT_PARAMETERS;
        enum format format = format_of_header(line, &separator);
        if (format)
            return format;
    }
    return FORMAT_NONE;
}

static enum format format_of_file(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    AUTO_FREE char *head = xcalloc(HEAD_BYTES + 1, 1);
    ssize_t length = fd < 0 ? -1 : read(fd, head, HEAD_BYTES);
    return length > 0 ? format_of_head(head, (size_t)length) : FORMAT_NONE;
}

struct found {
    struct words files[FORMAT_COUNT]; /* below the folder */
    size_t entries, count;
};

static void found_free(struct found *found)
{
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        words_free(&found->files[i]);
}
#define AUTO_FOUND __attribute__((cleanup(found_free)))

static void search(struct found *found, const char *top, const char *below, int depth)
{
    AUTO_FREE char *folder = xasprintf("%s/%s", top, below);
    AUTO_WORDS struct words names = {0};
    list_dir(folder, &names);
    for (size_t i = 0; i < names.count && found->entries++ < MAX_ENTRIES; i++) {
        AUTO_FREE char *name = xasprintf("%s%s%s", below, *below ? "/" : "", names.items[i]);
        AUTO_FREE char *path = xasprintf("%s/%s", top, name);
        if (is_dir(path) && depth < MAX_DEPTH)
            search(found, top, name, depth + 1);
        if (!is_file(path) || !(ends_with(name, ".csv") || ends_with(name, ".atp") ||
                                ends_with(name, ".occupancy") || ends_with(name, ".db")))
            continue;
        enum format format = format_of_file(path);
        if (format && (format != FORMAT_STATS || stats_are_readable(path))) {
            words_add(&found->files[format], name);
            found->count++;
        }
    }
}

int32_t recognise(const char *path, const char *head, size_t length)
{
    if (head) {
        enum format format = format_of_head(head, length);
        if (format == FORMAT_ATP || format == FORMAT_ROCPD)
            return 100;
        return format ? 60 : 0;
    }
    AUTO_FOUND struct found found = {0};
    search(&found, path, "", 0);
    return found.count ? 40 : 0;
}

static void keep_only(struct found *found, enum format format, const char *name)
{
    AUTO_FREE char *kept = xstrdup(name);
    found_free(found);
    *found = (struct found){.count = 1};
    words_add(&found->files[format], kept);
}

/* Several files may tell of the same work. ROCm Compute Profiler runs the program many times, and
 * joins its tables in one; rocprofv3's CSV files are made from its database. */
static int drop_repeats(struct found *found, const char *folder)
{
    const struct words *counters = &found->files[FORMAT_COUNTERS];
    const char *joined = NULL;
    for (size_t i = 0; i < counters->count; i++) {
        if (!same(base_name(counters->items[i]), JOINED_PASSES))
            continue;
        if (joined)
            return pmx->fail(PMX_INVALID_ARGUMENT, "Import the folder of one of them.",
                             "%s holds several workloads: %s, %s", folder, joined,
                             counters->items[i]);
        joined = counters->items[i];
    }
    if (joined) {
        keep_only(found, FORMAT_COUNTERS, joined);
    } else if (found->files[FORMAT_DEVICE_TRACE].count || counters->count) {
        words_free(&found->files[FORMAT_ROCPD]);
        found->files[FORMAT_ROCPD] = (struct words){0};
    }
    return PMX_OK;
}

/* A file of ROCm Compute Profiler that holds one run of the program. */
static bool is_pass_file(const char *name)
{
    return !fnmatch("@(pmc_perf_+([0-9])|SQ?(C)_*|timestamps).csv", base_name(name), FNM_EXTMATCH);
}

/* The number in a path like pmc_2/..., or 1. */
static uint32_t pass_of(const struct words *files, size_t index)
{
    const char *name = files->items[index];
    if (is_pass_file(name))
        return (uint32_t)index + 1;
    const char *folder = strstr(name, "pmc_");
    folder = folder ? folder : strstr(name, "pass_");
    char *end = NULL;
    unsigned long pass = folder ? strtoul(strchr(folder, '_') + 1, &end, 10) : 0;
    return pass && pass <= UINT32_MAX && *end == '/' ? (uint32_t)pass : 1;
}

/* Calls and times come from the first format that has them, and from the first pass. */
static int read_format(struct session *session, enum format format, const char *folder,
                       const struct words *files)
{
    bool known[COUNT_OF(session->counted)];
    uint32_t first_pass = UINT32_MAX;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        known[i] = activity_has(session->activity, i);
    for (size_t i = 0; i < files->count; i++)
        if (pass_of(files, i) < first_pass)
            first_pass = pass_of(files, i);
    int status = PMX_OK;
    for (size_t i = 0; i < files->count && !status; i++) {
        session->pass = pass_of(files, i);
        for (size_t category = 0; category < COUNT_OF(known); category++)
            session->counted[category] = known[category] || session->pass != first_pass;
        AUTO_FREE char *path = xasprintf("%s/%s", folder, files->items[i]);
        status = formats[format].read(session, path);
    }
    return status;
}

int read_folder(struct session *session, const char *folder, struct words *names)
{
    AUTO_FOUND struct found found = {0};
    search(&found, folder, "", 0);
    if (found.entries > MAX_ENTRIES)
        return pmx->fail(PMX_BAD_INPUT, "Import the folder of one run.",
                         "%s holds more than %d files", folder, MAX_ENTRIES);
    int status = drop_repeats(&found, folder);
    for (enum format format = FORMAT_ATP; format < FORMAT_COUNT && !status; format++) {
        const struct words *files = &found.files[format];
        if (files->count && (!names->count || format == FORMAT_COUNTERS))
            pmx_put_text(session->info, "analysis", formats[format].analysis);
        status = read_format(session, format, folder, files);
        for (size_t i = 0; i < files->count; i++)
            words_add(names, files->items[i]);
    }
    return status;
}

static int import_folder(struct session *session, const char *folder)
{
    AUTO_WORDS struct words names = {0};
    AUTO_BUF struct buf list = {0};
    int status = read_folder(session, folder, &names);
    for (size_t i = 0; i < names.count && i < 10; i++)
        buf_join(&list, ", ", names.items[i]);
    if (names.count > 10)
        buf_printf(&list, " and %zu more", names.count - 10);
    if (names.count > 1)
        add_line(session->info, "notes", "read as one run: %s", buf_text(&list));
    return status;
}

static int import_file(struct session *session, const char *path)
{
    enum format format = format_of_file(path);
    if (!format)
        return pmx->fail(PMX_BAD_INPUT, IMPORT_ORIGINAL, "%s is no file of an AMD GPU profiler",
                         path);
    pmx_put_text(session->info, "analysis", formats[format].analysis);
    return formats[format].read(session, path);
}

int import(const char *path, pmx_result *result)
{
    AUTO_SESSION struct session session;
    session_open(&session, result);
    int status = is_dir(path) ? import_folder(&session, path) : import_file(&session, path);
    if (status)
        return status;
    if (session_is_empty(&session))
        return pmx->fail(PMX_BAD_INPUT, "Profile a run in which the program uses the GPU.",
                         "%s lists no kernels, transfers or calls", path);
    session_write(&session);
    const pmx_value *facts = pmx_get(session.info, "platform_info");
    const char *arguments =
        pmx_text(facts, "ApplicationArgs", pmx_text(facts, "ApplicationArg", ""));
    if (pmx_get(facts, "Application"))
        put_printf(session.info, "target", "%s%s%s", pmx_text(facts, "Application", ""),
                   *arguments ? " " : "", arguments);
    return PMX_OK;
}
