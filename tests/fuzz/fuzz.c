#include "tests/fuzz/fuzz.h"

#include "core/base/json.h"
#include "core/result/file.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/rollup.h>
#include <profmux/sdk/tables.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

const char *input_file(const uint8_t *data, size_t size)
{
    static const char name[] = "input";
    static int fd = -1;
    if (fd < 0)
        fd = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (pwrite(fd, data, size, 0) != (ssize_t)size || ftruncate(fd, (off_t)size))
        abort();
    return name;
}

void exercise(pmx_result *result)
{
    static const enum grouping groupings[] = {BY_FUNCTION, BY_LINE, BY_THREAD, BY_RANK};
    AUTO_CLOSE int fd = memfd_create("result", MFD_CLOEXEC);
    AUTO_BUF struct buf bytes = {0};
    if (result_write(result, fd))
        return;
    lseek(fd, 0, SEEK_SET);
    read_fd(fd, &bytes, SIZE_MAX);
    AUTO_RESULT pmx_result *read = result_decode(bytes.data, bytes.length);
    if (!read)
        abort();
    AUTO_VALUE pmx_value *reply = pmx_new_map();
    if (bytes.length % 3 == 0)
        pmx->result_narrow(read, 0.01, 2, NULL, NULL);
    AUTO_ROLLUP struct rollup *rollup =
        rollup_new(read, groupings[bytes.length % COUNT_OF(groupings)], NULL);
    if (pmx->result_count(read, PMX_METRICS))
        free(rollup_ranking(rollup, 1, true));
    put_timechart(reply, read);
    put_roofline(reply, read);
    free(json_print(reply));
}
