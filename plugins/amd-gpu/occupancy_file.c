/* The two files that describe occupancy: a table with a row for each dispatch, and the NAME=VALUE
 * parameters of one kernel. */
#include "plugins/amd-gpu/counters.h"
#include "plugins/amd-gpu/session.h"

#include <math.h>
#include <string.h>

enum need { OPTIONAL, NEEDED, ABOVE_ZERO };

#define AT(member) offsetof(struct footprint, member)

static const struct field {
    const char *parameter, *column;
    size_t offset;
    enum need need;
} fields[] = {
    {"UsedVGPRs", "Number of VGPR used", AT(used[VECTOR_REGISTERS]), NEEDED},
    {"UsedSGPRs", "Number of SGPR used", AT(used[SCALAR_REGISTERS]), OPTIONAL},
    {"UsedLDS", "Amount of LDS used", AT(used[LOCAL_MEMORY]), NEEDED},
    {"WorkGroupSize", "Work-group size", AT(used[GROUP_SIZE]), ABOVE_ZERO},
    {"MaxVGPRs", "Max. number of VGPR", AT(available[VECTOR_REGISTERS]), NEEDED},
    {"MaxSGPRs", "Max. number of SGPR", AT(available[SCALAR_REGISTERS]), OPTIONAL},
    {"MaxLDS", "Max. amount of LDS", AT(available[LOCAL_MEMORY]), NEEDED},
    {"MaxWorkGroupSize", "Max work-group size", AT(available[GROUP_SIZE]), NEEDED},
    {"WavefrontSize", "Size of wavefront", AT(wave_size), ABOVE_ZERO},
    {"MaxWavesPerComputeUnit", "Max. number of wavefronts per CU", AT(max_waves), ABOVE_ZERO},
    {"MaxWorkGroupPerComputeUnit", "Max. number of work-group per CU", AT(max_groups), ABOVE_ZERO},
    {"DeviceGfxIpVer", "Graphics IP Version", AT(generation), OPTIONAL},
    {"SimdsPerCU", "Number of SIMDs per CU", AT(simds), OPTIONAL},
    {"WavesLimitedByVGPR", "Nbr VGPR-limited waves", AT(waves[VECTOR_REGISTERS]), OPTIONAL},
    {"WavesLimitedBySGPR", "Nbr SGPR-limited waves", AT(waves[SCALAR_REGISTERS]), OPTIONAL},
    {"WavesLimitedByLDS", "Nbr LDS-limited waves", AT(waves[LOCAL_MEMORY]), OPTIONAL},
    {"WavesLimitedByWorkgroup", "Nbr of WG limited waves", AT(waves[GROUP_SIZE]), OPTIONAL},
};

static void set_field(struct footprint *footprint, const struct field *field, const char *name,
                      double value, struct text_file *text)
{
    if (isnan(value) && field->need)
        text_fail(text, "Add it: the occupancy depends on it.", "%s is missing", name);
    else if (value < (field->need == ABOVE_ZERO) || value > MAX_OCCUPANCY_FIGURE ||
             (!isnan(value) && value != floor(value)))
        text_fail(text, "Correct the value.", "%s cannot be %g", name, value);
    else if (!isnan(value))
        *(uint32_t *)((char *)footprint + field->offset) = (uint32_t)value;
}

static double add_dispatch(struct session *session, struct subject subject,
                           const struct footprint *footprint, double percent)
{
    struct pmx_metric metric = counter_metric("occupancy");
    percent =
        occupancies_add(session->occupancies, subject.name, subject.module, footprint, percent);
    activity_add_counter(session->activity, activity_row(session->activity, &subject), &metric,
                         percent);
    if (!session->counted[CATEGORY_KERNEL])
        activity_add_tally(session->activity, &subject, tally_of(1, NAN));
    return percent;
}

int read_occupancy(struct session *session, const char *path)
{
    AUTO_CSV struct csv_file csv = {0};
    if (session_open_table(session, &csv, path))
        return csv.text.status;
    size_t columns = csv.count;
    int places[COUNT_OF(fields)];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        places[i] = csv_find(&csv, fields[i].column);
    if (places[COUNT_OF(fields) - 1] < 0)
        places[COUNT_OF(fields) - 1] = csv_find(&csv, "Nbr of WG-limited waves");
    int kernel = csv_find(&csv, "Kernel Name"), device = csv_find(&csv, "Device Name");
    int thread = csv_find(&csv, "Thread ID"), occupancy = csv_find(&csv, "Kernel occupancy");

    while (csv_next(&csv) && !csv_check_width(&csv, columns)) {
        struct footprint footprint = {0};
        double value;
        for (size_t i = 0; i < COUNT_OF(fields) && !csv_number(&csv, places[i], &value); i++)
            set_field(&footprint, &fields[i], fields[i].column, value, &csv.text);
        if (csv_number(&csv, occupancy, &value))
            break;
        AUTO_FREE char *name = tidy_name(xstrdup(csv_cell(&csv, kernel)));
        struct subject subject = {CATEGORY_KERNEL, name, csv_cell(&csv, device),
                                  .tid = (uint32_t)strtoul(csv_cell(&csv, thread), NULL, 10)};
        add_dispatch(session, subject, &footprint, value);
    }
    warn_if_unended(&csv.text, session->result);
    return csv.text.status;
}

static bool is_parameter(const char *key)
{
    bool known = same(key, "KernelName") || same(key, "DeviceName") || same(key, "Occupancy");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        known |= same(key, fields[i].parameter);
    return known;
}

static double parameter(const pmx_value *parameters, const char *key, struct text_file *text)
{
    const char *written = pmx_text(parameters, key, "");
    double value = NAN;
    if (*written && !parse_number(written, &value))
        text_fail(text, "Correct the value.", "%s is '%.40s', which is no number", key, written);
    return value;
}

/* People edit this file to try other amounts, so its results are worked out afresh. */
int read_parameters(struct session *session, const char *path)
{
    AUTO_TEXT struct text_file text = {0};
    AUTO_VALUE pmx_value *parameters = pmx_new_map();
    text_open(&text, path);
    for (char *line, *value; (line = text_next(&text));) {
        if (!(value = strchr(line, '=')))
            continue;
        *value++ = '\0';
        if (is_parameter(line = trim(line)))
            pmx_put_text(parameters, line, trim(value));
    }
    struct footprint footprint = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        set_field(&footprint, &fields[i], fields[i].parameter,
                  parameter(parameters, fields[i].parameter, &text), &text);
    double stated = parameter(parameters, "Occupancy", &text);
    if (text.status)
        return text.status;
    memset(footprint.waves, 0, sizeof footprint.waves);
    struct subject subject = {CATEGORY_KERNEL, pmx_text(parameters, "KernelName", "kernel"),
                              .module = pmx_text(parameters, "DeviceName", "GPU")};
    double percent = add_dispatch(session, subject, &footprint, NAN);
    if (fabs(percent - stated) > 1)
        add_line(session->info, "notes", "the file says Occupancy=%g, but its amounts give %g",
                 stated, percent);
    return PMX_OK;
}
