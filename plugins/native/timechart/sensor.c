#include "plugins/native/timechart/sensor.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#define MOST_WATTS 5000 /* a wrap that would take more was a reset, as after a suspend */
#define HWMON_REMEDY "Load the hwmon driver of the board or device; a virtual machine has none."
#define ENERGY_REMEDY "Load the intel_rapl_msr module, also on AMD; a virtual machine has none."

const struct category_info categories[CATEGORIES] = {
    [UTILIZATION] = {"utilization", "percent", "Share of the time that a CPU was busy", STAT_PATH,
                     "Mount /proc."},
    [POWER] = {"power", "W", "Power", "powercap or hwmon", ENERGY_REMEDY},
    [FREQUENCY] = {"frequency", "MHz", "Clock frequency", "cpufreq or hwmon",
                   "Load a cpufreq driver; a virtual machine has none."},
    [TEMPERATURE] = {"temperature", "C", "Temperature", "hwmon",
                     "Load the k10temp or coretemp module; a virtual machine has none."},
    [ENERGY] = {"energy", "J", "Energy since the start", "powercap or hwmon", ENERGY_REMEDY},
    [VOLTAGE] = {"voltage", "V", "Voltage", "hwmon", HWMON_REMEDY},
    [CURRENT] = {"current", "A", "Current", "hwmon", HWMON_REMEDY},
    [DVFS] = {"dvfs", "", "P-state", "sysfs", "Use frequency, or the uprof-real backend."},
};

void sensors_free(struct sensors *sensors)
{
    for (size_t i = 0; i < sensors->count; i++) {
        free(sensors->items[i].name);
        free(sensors->items[i].path);
    }
    free(sensors->items);
}

bool next_cpu_line(const char **text, int *cpu, struct tally *ticks)
{
    /* Guest time follows these, and is a part of user time already. */
    enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, FIELDS };
    if (!*text || !starts_with(*text, "cpu"))
        return false;
    char *at = (char *)*text + strlen("cpu");
    *cpu = isdigit((unsigned char)*at) ? (int)strtol(at, &at, 10) : -1;
    *ticks = (struct tally){0};
    for (int field = 0; field < FIELDS; field++) {
        double count = (double)strtoull(at, &at, 10);
        ticks->span += count;
        if (field != IDLE && field != IOWAIT && field != STEAL)
            ticks->amount += count;
    }
    *text = strchrnul(at, '\n');
    *text += **text == '\n';
    return true;
}

/* Sensors and lines are both in the order of their CPUs, so one pass finds all. */
static void read_ticks(struct sensor *sensor, const char **stat)
{
    int cpu;
    struct tally ticks;
    sensor->error = ENODEV;
    for (const char *rest = *stat; next_cpu_line(&rest, &cpu, &ticks) && cpu <= sensor->cpu;) {
        *stat = rest;
        if (cpu == sensor->cpu) {
            sensor->now = ticks;
            sensor->error = 0;
        }
    }
}

static void count_energy(struct sensor *sensor, double reading, double time)
{
    double used = reading - sensor->reading;
    if (used < 0 && (used + sensor->range) * 1e-6 <= MOST_WATTS * (time - sensor->read_at + 1))
        used += sensor->range;
    if (used >= 0) {
        sensor->now.amount += used * 1e-6;
        sensor->now.span += time - sensor->read_at;
    } else if (used < 0) {
        sensor->misses++; /* it was reset; before the first reading `used` is NaN */
    }
}

static void read_sensor_file(struct sensor *sensor)
{
    double reading;
    AUTO_FREE char *text = read_small_file("%s", sensor->path);
    if (!text || !parse_number(text, &reading)) {
        sensor->error = text ? ENODATA : errno;
        return;
    }
    double time = monotonic_seconds();
    if (sensor->source == MICROJOULES)
        count_energy(sensor, reading, time);
    sensor->reading = reading;
    sensor->read_at = time;
    sensor->error = 0;
}

void sensors_read(struct sensors *sensors)
{
    AUTO_FREE char *stat = NULL;
    const char *lines = NULL;
    for (size_t i = 0; i < sensors->count; i++) {
        struct sensor *sensor = &sensors->items[i];
        if (!sensor->chosen)
            continue;
        if (sensor->source != CPU_TICKS) {
            read_sensor_file(sensor);
        } else {
            if (!stat)
                lines = stat = read_small_file(STAT_PATH);
            read_ticks(sensor, &lines);
        }
        sensor->misses += sensor->error != 0;
    }
}

double sensor_take(struct sensor *sensor, bool extend)
{
    if (!extend)
        sensor->before_row = sensor->at_row;
    sensor->at_row = sensor->now;
    if (sensor->error)
        return NAN;
    if (sensor->source == GAUGE)
        return sensor->reading * sensor->scale;
    if (sensor->category == ENERGY)
        return sensor->now.amount - sensor->at_start.amount;
    double span = sensor->now.span - sensor->before_row.span;
    if (span <= 0)
        return NAN;
    double rate = (sensor->now.amount - sensor->before_row.amount) / span;
    /* The kernel's count of waiting time can go backwards. */
    return sensor->source == CPU_TICKS ? 100 * fmin(fmax(rate, 0), 1) : rate;
}
