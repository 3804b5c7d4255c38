/* The folders that are read: a recording, which is replayed; the sessions in it, which are
 * imported; and sysfs. Form feeds divide the input into the files of `names`. */
#include "plugins/common/topology.h"
#include "plugins/uprof/driver.h"
#include "plugins/uprof/import.h"
#include "plugins/uprof/recording.h"
#include "tests/fuzz/fuzz.h"
#include <profmux/sdk/file.h>

#include <string.h>

#define WORK "work"
#define RECORDING WORK "/recording"
#define FIRST RECORDING "/AMDuProf-1"
#define SECOND RECORDING "/AMDuProf-2"
#define SYSFS WORK "/sys"
#define CACHE SYSFS "/devices/system/cpu/cpu0/cache/index0"

static const char *const names[] = {
    FIRST ".json",
    SECOND ".json",
    FIRST "/" SESSION_FILE,
    SECOND "/" REPORT_FILE,
    FIRST "/" TIMECHART_FILE,
    FIRST "/report-roofline.csv",
    CACHE "/level",
    CACHE "/type",
    CACHE "/size",
    SYSFS "/devices/system/node/node0/meminfo",
};

static const pmx_value *next_take, *takes;

/* Gives the recorded calls in turn, whatever is asked. */
static int answer_call(const struct call *call, pmx_value *answer)
{
    const pmx_value *take = next_take;
    if (!take)
        return pmx->fail(PMX_NOT_FOUND, "None.", "not recorded");
    next_take = pmx->value_next(takes, take);
    put_all(answer, pmx_get(take, "answer"));
    return restore_call(RECORDING, take, call);
}

const struct source source = {"fuzz", answer_call, .recorded = true};

static const char *scratch_dir(void)
{
    return WORK;
}

static void write_files(const char *data, size_t size)
{
    remove_tree(WORK);
    for (size_t i = 0, at = 0; i < COUNT_OF(names) && at < size; i++) {
        const char *end = memchr(data + at, '\f', size - at);
        size_t length = end ? (size_t)(end - data) - at : size - at;
        AUTO_FREE char *folder = folder_of(names[i]);
        if (length && (!make_dirs(folder, 0700) || !write_file(names[i], data + at, length)))
            abort();
        at += length + 1;
    }
}

static void replay(void)
{
    AUTO_VALUE pmx_value *recording = read_recording(RECORDING);
    takes = recording;
    next_take = pmx->value_next(takes, NULL);
    if (!next_take)
        return;
    const char *text = pmx_text(next_take, "call", "");
    AUTO_VALUE pmx_value *params = pmx_new_map();
    AUTO_RESULT pmx_result *result = result_new(WORK);
    if (!(same(text, "timechart")  ? uprof_timechart
          : same(text, "roofline") ? uprof_roofline
                                   : uprof_collect)(params, result))
        exercise(result);
}

static void import(const char *path)
{
    AUTO_RESULT pmx_result *result = result_new(WORK);
    is_mpi_session(path);
    if (uprof_recognise(path, NULL, 0) && !import_path(path, NULL, result))
        exercise(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct pmx_host host;
    host = *pmx;
    host.scratch_dir = scratch_dir;
    pmx = &host;
    write_files((const char *)data, size);
    replay();
    import(RECORDING);
    import(FIRST);
    AUTO_VALUE pmx_value *topology = pmx_new_map();
    describe_topology(SYSFS, topology);
    return 0;
}
