#include "plugins/native/roofline/model.h"

#include <profmux/sdk/values.h>

#include <math.h>

#define GIGA 1e9
#define FAR_BELOW_PERCENT 25
#define ABOVE_PERCENT 110 /* beyond the error of sampled times */

static const char *level_name(const struct roofs *roofs, size_t level)
{
    static const char *const caches[MAX_CACHES] = {"L1", "L2", "L3"};
    return level < MAX_CACHES && level + 1 < roofs->levels ? caches[level] : "DRAM";
}

static double compute_seconds(const struct roofs *roofs, const struct point *point)
{
    return point->single_flops / roofs->single_flops +
           (point->flops - point->single_flops) / roofs->double_flops;
}

static double level_seconds(const struct roofs *roofs, const struct point *point, size_t level)
{
    return point->bytes[level] / roofs->bytes[level];
}

static size_t slowest_level(const struct roofs *roofs, const struct point *point)
{
    size_t slowest = 0;
    for (size_t level = 1; level < roofs->levels; level++)
        if (level_seconds(roofs, point, level) > level_seconds(roofs, point, slowest))
            slowest = level;
    return slowest;
}

double traffic_seconds(const struct roofs *roofs, const struct point *point)
{
    return level_seconds(roofs, point, slowest_level(roofs, point));
}

struct row {
    pmx_table *table;
    uint32_t number;
};

static struct row add_row(pmx_result *result, const char *name)
{
    pmx_table *table = pmx->add_table(result, name);
    return (struct row){table, table_rows(table)};
}

static void set_text(struct row row, const char *column, const char *text)
{
    pmx->set_cell(row.table, row.number, pmx->add_column(row.table, column, PMX_STRING, NULL), 0,
                  text);
}

static void set_number(struct row row, const char *column, const char *unit, double number)
{
    pmx->set_cell(row.table, row.number, pmx->add_column(row.table, column, PMX_NUMBER, unit),
                  number, NULL);
}

static void add_ceiling(pmx_result *result, const char *name, bool compute, double per_second)
{
    struct row row = add_row(result, "roofline_ceilings");
    set_text(row, "name", name);
    set_text(row, "kind", compute ? "compute" : "bandwidth");
    set_number(row, "value", NULL, per_second / GIGA);
    set_text(row, "unit", compute ? "GFLOP/s" : "GB/s");
}

void add_ceilings(pmx_result *result, const struct roofs *roofs)
{
    add_ceiling(result, "SP FP peak", true, roofs->single_flops);
    add_ceiling(result, "DP FP peak", true, roofs->double_flops);
    for (size_t level = 0; level < roofs->levels; level++) {
        AUTO_FREE char *name = xasprintf("%s peak", level_name(roofs, level));
        add_ceiling(result, name, false, roofs->bytes[level]);
    }
}

void add_point(pmx_result *result, const struct roofs *roofs, const struct point *point)
{
    double least = fmax(compute_seconds(roofs, point), traffic_seconds(roofs, point));
    double percent = 100 * least / point->seconds;
    struct row row = add_row(result, "roofline_points");
    set_text(row, "name", point->name);
    set_number(row, "intensity", "FLOP/byte", point->flops / point->bytes[0]);
    set_number(row, "performance", "GFLOP/s", point->flops / point->seconds / GIGA);
    set_text(row, "limited_by", compute_seconds(roofs, point) < least ? "memory" : "compute");
    set_text(row, "level", level_name(roofs, slowest_level(roofs, point)));
    set_number(row, "roof", "GFLOP/s", point->flops / least / GIGA);
    set_number(row, "percent_of_roof", "percent", percent);
    set_number(row, "seconds", "seconds", point->seconds);
    set_number(row, "flops", "count", point->flops);
    set_number(row, "memory_bytes", "bytes", point->bytes[0]);
    set_text(row, "function", point->module ? point->name : NULL);
    set_text(row, "module", point->module ? base_name(point->module) : NULL);

    pmx_value *facts = pmx->result_info(result);
    if (percent > ABOVE_PERCENT)
        add_line(facts, "warnings",
                 "'%s' lies above its roof. The real caches served it better than the simulated "
                 "ones, or the program did other work under valgrind.",
                 point->name);
    if (percent < FAR_BELOW_PERCENT && point->module)
        add_line(facts, "notes",
                 "Far below its roof, code is slowed by something else first: scalar instructions, "
                 "operations that wait for each other, the latency of memory, or idle cores.");
}
