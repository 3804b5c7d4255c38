#include "plugins/native/timechart/timechart.h"

#include "plugins/native/timechart/selection.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <math.h>

/* An energy counter wraps after a minute or more. Read this often, it cannot do so twice. */
#define LONGEST_GAP_SEC 10.0
#define MAX_CELLS 20000000

struct chart {
    struct sensors *sensors;
    pmx_table *table;
    uint32_t rows, max_rows;
    double start, interval, duration; /* a duration of infinity is up to the program */
    double row_time;                  /* of the last row, from the start */
};

static void discover(struct sensors *sensors)
{
    sensors_discover(sensors, pmx_text(pmx->settings("native"), "sysfs_root", "/sys"));
}

static void add_columns(struct chart *chart, pmx_result *result)
{
    chart->table = pmx->add_table(result, "timechart");
    uint32_t last = pmx->add_column(chart->table, "time", PMX_NUMBER, "seconds");
    for (size_t i = 0; i < chart->sensors->count; i++) {
        const struct sensor *sensor = &chart->sensors->items[i];
        if (sensor->chosen)
            last = pmx->add_column(chart->table, sensor->name, PMX_NUMBER,
                                   categories[sensor->category].unit);
    }
    chart->max_rows = MAX_CELLS / (last + 1);
}

/* Rates count from here. */
static void begin(struct chart *chart)
{
    sensors_read(chart->sensors);
    chart->start = monotonic_seconds();
    for (size_t i = 0; i < chart->sensors->count; i++) {
        struct sensor *sensor = &chart->sensors->items[i];
        sensor->at_start = sensor->at_row = sensor->now;
    }
}

static void put_cell(struct chart *chart, uint32_t column, double value)
{
    pmx->set_cell(chart->table, chart->rows - 1, column, round(value * 1e6) / 1e6, NULL);
}

/* A rate over a sliver of an interval would be noise, so a sliver joins the row before it. */
static void add_row(struct chart *chart, double time, bool last)
{
    bool extend = last && chart->rows && time - chart->row_time < chart->interval / 2;
    uint32_t column = 0;
    chart->rows += !extend;
    chart->row_time = time;
    put_cell(chart, column++, time);
    for (size_t i = 0; i < chart->sensors->count; i++)
        if (chart->sensors->items[i].chosen)
            put_cell(chart, column++, sensor_take(&chart->sensors->items[i], extend));
}

/* Rows keep to multiples of the interval. After a stall the missed ones are left out. */
static void sample(struct chart *chart, pmx_process *program)
{
    double due = chart->interval, read_at = 0;
    for (bool ended = false; !ended && chart->rows < chart->max_rows;) {
        double end = program ? INFINITY : chart->duration;
        double wake = fmin(fmin(due, end), read_at + LONGEST_GAP_SEC);
        ended = pmx->process_wait(program, -1, fmax(chart->start + wake - monotonic_seconds(), 0));
        double time = monotonic_seconds() - chart->start;
        if (!ended && time < wake)
            continue;
        ended = ended || time >= end;
        sensors_read(chart->sensors);
        read_at = time;
        if (ended || time >= due) {
            add_row(chart, time, ended);
            due = (floor(time / chart->interval + 0.5) + 1) * chart->interval;
        }
        pmx->progress(isinf(chart->duration) ? -1 : fmin(time / chart->duration, 1),
                      "Reading sensors");
    }
}

static void warn_of_gaps(const struct chart *chart, pmx_value *info)
{
    for (size_t i = 0; i < chart->sensors->count; i++) {
        const struct sensor *sensor = &chart->sensors->items[i];
        if (sensor->chosen && sensor->source == CPU_TICKS &&
            sensor->now.span == sensor->at_start.span)
            add_line(info, "warnings",
                     "The kernel counted no CPU time for utilization. Measure for longer.");
        if (sensor->chosen && sensor->misses)
            add_line(info, "warnings", "%s has gaps: %u readings of %s failed or went backwards.",
                     sensor->name, sensor->misses, sensor->path);
    }
    if (chart->rows >= chart->max_rows)
        add_line(info, "warnings",
                 "Sampling stopped after %.0f s, at the limit of %d values. Raise `interval_ms`, "
                 "or choose fewer events.",
                 chart->row_time, MAX_CELLS);
}

int native_timechart(const pmx_value *params, pmx_result *result)
{
    AUTO_SENSORS struct sensors sensors = {0};
    AUTO_WORDS struct words missing = {0};
    discover(&sensors);
    if (choose_sensors(&sensors, pmx_get(params, "events"), &missing))
        return pmx->status();
    pmx_value *info = pmx->result_info(result);
    for (size_t i = 0; i < missing.count; i++)
        add_line(info, "notes", "%s", missing.items[i]);

    pmx_process *program = NULL;
    if (pmx_count(pmx_get(params, "command"))) {
        program = pmx->program_start(result, NULL);
        if (!program)
            return pmx->status();
    } else if (pmx_text(params, "affinity", NULL)) {
        add_line(info, "warnings",
                 "`affinity` needs a program. To pick CPUs, use an event like "
                 "core=0-3,utilization.");
    }
    double interval_ms = pmx_number(params, "interval_ms", 100);
    struct chart chart = {.sensors = &sensors,
                          .interval = interval_ms / 1000,
                          .duration = pmx_number(params, "duration_sec", INFINITY)};
    add_columns(&chart, result);
    begin(&chart);
    sample(&chart, program);
    warn_of_gaps(&chart, info);
    pmx_put_number(info, "interval_ms", interval_ms);
    pmx_put_number(info, "duration_sec", round(chart.row_time * 1000) / 1000);
    return program ? pmx->process_finish(program, NULL) : PMX_OK;
}

int native_timechart_accepts(const pmx_value *params)
{
    AUTO_SENSORS struct sensors sensors = {0};
    AUTO_WORDS struct words missing = {0};
    discover(&sensors);
    return choose_sensors(&sensors, pmx_get(params, "events"), &missing);
}

void native_timechart_items(pmx_value *items)
{
    AUTO_SENSORS struct sensors sensors = {0};
    discover(&sensors);
    for (int category = 0; category < CATEGORIES; category++) {
        const struct category_info *about = &categories[category];
        AUTO_FREE char *reason = why_missing(&sensors, category);
        pmx_value *item = pmx_map(items, NULL);
        pmx_put_text(item, "name", about->name);
        if (reason)
            put_printf(item, "description", "Not available: %s", reason);
        else
            put_printf(item, "description", "%s (%s), from every such counter.", about->meaning,
                       about->unit);
    }
    for (size_t i = 0; i < sensors.count; i++) {
        const struct sensor *sensor = &sensors.items[i];
        pmx_value *item = pmx_map(items, NULL);
        pmx_put_text(item, "name", sensor->name);
        put_printf(item, "description", "%s, from %s%s", categories[sensor->category].unit,
                   sensor->path, sensor->error ? " (not readable)" : "");
    }
}

void native_timechart_check(pmx_value *reply)
{
    AUTO_SENSORS struct sensors sensors = {0};
    AUTO_BUF struct buf present = {0}, absent = {0};
    discover(&sensors);
    for (int category = 0; category < DVFS; category++) {
        AUTO_FREE char *reason = why_missing(&sensors, category);
        buf_join(reason ? &absent : &present, ", ", categories[category].name);
    }
    if (present.length)
        add_line(reply, "notes", "timechart can read: %s.", present.data);
    if (absent.length)
        add_line(
            reply, "notes",
            "timechart has no readable sensor for: %s. `profmux info --list timechart` says why.",
            absent.data);
}
