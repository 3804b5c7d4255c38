/* The roofline file of AMDuProfPcm: `key,value` rows that describe the machine and the program.
 * It has no roofs, so they are worked out from the machine. */
#include "plugins/uprof/reader.h"

#include <math.h>

static void add_point(struct reader *reader, double gflops, double bandwidth)
{
    pmx_table *table = pmx->add_table(reader->result, "roofline_points");
    uint32_t row = table_rows(table);
    const char *name =
        *field(reader, "Name") ? field(reader, "Name") : field(reader, "Application");
    if (reader->origin->measured) /* AMDuProfPcm saw only the stub */
        name = pmx_text(reader->facts, "target", name);
    pmx->set_cell(table, row, pmx->add_column(table, "name", PMX_STRING, NULL), 0, name);
    pmx->set_cell(table, row, pmx->add_column(table, "intensity", PMX_NUMBER, "FLOP/byte"),
                  bandwidth > 0 ? gflops / bandwidth : NAN, NULL);
    pmx->set_cell(table, row, pmx->add_column(table, "performance", PMX_NUMBER, "GFLOP/s"), gflops,
                  NULL);
    pmx->set_cell(table, row, pmx->add_column(table, "bandwidth", PMX_NUMBER, "GB/s"), bandwidth,
                  NULL);
    pmx->set_cell(table, row, pmx->add_column(table, "level", PMX_STRING, NULL), 0,
                  field(reader, "Type"));
    if (!(bandwidth > 0))
        add_line(reader->facts, "warnings",
                 "No memory traffic was counted, so there is no intensity. On Zen 4 and later, "
                 "the setting pcm_args may need --msr.");
}

static void add_ceiling(struct reader *reader, const char *name, bool compute, double value)
{
    pmx_table *table = pmx->add_table(reader->result, "roofline_ceilings");
    uint32_t row = table_rows(table);
    pmx->set_cell(table, row, pmx->add_column(table, "name", PMX_STRING, NULL), 0, name);
    pmx->set_cell(table, row, pmx->add_column(table, "kind", PMX_STRING, NULL), 0,
                  compute ? "compute" : "bandwidth");
    pmx->set_cell(table, row, pmx->add_column(table, "value", PMX_NUMBER, NULL), value, NULL);
    pmx->set_cell(table, row, pmx->add_column(table, "unit", PMX_STRING, NULL), 0,
                  compute ? "GFLOP/s" : "GB/s");
}

/* Double-precision operations of one core in a cycle: two fused multiply-add units, as wide as the
 * data path. 0 if unknown. */
static int flops_per_cycle(double family, double model)
{
    if (family == 0x17)
        return model < 0x30 ? 8 : 16;
    if (family == 0x19)
        return 16;
    bool mobile = (model >= 0x20 && model < 0x40) || (model >= 0x60 && model < 0x70);
    if (family != 0x1a)
        return 0;
    return mobile ? 16 : 32;
}

static void add_ceilings(struct reader *reader)
{
    int flops = flops_per_cycle(field_number(reader, "Family"), field_number(reader, "Model"));
    double cores = field_number(reader, "Cores"), mhz = field_number(reader, "CpuFreqMHz");
    double peak = cores * mhz * flops / 1000;
    if (peak > 0) {
        add_ceiling(reader, "SP FP peak", true, 2 * peak);
        add_ceiling(reader, "DP FP peak", true, peak);
        add_line(reader->facts, "notes",
                 "The compute roofs are theoretical, not measured: %g cores at %g MHz, each with "
                 "%d double-precision operations a cycle.",
                 cores, mhz, flops);
    } else {
        add_line(reader->facts, "notes",
                 "There is no compute roof: profmux does not know this CPU's peak.");
    }
    double channels = field_number(reader, "MemoryChannels");
    double speed = field_number(reader, "MemorySpeed");
    if (!(speed > 0))
        speed = pmx_number(pmx->settings(source.name), "memory_speed", 0);
    if (channels * speed > 0) {
        add_ceiling(reader, "DRAM peak", false, channels * speed * 8 / 1000);
        add_line(reader->facts, "notes",
                 "The memory roof is theoretical, not measured: %g channels of 8 bytes at %g MT/s.",
                 channels, speed);
    } else {
        add_line(reader->facts, "notes",
                 "There is no memory roof, as the file lacks the memory's speed or channels. Set "
                 "memory_speed (MT/s) under [backend.%s].",
                 source.name);
    }
}

void read_roofline(struct reader *reader)
{
    struct csv_file *csv = &reader->csv;
    double gflops = NAN, bandwidth = NAN;
    int points = 0;
    while (csv_next(csv)) {
        AUTO_FREE char *key = row_key(csv);
        keep_row_as_field(reader);
        if (same(key, "Throughput"))
            csv_number(csv, 1, &gflops);
        if (same(key, "Bandwidth"))
            csv_number(csv, 1, &bandwidth);
        if (!isnan(gflops) && !isnan(bandwidth) && count_field(reader)) {
            add_point(reader, gflops, bandwidth);
            gflops = bandwidth = NAN;
            points++;
        }
    }
    if (!points || !isnan(gflops) || !isnan(bandwidth))
        text_fail_cut_short(&csv->text, "it lacks a Throughput or a Bandwidth");
    if (csv->text.status)
        return;
    add_ceilings(reader);
    warn_if_unended(&csv->text, reader->result);
    pmx_put_text(reader->facts, "analysis", "roofline");
}
