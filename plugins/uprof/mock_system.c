/* The sensors, roofline and description of an imagined machine with one socket. */
#include "plugins/uprof/mock.h"

#include <math.h>
#include <string.h>

#define MAX_RECORDS 100000
#define RECORDS_OF_A_PROGRAM 20

static const struct category {
    const char *name, *unit;
    double socket, core; /* typical values; 0 where that device has no such counter */
} categories[] = {
    {"power", "W", 60, 8},    {"frequency", "MHz", 0, 3000}, {"temperature", "C", 55, 0},
    {"voltage", "V", 1.1, 0}, {"current", "A", 50, 0},       {"dvfs", "P-State", 0, 1},
    {"energy", "J", 6, 0.8},
};

/* For each category, the cores and then the socket. */
typedef bool selection[COUNT_OF(categories)][MOCK_CORES + 1];

void list_mock_categories(struct buf *text)
{
    buf_puts(text, "Supported Counter Categories:-\n\n");
    for (const struct category *kind = categories; kind < categories + COUNT_OF(categories);
         kind++) {
        AUTO_BUF struct buf devices = {0};
        if (kind->socket)
            buf_join(&devices, ", ", "Socket");
        if (kind->core)
            buf_join(&devices, ", ", "Core");
        buf_printf(text, "%-14s [ %s ]\n", kind->name, buf_text(&devices));
    }
}

/* An event is categories and devices, such as "core=0-1,3,power". */
static bool select_counters(const char *event, selection chosen)
{
    AUTO_WORDS struct words parts = {0};
    AUTO_BUF struct buf cores = {0};
    words_split(&parts, event, ",");
    bool wanted[COUNT_OF(categories)] = {0}, devices[MOCK_CORES + 1] = {0}, any_category = false;
    for (size_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i], *equals = strchr(part, '=');
        bool known = false;
        for (size_t kind = 0; kind < COUNT_OF(categories); kind++)
            if (same(part, categories[kind].name))
                wanted[kind] = any_category = known = true;
        if (starts_with(part, "socket"))
            devices[MOCK_CORES] = true;
        else if (starts_with(part, "core") || starts_with(part, "thread"))
            buf_join(&cores, ",", equals ? equals + 1 : "0-3");
        else if (!known)
            buf_join(&cores, ",", part);
    }
    if (cores.length && !parse_cpu_list(cores.data, devices, MOCK_CORES))
        return false;
    bool every_device = !cores.length && !devices[MOCK_CORES], found = false;
    for (size_t kind = 0; kind < COUNT_OF(categories); kind++) {
        for (int device = 0; device <= MOCK_CORES; device++) {
            double typical = device < MOCK_CORES ? categories[kind].core : categories[kind].socket;
            if (typical && (wanted[kind] || !any_category) && (devices[device] || every_device))
                chosen[kind][device] = found = true;
        }
    }
    return found;
}

static void add_record(struct buf *csv, selection chosen, long record, double interval_ms)
{
    long ms = (long)fmod((double)record * interval_ms, 86400000);
    buf_printf(csv, "%ld,%ld:%ld:%ld:%03ld", record, ms / 3600000, ms / 60000 % 60, ms / 1000 % 60,
               ms % 1000);
    for (size_t kind = 0; kind < COUNT_OF(categories); kind++) {
        for (int device = 0; device <= MOCK_CORES; device++) {
            double value = device < MOCK_CORES ? categories[kind].core : categories[kind].socket;
            long step = (record + device) % 5 - 2;
            if (chosen[kind][device])
                buf_printf(csv, ",%8.2f",
                           same(categories[kind].name, "dvfs") ? (double)labs(step)
                                                               : value * (1 + 0.02 * (double)step));
        }
    }
    buf_putc(csv, '\n');
}

bool write_mock_timechart(struct buf *csv, const struct call *call)
{
    selection chosen = {0};
    size_t position = 0;
    for (const char *event; (event = next_value(&call->args, "-e", &position));)
        if (!select_counters(event, chosen))
            return false;
    double interval_ms = pmx_number(call->params, "interval_ms", 100);
    buf_printf(csv,
               "AMDPROFILER POWER PROFILE REPORT\n\n" CLI " Version " MOCK_VERSION ",\n\n"
               "PROFILE DETAILS\n" MOCK_MARK "Sampling Interval:,%.0f milli-seconds\n\n"
               "PROFILED COUNTERS\nCOUNTER ID,NAME,CATEGORY,UNIT\n",
               interval_ms);
    AUTO_BUF struct buf header = {0};
    for (size_t kind = 0, id = 0; kind < COUNT_OF(categories); kind++) {
        for (int device = 0; device <= MOCK_CORES; device++) {
            if (!chosen[kind][device])
                continue;
            AUTO_FREE char *name = device < MOCK_CORES
                                       ? xasprintf("core%d-%s", device, categories[kind].name)
                                       : xasprintf("socket0-package-%s", categories[kind].name);
            buf_printf(csv, "%zu.,%s,%s,%s\n", id++, name, categories[kind].name,
                       categories[kind].unit);
            buf_printf(&header, ",%s", name);
        }
    }
    buf_printf(csv, "\nPROFILE RECORDS\nRecordId,Timestamp%s\n", buf_text(&header));
    double duration = pmx_number(call->params, "duration_sec", 0);
    double records = duration ? round(duration * 1000 / interval_ms) : RECORDS_OF_A_PROGRAM;
    for (long record = 1; record <= (long)fmax(1, fmin(records, MAX_RECORDS)); record++)
        add_record(csv, chosen, record, interval_ms);
    return true;
}

void write_mock_metrics(struct buf *csv, const struct call *call)
{
    AUTO_WORDS struct words groups = {0};
    words_split(&groups, option_value(&call->args, "-m", ""), ",");
    buf_puts(csv, PCM " Report\n\n" MOCK_MARK "Sample interval (ms):,1000\n\nCORE METRICS\n"
                      "System (Aggregated)\n");
    for (size_t i = 0; i < groups.count; i++)
        buf_printf(csv, "%s,", groups.items[i]);
    long seconds = strtol(option_value(&call->args, "-d", "1"), NULL, 10);
    for (long second = 0; second < seconds; second++) {
        buf_putc(csv, '\n');
        for (size_t i = 0; i < groups.count; i++)
            buf_printf(csv, "%.2f,", 1.5 + (double)i + 0.25 * (double)(second % 4));
    }
    buf_putc(csv, '\n');
}

void write_mock_roofline(struct buf *csv, const char *target, const char *profile)
{
    double gflops = same(profile, "regressed") ? 8 : 12;
    if (same(profile, "improved"))
        gflops = 18;
    buf_printf(csv,
               "\n" PCM " Report\n\n[System Info]\n" MOCK_MARK "Family,25\nModel,1\nSockets,1\n"
               "Cores,%d\nCpuFreqMHz,3000.000000\nMemoryChannels,2\nMemorySpeed,3200\n\n"
               "[Profile Data]\nApplication,%s\nType,DRAM\nName,%s\nThroughput,%.4f\n"
               "Bandwidth,24.0000\n",
               MOCK_CORES, target, target, gflops);
}

void describe_mock_system(struct buf *text)
{
    buf_printf(text,
               "[CPU Info]\n\tAMD Cpu : Yes\n\tFamily : 0x19\n\tModel : 0x01\n\tSocket Count : 1\n"
               "\tThreads per Core : 1\n\tTotal number of Threads : %d\n\n"
               "[PERF features supported by OS]\n\tTBP Supported : Yes\n\tEBP Supported : Yes\n"
               "\tIBS Supported : Yes\n\tPerf Event Paranoid : 0\n\n"
               "[Hypervisor Info]\n\tHypervisor Enabled : No\n",
               MOCK_CORES);
}

void describe_mock_topology(struct buf *text)
{
    buf_puts(text, "Package NUMA CCX Core Thread\n");
    for (int core = 0; core < MOCK_CORES; core++)
        buf_printf(text, "0 0 0 %d %d\n", core, core);
}
