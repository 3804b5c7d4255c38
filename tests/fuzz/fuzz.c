#include "tests/fuzz/fuzz.h"

#include "core/base/json.h"
#include "core/operations/rows.h"
#include "core/result/derived.h"
#include "core/result/file.h"
#include <profmux/sdk/file.h>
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
    static const char *const groupings[] = {"function", "line", "thread", "rank"};
    AUTO_CLOSE int fd = memfd_create("result", MFD_CLOEXEC);
    AUTO_BUF struct buf bytes = {0};
    if (result_write(result, fd))
        return;
    lseek(fd, 0, SEEK_SET);
    read_fd(fd, &bytes, SIZE_MAX);
    AUTO_RESULT pmx_result *read = result_decode(bytes.data, bytes.length);
    if (!read)
        abort();
    AUTO_VALUE pmx_value *params = pmx_new_map();
    AUTO_VALUE pmx_value *reply = pmx_new_map();
    pmx_put_number(params, "top_n", 3);
    pmx_put_text(params, "sort", "inclusive");
    pmx_put_text(params, "group_by", groupings[bytes.length % COUNT_OF(groupings)]);
    put_hotspots(read, params, reply);
    put_timechart(reply, read);
    put_roofline(reply, read);
    free(json_print(reply));
}
