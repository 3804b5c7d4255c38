/* The native backend: its vtable, and what it tells about this host. */
#include "plugins/common/topology.h"
#include "plugins/native/collect.h"
#include "plugins/native/roofline/roofline.h"
#include "plugins/native/sampling/events.h"
#include "plugins/native/timechart/timechart.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>
#include <profmux/sdk/values.h>

#include <sched.h>
#include <sys/utsname.h>

static const char manifest[] = {
#include "plugins/native/manifest.json.inc"
};

static int accepts(const char *operation, const pmx_value *params)
{
    if (same(operation, "timechart"))
        return native_timechart_accepts(params);
    if (same(operation, "roofline"))
        return native_roofline_accepts();
    const char *name = pmx_text(params, "config", "tbp");
    const struct config *config = find_config(name);
    if (!config)
        return pmx->fail(
            PMX_INVALID_ARGUMENT,
            "Use tbp, wall, assess, inst_access or data_access, and `extra_events` for more.",
            "the native backend has no config \"%s\"", name);
    if (config->borrowed && !pmx_get(params, "backend")) /* set once no other is left to ask */
        return pmx->fail(PMX_UNAVAILABLE, "Set `backend` to native.",
                         "it takes the config \"%s\" only where no other backend does", name);
    return PMX_OK;
}

static bool may_open(int tid, int cpu)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE, .disabled = 1};
    AUTO_CLOSE int fd = open_counter(&attr, tid, cpu);
    return fd >= 0;
}

/* What this user can measure here: as fields if they are wanted, and the limits as notes. */
static void describe_access(pmx_value *reply, pmx_value *fields)
{
    int refusal = probe_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    bool hardware = !probe_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    bool kernel = may_open(0, -1);
    int level = perf_event_paranoid();
    AUTO_FREE char *reason = why_refused(refusal);
    if (refusal)
        add_line(reply, "notes",
                 "The kernel refuses perf events (%s), so programs are "
                 "sampled with ptrace, for CPU time alone.",
                 reason);
    if (!refusal && !hardware)
        add_line(reply, "notes",
                 "This machine has no hardware counters, as is usual in a virtual machine. CPU "
                 "time and software events, such as page-faults, work.");
    if (!refusal && !kernel)
        add_line(reply, "notes",
                 "Kernel time is not visible at this permission level (perf_event_paranoid is "
                 "%d): it is one total, without callers.",
                 level);
    if (!fields)
        return;
    pmx_put_text(fields, "sampler", refusal ? "ptrace" : "perf_event_open");
    put_printf(fields, "perf_event_paranoid", level == PERF_EVENTS_ABSENT ? "none" : "%d", level);
    pmx_put_text(fields, "hardware_counters", hardware ? "yes" : "no");
    pmx_put_text(fields, "kernel_sampling", kernel ? "yes" : "no");
    pmx_put_text(fields, "system_wide", may_open(-1, sched_getcpu()) ? "yes" : "no");
}

static int check(pmx_value *reply)
{
    pmx_put_flag(reply, "binary_found", true); /* it needs none */
    pmx_put_text(reply, "version", PACKAGE_VERSION);
    AUTO_VALUE pmx_value *configs = pmx_new_list();
    list_configs(configs);
    put_available_analyses(reply, configs);
    describe_access(reply, NULL);
    native_timechart_check(reply);
    return PMX_OK;
}

static int system_info(const pmx_value *params, pmx_value *reply)
{
    pmx_value *fields = pmx_map(reply, "fields");
    struct utsname host;
    if (!uname(&host)) {
        pmx_put_text(fields, "hostname", host.nodename);
        pmx_put_text(fields, "kernel", host.release);
        pmx_put_text(fields, "architecture", host.machine);
    }
    describe_access(reply, fields);
    describe_topology(pmx_text(pmx->settings("native"), "sysfs_root", "/sys"),
                      pmx_map(reply, "topology"));
    const char *list = pmx_text(params, "list", NULL);
    if (same(list, "configs"))
        list_configs(pmx_list(reply, "items"));
    else if (same(list, "events"))
        list_events(pmx_list(reply, "items"));
    else if (same(list, "timechart"))
        native_timechart_items(pmx_list(reply, "items"));
    return PMX_OK;
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,
    .kind = PMX_BACKEND,
    .name = "native",
    .version = PACKAGE_VERSION,
    .manifest = manifest,
    .accepts = accepts,
    .check = check,
    .system_info = system_info,
    .collect = native_collect,
    .timechart = native_timechart,
    .roofline = native_roofline,
};

PMX_PLUGIN(plugin)
