/* One counter of a timechart, and how to read it. */
#ifndef NATIVE_TIMECHART_SENSOR_H
#define NATIVE_TIMECHART_SENSOR_H

#include <stdbool.h>
#include <stddef.h>

enum category { UTILIZATION, POWER, FREQUENCY, TEMPERATURE, ENERGY, VOLTAGE, CURRENT, DVFS };
#define CATEGORIES (DVFS + 1)

extern const struct category_info {
    const char *name, *unit, *meaning;
    const char *source, *remedy; /* for a host that has none */
} categories[CATEGORIES];

enum source {
    GAUGE,       /* a file with the present value */
    MICROJOULES, /* a file with a count that grows, and may wrap */
    CPU_TICKS    /* a line of /proc/stat */
};

/* Two running sums whose quotient is a rate: joules and seconds, or busy and all ticks. */
struct tally {
    double amount, span;
};

struct sensor {
    char *name, *path;
    enum category category;
    enum source source;
    double scale;    /* GAUGE: from the file's unit to the category's */
    double range;    /* MICROJOULES: where it wraps; 0 if that is unknown */
    int socket, cpu; /* -1 unless it belongs to one */
    int error;       /* an errno if it cannot be read */
    bool chosen;

    double reading, read_at; /* the last valid one; NaN before the first */
    struct tally now, at_start, at_row, before_row;
    unsigned misses; /* readings that failed or went backwards */
};

struct sensors {
    struct sensor *items;
    size_t count, capacity;
};

/* Finds all sensors, and reads none: a reading can be slow, or wake a device. */
void sensors_discover(struct sensors *sensors, const char *sysfs_root);
void sensors_free(struct sensors *sensors);
#define AUTO_SENSORS __attribute__((cleanup(sensors_free)))

/* Reads the chosen ones. Those that fail get an `error`, which the next success clears. */
void sensors_read(struct sensors *sensors);
/* The value of a new row, which starts where the last one ended, or with `extend` where the last
 * one started. NaN if there is none. */
double sensor_take(struct sensor *sensor, bool extend);

#define STAT_PATH "/proc/stat"
/* Reads the next "cpu" line from the text of STAT_PATH. `cpu` is -1 for the sum of all. */
bool next_cpu_line(const char **text, int *cpu, struct tally *ticks);

#endif
