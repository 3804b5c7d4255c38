/* rocprof's statistics: a row for each kernel, function or kind of transfer. */
#include "plugins/amd-gpu/session.h"

#include <math.h>
#include <string.h>

enum { CALLS, TOTAL, MIN, MAX, PERCENTAGE, FIELD_COUNT };
static const char *const field_names[FIELD_COUNT] = {"Calls", "TotalDurationNs", "MinNs", "MaxNs",
                                                     "Percentage"};

/* Only a file's name tells what its rows are; any other lists kernels. */
static const struct {
    const char *part;
    enum category category;
    const char *module; /* NULL: rows that are no calls */
} subjects[] = {
    {"domain_stats", CATEGORY_API, NULL},
    {"scratch_memory_stats", CATEGORY_API, NULL},
    {"memory_allocation_stats", CATEGORY_API, NULL},
    {"page_migration_stats", CATEGORY_API, NULL},
    {"kfd_stats", CATEGORY_API, NULL},
    {"hip_stats", CATEGORY_API, "HIP"},
    {"hip_api_stats", CATEGORY_API, "HIP"},
    {"hsa_stats", CATEGORY_API, "HSA"},
    {"hsa_api_stats", CATEGORY_API, "HSA"},
    {"marker_api_stats", CATEGORY_MARKER, ""},
    {"roctx_stats", CATEGORY_MARKER, ""},
    {"api_stats", CATEGORY_API, "API"},
    {"copy_stats", CATEGORY_TRANSFER, "GPU"},
};

static struct subject subject_of_file(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        if (strstr(base_name(path), subjects[i].part))
            return (struct subject){.category = subjects[i].category, .module = subjects[i].module};
    return (struct subject){.category = CATEGORY_KERNEL, .module = "GPU"};
}

bool stats_are_readable(const char *path)
{
    return subject_of_file(path).module != NULL;
}

/* Old versions leave names unquoted, commas and all: the name is what precedes the numbers. */
static char *unquoted_name(const struct csv_file *csv, size_t cells_after)
{
    size_t end = strlen(csv->line);
    while (end && cells_after)
        cells_after -= csv->line[--end] == csv->separator;
    return xstrndup(csv->line, end);
}

/* A count with a fraction shows that the file mixes thousands points and decimal points. */
static int check_whole(struct csv_file *csv, const double *values, size_t field)
{
    if (values[field] < 0 || values[field] > floor(values[field]))
        return text_fail(&csv->text, IMPORT_ORIGINAL, "%s cannot be %.15g", field_names[field],
                         values[field]);
    return PMX_OK;
}

/* A file that lists only the top rows still gives their shares of the whole. */
static void keep_unlisted(struct session *session, enum category category, double seconds,
                          double percent, size_t rows)
{
    if (!(percent > 0 && percent < 99.9 - 0.005 * (double)rows))
        return;
    activity_add_unlisted(session->activity, category, seconds * (100 / percent - 1));
    add_line(session->info, "notes",
             "the file lists %.2f%% of the time; the total is worked out from its percentages",
             percent);
}

int read_stats(struct session *session, const char *path)
{
    struct subject subject = subject_of_file(path);
    if (!subject.module)
        return pmx->fail(PMX_BAD_INPUT,
                         "Import the kernel_stats file beside it, or the whole folder.",
                         "%s lists no kernels, transfers or calls", path);
    AUTO_CSV struct csv_file csv = {0};
    if (session->counted[subject.category] || session_open_table(session, &csv, path))
        return csv.text.status;
    size_t columns = csv.count, rows = 0;
    int name_column = csv_find(&csv, "Name"), places[FIELD_COUNT];
    for (size_t i = 0; i < FIELD_COUNT; i++)
        places[i] = csv_find(&csv, field_names[i]);

    double seconds = 0, percent = 0;
    for (; csv_next(&csv); rows++) {
        if (session_skips_row(session, csv_cell(&csv, name_column)))
            continue;
        size_t shift = name_column == 0 && csv.count > columns && !strchr(csv.line, '"')
                           ? csv.count - columns
                           : 0;
        double values[FIELD_COUNT];
        csv_check_width(&csv, columns + shift);
        for (size_t i = 0; i < FIELD_COUNT; i++)
            csv_number(&csv, places[i] < 0 ? -1 : places[i] + (long)shift, &values[i]);
        if (csv.text.status || check_whole(&csv, values, CALLS) || check_whole(&csv, values, TOTAL))
            break;
        AUTO_FREE char *name = shift ? unquoted_name(&csv, csv.width - shift - 1)
                                     : xstrdup(csv_cell(&csv, name_column));
        subject.name = tidy_name(trim(name));
        struct tally tally = tally_of(values[CALLS], values[TOTAL] / 1e9);
        if (values[CALLS] != 1) {
            tally.min = values[MIN] / 1e9;
            tally.max = values[MAX] / 1e9;
        }
        activity_add_tally(session->activity, &subject, tally);
        seconds += tally.seconds;
        percent += values[PERCENTAGE];
    }
    keep_unlisted(session, subject.category, seconds, percent, rows);
    warn_if_unended(&csv.text, session->result);
    return csv.text.status;
}
