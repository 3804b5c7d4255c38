/* Finding the sensors. Counters are named DEVICE-CATEGORY, as uProf names them. */
#include "plugins/native/timechart/sensor.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/intern.h>
#include <profmux/sdk/text.h>

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

struct search {
    struct sensors *sensors;
    const char *root;
    struct strings names; /* of counters and hwmon devices so far */
    struct cpu {
        int number, socket, core;
    } * cpus;
    size_t cpu_count, cpu_capacity;
};

/* The number in a text like PREFIX12, or -1. `rest` gets what follows it. */
static int number_after(const char *text, const char *prefix, const char **rest)
{
    if (!text || !starts_with(text, prefix) || !isdigit((unsigned char)text[strlen(prefix)]))
        return -1;
    char *end;
    long number = strtol(text + strlen(prefix), &end, 10);
    if (rest)
        *rest = end;
    return number < MAX_CPUS ? (int)number : -1;
}

/* `stem` and `ending` in lower case and without odd characters; numbered if that is taken. */
static char *unique_name(struct search *search, const char *stem, const char *ending)
{
    AUTO_BUF struct buf plain = {0};
    for (; *stem; stem++)
        if (isalnum((unsigned char)*stem) || strchr("_-.+", *stem))
            buf_putc(&plain, (char)tolower((unsigned char)*stem));
    char *name = xasprintf("%s%s", buf_text(&plain), ending);
    for (int twin = 1; strings_find(&search->names, name); twin++) {
        free(name);
        name = xasprintf("%s.%d%s", buf_text(&plain), twin, ending);
    }
    strings_intern(&search->names, name);
    return name;
}

/* `sensor` lacks only its name, its path and its state. */
static void add(struct search *search, const char *device, const char *path, struct sensor sensor)
{
    AUTO_FREE char *ending = xasprintf("-%s", categories[sensor.category].name);
    sensor.name = unique_name(search, device, ending);
    sensor.path = xstrdup(path);
    sensor.error = access(path, R_OK) ? errno : 0;
    sensor.reading = NAN;
    struct sensors *sensors = search->sensors;
    GROW(sensors->items, sensors->capacity, sensors->count + 1);
    sensors->items[sensors->count++] = sensor;
}

static void add_energy(struct search *search, const char *device, const char *path,
                       struct sensor sensor)
{
    sensor.source = MICROJOULES;
    sensor.category = POWER;
    add(search, device, path, sensor);
    sensor.category = ENERGY;
    add(search, device, path, sensor);
}

static int socket_of(const struct search *search, int cpu)
{
    for (size_t i = 0; i < search->cpu_count; i++)
        if (search->cpus[i].number == cpu)
            return search->cpus[i].socket;
    return -1;
}

static void find_cpus(struct search *search)
{
    AUTO_FREE char *folder = xasprintf("%s/devices/system/cpu", search->root);
    AUTO_WORDS struct words names = {0};
    list_dir_by_number(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        int number = number_after(names.items[i], "cpu", NULL);
        if (number < 0)
            continue;
        AUTO_FREE char *home = xasprintf("%s/%s", folder, names.items[i]);
        AUTO_FREE char *socket = read_small_file("%s/topology/physical_package_id", home);
        AUTO_FREE char *core = read_small_file("%s/topology/core_id", home);
        struct cpu cpu = {number, number_after(socket, "", NULL), number_after(core, "", NULL)};
        GROW(search->cpus, search->cpu_capacity, search->cpu_count + 1);
        search->cpus[search->cpu_count++] = cpu;

        AUTO_FREE char *path = xasprintf("%s/cpufreq/scaling_cur_freq", home);
        AUTO_FREE char *device = xasprintf("core%d", number);
        if (is_file(path))
            add(search, device, path,
                (struct sensor){
                    .category = FREQUENCY, .scale = 1e-3, .socket = cpu.socket, .cpu = number});
    }
}

static void find_utilization(struct search *search)
{
    AUTO_FREE char *stat = read_small_file(STAT_PATH);
    struct sensor sensor = {.category = UTILIZATION, .source = CPU_TICKS};
    for (const char *lines = stat; next_cpu_line(&lines, &sensor.cpu, &sensor.now);) {
        AUTO_FREE char *device =
            sensor.cpu < 0 ? xstrdup("total") : xasprintf("core%d", sensor.cpu);
        sensor.socket = socket_of(search, sensor.cpu);
        add(search, device, STAT_PATH, sensor);
    }
}

/* Zone "intel-rapl:0" is named "package-0" or "package-0-die-1"; its part "intel-rapl:0:1" is
 * named "dram" or the like. */
static void add_zone(struct search *search, const char *folder, const char *zone)
{
    AUTO_FREE char *path = xasprintf("%s/%s/energy_uj", folder, zone);
    AUTO_FREE char *name = read_small_file("%s/%s/name", folder, zone);
    if (!name || !is_file(path))
        return;
    const char *last = strrchr(zone, ':'), *die = "";
    bool part = last != strchr(zone, ':');
    AUTO_FREE char *top =
        part ? read_small_file("%s/%.*s/name", folder, (int)(last - zone), zone) : xstrdup(name);
    struct sensor sensor = {.socket = number_after(top, "package-", &die), .cpu = -1};
    const char *domain = part ? name : "package";
    AUTO_FREE char *device =
        sensor.socket < 0 ? xstrdup(name) : xasprintf("socket%d%s-%s", sensor.socket, die, domain);
    /* The same counter by a second route would count twice in a sum. */
    AUTO_FREE char *counter = xasprintf("%s-%s", device, categories[ENERGY].name);
    if (strstr(zone, "-mmio") && strings_find(&search->names, counter))
        return;
    AUTO_FREE char *range = read_small_file("%s/%s/max_energy_range_uj", folder, zone);
    if (!range || !parse_number(range, &sensor.range))
        sensor.range = 0;
    add_energy(search, device, path, sensor);
}

static void find_powercap(struct search *search)
{
    AUTO_FREE char *folder = xasprintf("%s/class/powercap", search->root);
    AUTO_WORDS struct words zones = {0};
    list_dir_by_number(folder, &zones);
    for (int mmio = 0; mmio <= 1; mmio++)
        for (size_t i = 0; i < zones.count; i++)
            if ((strstr(zones.items[i], "-mmio") != NULL) == mmio)
                add_zone(search, folder, zones.items[i]);
}

/* The labels of amd_energy and coretemp say which socket or core a channel measures. */
static void locate_channel(const struct search *search, const char *home, const char *label,
                           struct sensor *sensor)
{
    sensor->cpu = number_after(label, "Ecore", NULL);
    sensor->socket =
        sensor->cpu >= 0 ? socket_of(search, sensor->cpu) : number_after(label, "Esocket", NULL);
    int core = number_after(label, "Core ", NULL);
    if (core < 0 && number_after(label, "Package id ", NULL) < 0)
        return;
    AUTO_FREE char *package = read_small_file("%s/temp1_label", home);
    sensor->socket = number_after(package, "Package id ", NULL);
    for (size_t i = 0; core >= 0 && sensor->cpu < 0 && i < search->cpu_count; i++)
        if (search->cpus[i].socket == sensor->socket && search->cpus[i].core == core)
            sensor->cpu = search->cpus[i].number;
}

static void add_channel(struct search *search, const char *home, const char *chip, const char *file)
{
    static const struct {
        const char *prefix;
        enum category category;
        double scale;
    } kinds[] = {{"temp", TEMPERATURE, 1e-3}, {"in", VOLTAGE, 1e-3},     {"curr", CURRENT, 1e-3},
                 {"power", POWER, 1e-6},      {"freq", FREQUENCY, 1e-6}, {"energy", ENERGY, 0}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *rest;
        if (number_after(file, kinds[i].prefix, &rest) < 0)
            continue;
        AUTO_FREE char *channel = xstrndup(file, (size_t)(rest - file));
        AUTO_FREE char *input = xasprintf("%s/%s_input", home, channel);
        if (!same(rest, is_file(input) ? "_input" : "_average"))
            return;
        AUTO_FREE char *label = read_small_file("%s/%s_label", home, channel);
        AUTO_FREE char *device = xasprintf("%s-%s", chip, label && *label ? label : channel);
        AUTO_FREE char *path = xasprintf("%s/%s", home, file);
        struct sensor sensor = {.category = kinds[i].category, .scale = kinds[i].scale};
        locate_channel(search, home, label, &sensor);
        (sensor.category == ENERGY ? add_energy : add)(search, device, path, sensor);
    }
}

static void find_hwmon(struct search *search)
{
    AUTO_FREE char *folder = xasprintf("%s/class/hwmon", search->root);
    AUTO_WORDS struct words devices = {0};
    list_dir_by_number(folder, &devices);
    for (size_t i = 0; i < devices.count; i++) {
        /* Older drivers, such as acpi_power_meter, keep their files one level down. */
        AUTO_FREE char *name = read_small_file("%s/%s/name", folder, devices.items[i]);
        AUTO_FREE char *home =
            xasprintf("%s/%s%s", folder, devices.items[i], name ? "" : "/device");
        if (!name)
            name = read_small_file("%s/name", home);
        AUTO_FREE char *chip = unique_name(search, name ? name : devices.items[i], "");
        AUTO_WORDS struct words files = {0};
        list_dir_by_number(home, &files);
        for (size_t f = 0; f < files.count; f++)
            add_channel(search, home, chip, files.items[f]);
    }
}

void sensors_discover(struct sensors *sensors, const char *sysfs_root)
{
    struct search search = {.sensors = sensors, .root = sysfs_root};
    find_cpus(&search);
    find_utilization(&search);
    find_powercap(&search);
    find_hwmon(&search);
    strings_free(&search.names);
    free(search.cpus);
}
