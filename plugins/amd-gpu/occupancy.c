#include "plugins/amd-gpu/occupancy.h"

#include "plugins/common/gpu/table_writer.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <sys/param.h>

#define MAX_PLOTTED 200
#define CURVE_STEPS 64
#define SGPRS_OF_A_WAVE 102
#define RESERVED_SGPRS 2

static const char *const resource_names[RESOURCE_COUNT] = {"vector registers", "scalar registers",
                                                           "local memory", "work-group size"};

struct variant {
    uint32_t kernel, device; /* with the footprint, the key */
    struct footprint footprint;
    uint32_t dispatches, label;
    double percent;
};

struct occupancies {
    struct strings texts;
    struct records variants;
};

/* ---- AMD's model ---- */

/* Chips before GCN have no scalar registers, and one register file for the compute unit. */
static bool is_gcn(const struct footprint *kernel)
{
    if (kernel->generation)
        return kernel->generation >= 6;
    return kernel->available[SCALAR_REGISTERS] && kernel->max_groups > 8;
}

static uint64_t scalar_limit(const struct footprint *kernel)
{
    bool gfx8 =
        kernel->generation ? kernel->generation >= 8 : kernel->available[SCALAR_REGISTERS] > 512;
    uint32_t step = gfx8 ? 16 : 8;
    return (gfx8 ? 800 : 512) / roundup(kernel->used[SCALAR_REGISTERS] + RESERVED_SGPRS, step);
}

/* The wavefronts that each resource allows, in whole groups and at most what their size allows. */
static void work_out_limits(struct footprint *kernel)
{
    bool gcn = is_gcn(kernel);
    uint64_t gcn_simds = kernel->simds ? kernel->simds : 4;
    uint64_t simds = gcn ? gcn_simds : 1;
    uint64_t group = howmany(kernel->used[GROUP_SIZE], kernel->wave_size);
    uint64_t groups = gcn && group == 1 ? kernel->max_waves : kernel->max_groups;
    uint64_t most = MIN(groups * group, kernel->max_waves);
    uint32_t vgprs = MAX(kernel->used[VECTOR_REGISTERS], 1), local = kernel->used[LOCAL_MEMORY];
    uint32_t allocated_vgprs = gcn ? roundup(vgprs, 4) : vgprs;
    uint64_t by_vgprs = simds * (kernel->available[VECTOR_REGISTERS] / allocated_vgprs);
    uint64_t by_sgprs = gcn ? simds * scalar_limit(kernel) : most;
    uint64_t by_local = local ? group * (kernel->available[LOCAL_MEMORY] / local) : most;
    uint64_t limits[RESOURCE_COUNT] = {by_vgprs, by_sgprs, by_local, most};
    for (size_t i = 0; i < RESOURCE_COUNT; i++)
        kernel->waves[i] = (uint32_t)(MIN(limits[i], most) / group * group);
}

static uint32_t fewest_waves(const struct footprint *kernel)
{
    uint32_t fewest = UINT32_MAX;
    for (size_t i = 0; i < RESOURCE_COUNT; i++)
        if (i != SCALAR_REGISTERS || is_gcn(kernel))
            fewest = MIN(fewest, kernel->waves[i]);
    return fewest;
}

static double modelled_percent(struct footprint kernel)
{
    work_out_limits(&kernel);
    return 100.0 * fewest_waves(&kernel) / kernel.max_waves;
}

/* The other limits are capped at that of the group's size, so one that equals it is not to blame.
 */
static void name_limits(const struct footprint *kernel, struct buf *names)
{
    uint32_t fewest = fewest_waves(kernel);
    if (fewest >= kernel->max_waves)
        buf_puts(names, "nothing");
    else if (fewest == kernel->waves[GROUP_SIZE])
        buf_puts(names, resource_names[GROUP_SIZE]);
    else
        for (size_t i = 0; i < GROUP_SIZE; i++)
            if (kernel->waves[i] == fewest && (i != SCALAR_REGISTERS || is_gcn(kernel)))
                buf_join(names, " and ", resource_names[i]);
}

/* ---- Kernels ---- */

struct occupancies *occupancies_new(void)
{
    struct occupancies *all = xcalloc(1, sizeof *all);
    all->variants = RECORDS(struct variant, offsetof(struct variant, dispatches));
    return all;
}

void occupancies_free(struct occupancies *all)
{
    strings_free(&all->texts);
    records_free(&all->variants);
    free(all);
}

double occupancies_add(struct occupancies *all, const char *kernel, const char *device,
                       const struct footprint *footprint, double percent)
{
    struct variant key = {.kernel = strings_intern(&all->texts, kernel),
                          .device = strings_intern(&all->texts, device),
                          .footprint = *footprint};
    if (!footprint->waves[GROUP_SIZE])
        work_out_limits(&key.footprint);
    struct variant *variant = records_at(&all->variants, records_intern(&all->variants, &key));
    variant->dispatches++;
    variant->percent =
        isnan(percent) ? 100.0 * fewest_waves(&key.footprint) / footprint->max_waves : percent;
    return variant->percent;
}

/* The tables name a row by its kernel, so a kernel's further variants are numbered. */
static void label_variants(struct occupancies *all)
{
    AUTO_FREE uint32_t *seen = xcalloc((size_t)all->texts.count + 1, sizeof *seen);
    for (uint32_t id = 1; id <= all->variants.count; id++) {
        struct variant *variant = records_at(&all->variants, id);
        variant->label = variant->kernel;
        if (!seen[variant->kernel]++)
            continue;
        AUTO_FREE char *label =
            xasprintf("%s (%u)", strings_at(&all->texts, variant->kernel), seen[variant->kernel]);
        variant->label = strings_intern(&all->texts, label);
    }
}

static void write_point(struct table_writer *writer, const char *label, struct footprint kernel,
                        enum resource resource, uint32_t amount)
{
    bool current = amount == kernel.used[resource];
    kernel.used[resource] = amount;
    write_text_cell(writer, "kernel", label);
    write_text_cell(writer, "resource", resource_names[resource]);
    write_number_cell(writer, "amount", NULL, amount);
    write_number_cell(writer, "occupancy", "percent", modelled_percent(kernel));
    write_number_cell(writer, "current", NULL, current);
    end_table_row(writer);
}

/* The occupancy at other amounts of one resource, while the rest stay as they are. */
static void write_curve(struct table_writer *writer, const char *label,
                        const struct footprint *kernel, enum resource resource)
{
    uint32_t own = kernel->used[resource];
    uint32_t most = resource == SCALAR_REGISTERS ? SGPRS_OF_A_WAVE : kernel->available[resource];
    uint32_t step = MAX(howmany(most, CURVE_STEPS), resource == GROUP_SIZE ? kernel->wave_size : 1);
    bool shown = false;
    for (uint32_t amount = resource == LOCAL_MEMORY ? 0 : step; amount <= most; amount += step) {
        if (!shown && own < amount)
            write_point(writer, label, *kernel, resource, own);
        shown |= own <= amount;
        write_point(writer, label, *kernel, resource, amount);
    }
    if (!shown)
        write_point(writer, label, *kernel, resource, own);
}

static void write_variant(struct table_writer *writer, const struct occupancies *all,
                          const struct variant *variant, const char *limits)
{
    const struct footprint *kernel = &variant->footprint;
    write_text_cell(writer, "kernel", strings_at(&all->texts, variant->label));
    write_number_cell(writer, "occupancy", "percent", variant->percent);
    write_text_cell(writer, "limited_by", limits);
    write_number_cell(writer, "vgprs", "count", kernel->used[VECTOR_REGISTERS]);
    write_number_cell(writer, "sgprs", "count", kernel->used[SCALAR_REGISTERS]);
    write_number_cell(writer, "local_memory", "bytes", kernel->used[LOCAL_MEMORY]);
    write_number_cell(writer, "group_size", "count", kernel->used[GROUP_SIZE]);
    write_number_cell(writer, "calls", "count", variant->dispatches);
    write_text_cell(writer, "device", strings_at(&all->texts, variant->device));
    end_table_row(writer);
}

static int lowest_first(const void *a, const void *b)
{
    const struct variant *x = a, *y = b;
    return x->percent != y->percent ? (x->percent > y->percent) - (x->percent < y->percent)
                                    : (x->label > y->label) - (x->label < y->label);
}

void occupancies_write(struct occupancies *all, pmx_result *result)
{
    if (!all->variants.count)
        return;
    label_variants(all);
    qsort(all->variants.items, all->variants.count, sizeof(struct variant), lowest_first);
    pmx_value *info = pmx->result_info(result);
    struct table_writer table = {.result = result, .name = "occupancy"};
    struct table_writer curves = {.result = result, .name = "occupancy_curves"};
    for (uint32_t id = 1; id <= all->variants.count; id++) {
        const struct variant *variant = records_at(&all->variants, id);
        const char *label = strings_at(&all->texts, variant->label);
        AUTO_BUF struct buf limits = {0};
        name_limits(&variant->footprint, &limits);
        write_variant(&table, all, variant, buf_text(&limits));
        if (id <= 3 && variant->percent < 100)
            add_line(info, "notes", "%s: occupancy is %g%%, limited by %s", label, variant->percent,
                     buf_text(&limits));
        if (id > MAX_PLOTTED)
            add_line(info, "notes", "only the %d kernels of lowest occupancy are plotted",
                     MAX_PLOTTED);
        else if (fabs(modelled_percent(variant->footprint) - variant->percent) > 1)
            add_line(info, "notes",
                     "a kernel has no plot where AMD's published formula does not give its "
                     "recorded occupancy");
        else
            for (enum resource i = VECTOR_REGISTERS; i < RESOURCE_COUNT; i++)
                if (i != SCALAR_REGISTERS || is_gcn(&variant->footprint))
                    write_curve(&curves, label, &variant->footprint, i);
    }
}
