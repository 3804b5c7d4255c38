/* Formats that are known and not read, each with the way to one that is. */
#include "plugins/import/input.h"

#include <profmux/sdk/text.h>

#include <string.h>

#define BYTES(text) text, sizeof(text) - 1
#define BY_PPROF "Convert it: go tool pprof -proto PROGRAM FILE >profile.pb.gz"
#define UNPACK "Unpack it, and import what it holds. Of compressed files, only gzip is read."

static const struct foreign_format {
    const char *magic;
    size_t magic_length;
    const char *mark; /* further text that it has, or NULL */
    const char *name, *hint;
} formats[] = {
    {BYTES("FLR\0"), NULL, "a Java Flight Recorder file",
     "Convert it with async-profiler: jfrconv --cpu -o collapsed FILE profile.folded"},
    {BYTES("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"), NULL,
     "a CPU profile in the legacy format of gperftools", BY_PPROF},
    {BYTES("\0\0\0\0\3\0\0\0\0\0\0\0"), NULL, "a CPU profile in the legacy format of gperftools",
     BY_PPROF},
    {BYTES("heap profile:"), NULL, "a heap profile in the legacy format of gperftools", BY_PPROF},
    {BYTES("heap_v2/"), NULL, "a heap profile of jemalloc",
     "Convert it: jeprof --collapsed PROGRAM FILE >profile.folded"},
    {BYTES("gmon\1\0\0\0"), NULL, "a gmon.out of gprof",
     "It has no stacks to convert. Build without -pg, and run `profmux profile -- PROGRAM`."},
    {BYTES("Nettrace"), NULL, "a trace of .NET",
     "Convert it: dotnet-trace convert --format Speedscope FILE"},
    {BYTES("{"), "\"traceEvents\"", "a Chrome trace",
     "Open it in speedscope, and import what that exports."},
    {BYTES("{"), "\"stackTable\"", "a profile of the Firefox Profiler",
     "Open it in speedscope, and import what that exports; or record with perf."},
    {BYTES("{"), "\"selfSize\"", "a heap profile of V8",
     "Open it in speedscope, and import what that exports."},
    {BYTES("PK\3\4"), NULL, "a zip archive or a workbook",
     "Unpack an archive. Save a workbook's sheet as CSV."},
    {BYTES("\x28\xb5\x2f\xfd"), NULL, "compressed with zstd", UNPACK},
    {BYTES("\xfd"
           "7zXZ"),
     NULL, "compressed with xz", UNPACK},
    {BYTES("BZh9"), NULL, "compressed with bzip2", UNPACK},
    {BYTES("\x1f\x8b"), NULL, "compressed twice", "Unpack it once, and import that."},
    {BYTES(""), "ustar", "a tar archive", "Unpack it, and import the folder or a file in it."},
    {BYTES("\177ELF"), NULL, "a program", "To measure it, run `profmux profile -- PROGRAM`."},
};

static bool has_mark(const struct buf *start, const struct foreign_format *format)
{
    enum { TAR_MAGIC_AT = 257 };
    if (!format->magic_length)
        return start->length > TAR_MAGIC_AT &&
               starts_with(start->data + TAR_MAGIC_AT, format->mark);
    return !format->mark || strstr(start->data, format->mark);
}

static const struct foreign_format *find_format(const struct buf *start)
{
    for (const struct foreign_format *format = formats; format < formats + COUNT_OF(formats);
         format++)
        if (start->length && start->length >= format->magic_length &&
            !memcmp(start->data, format->magic, format->magic_length) && has_mark(start, format))
            return format;
    return NULL;
}

/* Any importer that reads such a file scores higher. */
int32_t recognise_foreign(const struct buf *start)
{
    return find_format(start) != NULL;
}

int refuse_foreign(const char *path, const struct buf *start, pmx_result *result)
{
    (void)result;
    const struct foreign_format *format = find_format(start);
    return pmx->fail(PMX_BAD_INPUT, format->hint, "%s is %s, which profmux does not read", path,
                     format->name);
}
