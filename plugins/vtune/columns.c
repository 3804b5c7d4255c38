#include "plugins/vtune/columns.h"

#include <profmux/sdk/intern.h>

#include <string.h>

#define EVENT_COUNT "Hardware Event Count:"
#define ANY(text, ...) has_any(text, (const char *const[]){__VA_ARGS__, NULL})

static const struct {
    const char *name;
    enum place place;
} place_names[] = {
    {"Function", FUNCTION},
    {"Source Function", FUNCTION},
    {"Function Stack", FUNCTION_STACK},
    {"Source Function Stack", FUNCTION_STACK},
    {"Module", MODULE},
    {"Module Path", MODULE_PATH},
    {"Source File", SOURCE_FILE},
    {"Source Line", SOURCE_LINE},
    {"Process", PROCESS},
    {"PID", PID},
    {"Process ID", PID},
    {"Thread", THREAD},
    {"TID", TID},
    {"Thread ID", TID},
};

static bool has_any(const char *text, const char *const *parts)
{
    for (; *parts; parts++)
        if (strcasestr(text, *parts))
            return true;
    return false;
}

/* The GUI names its first column after all its levels: "Thread / Function / Call Stack". */
static int place_of(const char *name)
{
    const char *level = strstr(name, " / ");
    size_t length = level ? (size_t)(level - name) : strlen(name);
    for (size_t i = 0; i < COUNT_OF(place_names); i++)
        if (strlen(place_names[i].name) == length &&
            !strncasecmp(name, place_names[i].name, length))
            return (int)place_names[i].place;
    return starts_with(name, "Function Stack") ? FUNCTION_STACK : -1;
}

bool may_be_header(const char *line)
{
    return ANY(line, "CPU Time", "Effective Time", EVENT_COUNT, "Function (Full)", "Clockticks");
}

static bool is_main_measure(const char *name)
{
    AUTO_FREE char *stem = xstrndup(name, strcspn(name, ":"));
    return !strcasecmp(stem, "CPU Time") || !strcasecmp(stem, "Clockticks") ||
           !strncasecmp(name, EVENT_COUNT, strlen(EVENT_COUNT));
}

/* VTune puts what it groups by first, so this many columns hold no values. */
static size_t count_grouping_columns(const struct csv_file *csv)
{
    for (size_t i = 0; i < csv->count; i++) {
        if (is_main_measure(csv_cell(csv, i)))
            return i;
        if (!*csv_cell(csv, i) || ANY(csv_cell(csv, i), "Time", "Count", "Retired", "Size", "Loads",
                                      "Stores", "Rate", "Bound", "%"))
            return 0;
    }
    return 0;
}

bool is_header(const struct csv_file *csv)
{
    bool placed = count_grouping_columns(csv), measured = false;
    for (size_t i = 0; i < csv->count; i++) {
        bool place = place_of(csv_cell(csv, i)) >= 0;
        placed |= place;
        measured |= !place && may_be_header(csv_cell(csv, i));
    }
    /* profmux's own CSV export keeps the names of VTune's metrics. */
    return placed && measured && csv_find(csv, "inclusive_percent") < 0;
}

/* Takes ":Self" (the GUI's ": Self") out of a name, and says whether it was there. */
static bool cut_level(char *name, const char *level)
{
    char *colon = strrchr(name, ':');
    if (!colon)
        return false;
    const char *word = colon + 1 + strspn(colon + 1, " ");
    if (strncasecmp(word, level, strlen(level)))
        return false;
    const char *rest = word + strlen(level);
    if (*rest && *rest != '(')
        return false;
    memmove(colon, rest, strlen(rest) + 1);
    return true;
}

/* Takes " (K)" or the like off a name, and gives its factor. */
static double cut_scale(char *name)
{
    static const struct {
        const char *suffix;
        double factor;
    } scales[] = {{" (K)", 1e3}, {" (M)", 1e6}, {" (G)", 1e9}};
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        if (ends_with(name, scales[i].suffix)) {
            name[strlen(name) - strlen(scales[i].suffix)] = '\0';
            return scales[i].factor;
        }
    }
    return 1;
}

static bool is_part_of_cpu_time(const char *name)
{
    if (starts_with(name, "CPU Time:"))
        name += strlen("CPU Time:");
    name += strspn(name, " ");
    return same(name, "Effective Time") || same(name, "Effective Time by Utilization") ||
           same(name, "Spin Time") || same(name, "Overhead Time");
}

/* Only times and counts add up. What is not known to be either is averaged. */
static struct measure classify(const char *name)
{
    if (!strcasecmp(name, "CPU Time"))
        return (struct measure){.name = xstrdup("cpu_time"), .unit = "seconds", .certain = true};
    if (!strncasecmp(name, EVENT_COUNT, strlen(EVENT_COUNT)) && name[strlen(EVENT_COUNT)]) {
        name += strlen(EVENT_COUNT);
        name += *name == ' ' && name[1];
        return (struct measure){.name = xstrdup(name), .unit = "count", .certain = true};
    }
    struct measure measure = {.name = xstrdup(name), .aggregate = PMX_MEAN};
    if (strchr(name, '%')) {
        measure.unit = "percent";
    } else if (ANY(name, "Average", " Rate", " Ratio", "Frequency", " per ", "Latency")) {
        measure.unit = NULL;
    } else if (ANY(name, "Time")) {
        measure.aggregate = PMX_SUM;
        measure.unit = "seconds";
        measure.part_of_cpu_time = measure.certain = is_part_of_cpu_time(name);
    } else if (ANY(name, "Size", "Memory Consumption", "Allocation Delta")) {
        measure.aggregate = PMX_SUM;
        measure.unit = "bytes";
    } else if (ANY(name, "Count", "Loads", "Stores", "Instructions Retired", "Clockticks",
                   "Allocations")) {
        measure.aggregate = PMX_SUM;
        measure.unit = "count";
    }
    return measure;
}

static int find_measure(const struct columns *columns, const char *name, const char *other_name)
{
    for (size_t i = 0; i < columns->measure_count; i++)
        if (same(columns->measures[i].name, name) || same(columns->measures[i].name, other_name))
            return (int)i;
    return -1;
}

static void put_default_first(struct columns *columns)
{
    int first = find_measure(columns, "cpu_time", NULL);
    for (size_t i = 0; first >= 0 && i < columns->measure_count; i++)
        columns->measures[i].part_of_cpu_time = false;
    if (first < 0)
        first = find_measure(columns, "CPU_CLK_UNHALTED.THREAD", "Clockticks");
    if (first > 0) {
        struct measure moved = columns->measures[first];
        memmove(columns->measures + 1, columns->measures, (size_t)first * sizeof moved);
        columns->measures[0] = moved;
    }
}

void read_columns(const struct csv_file *csv, struct columns *columns)
{
    struct strings seen = {0};
    *columns = (struct columns){
        .count = csv->count,
        .measures = xcalloc(csv->count, sizeof *columns->measures),
        .total_share = -1,
        .bottom_up =
            strstr(csv_cell(csv, 0), " / ") && place_of(csv_cell(csv, 0)) != FUNCTION_STACK,
    };
    memset(columns->places, -1, sizeof columns->places);
    size_t grouping_columns = count_grouping_columns(csv);
    for (int i = 0; (size_t)i < csv->count; i++) {
        AUTO_FREE char *name = xstrdup(csv_cell(csv, i));
        double scale = cut_scale(name);
        int place = place_of(name);
        if (place < 0 && (size_t)i < grouping_columns)
            place = GROUP;
        if (place >= 0) {
            if (columns->places[place] < 0)
                columns->places[place] = i;
        } else if (cut_level(name, "Total")) {
            /* Inclusive values follow from the stacks. */
            if (!strcasecmp(name, "CPU Time") || !strcasecmp(name, "CPU Time(%)"))
                columns->total_share = i;
        } else if (!ANY(name, "(Full)", " Address", "% of CPU Time") && !same(name, "Address")) {
            cut_level(name, "Self");
            struct measure measure = classify(name);
            measure.column = i;
            measure.scale = scale;
            measure.left_out = !*measure.name || strings_find(&seen, measure.name);
            strings_intern(&seen, measure.name);
            columns->measures[columns->measure_count++] = measure;
        }
    }
    strings_free(&seen);
    put_default_first(columns);
    columns->instructions = find_measure(columns, "Instructions Retired", "INST_RETIRED.ANY");
}

void columns_free(struct columns *columns)
{
    for (size_t i = 0; i < columns->measure_count; i++)
        free(columns->measures[i].name);
    free(columns->measures);
    *columns = (struct columns){0};
}
