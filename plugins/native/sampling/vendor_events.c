#include "plugins/native/sampling/vendor_events.h"

#ifdef HAVE_LIBPFM

#include <profmux/sdk/tool.h>

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

#define CALL(library, function) ((__typeof__(&function))dlsym(library, #function))

static void *open_library(void)
{
    void *library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);
    return library && CALL(library, pfm_initialize)() == PFM_SUCCESS ? library : NULL;
}

const char *vendor_event_encode(const char *name, struct perf_event_attr *attr)
{
    void *library = open_library();
    if (!library)
        return "vendor names need libpfm4, which is not installed";
    /* libpfm4 has its own idea of the structure's size, so only the event is taken over. */
    struct perf_event_attr full = {0};
    pfm_perf_encode_arg_t request = {.attr = &full, .size = sizeof request};
    int status = CALL(library, pfm_get_os_event_encoding)(name, PFM_PLM0 | PFM_PLM3,
                                                          PFM_OS_PERF_EVENT, &request);
    if (status != PFM_SUCCESS)
        return CALL(library, pfm_strerror)(status);
    attr->type = full.type;
    attr->config = full.config;
    attr->config1 = full.config1;
    attr->exclude_user = full.exclude_user;
    attr->exclude_kernel = full.exclude_kernel;
    return NULL;
}

void vendor_events_list(pmx_value *items)
{
    void *library = open_library();
    for (int unit = 0; library && unit < PFM_PMU_MAX; unit++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (CALL(library, pfm_get_pmu_info)(unit, &pmu) || !pmu.is_present ||
            pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int i = pmu.first_event; i != -1; i = CALL(library, pfm_get_event_next)(i)) {
            pfm_event_info_t event = {.size = sizeof event};
            if (!CALL(library, pfm_get_event_info)(i, PFM_OS_PERF_EVENT, &event))
                add_info_item(items, event.name, event.desc);
        }
    }
}

#else

const char *vendor_event_encode(const char *name, struct perf_event_attr *attr)
{
    (void)name, (void)attr;
    return "vendor names need a profmux that was built with libpfm4";
}

void vendor_events_list(pmx_value *items)
{
    (void)items;
}

#endif
