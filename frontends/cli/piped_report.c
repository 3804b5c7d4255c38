/* The worker writes to a file in our memory, and we pass it on. Opening /dev/stdout itself would
 * empty a file that the shell appends to, and put users' text on a terminal unescaped. */
#include "frontends/cli/piped_report.h"

#include "frontends/cli/request.h"
#include "frontends/cli/terminal.h"
#include "frontends/common/declarations.h"
#include <profmux/sdk/file.h>

#include <string.h>
#include <sys/mman.h>

bool wants_piped_report(const struct invocation *call)
{
    const char *output = pmx_text(call->params, "output", NULL);
    return same(output, "-") || same(output, "/dev/stdout");
}

static int check_pipeable(const struct invocation *call, bool json)
{
    const char *obstacle = NULL;
    if (!find_parameter(call->operation, "format"))
        obstacle = call->command;
    else if (json)
        obstacle = "--json";
    else if (pmx_flag(call->params, "background"))
        obstacle = "--background";
    if (!obstacle)
        return PMX_OK;
    return pmx->fail(PMX_INVALID_ARGUMENT, "Give --output a path.",
                     "%s does not go with a report on standard output", obstacle);
}

static int pass_on(int fd)
{
    AUTO_BUF struct buf report = {0};
    if (!read_fd(fd, &report, SIZE_MAX / 2))
        return fail_errno("cannot read the report back");
    if (!out.terminal)
        buf_add(&out.pending, report.data, report.length);
    else if (strlen(buf_text(&report)) == report.length)
        put_block(&out, buf_text(&report));
    else
        return pmx->fail(PMX_INVALID_ARGUMENT, "Send it to a pipe or a file, or choose a --format.",
                         "this format is not text, and standard output is a terminal");
    return PMX_OK;
}

pmx_value *run_piped_report(const struct invocation *call, bool json)
{
    if (check_pipeable(call, json) != PMX_OK)
        return last_failure();
    AUTO_FREE char *process = realpath("/proc/self", NULL);
    AUTO_CLOSE int fd = process ? memfd_create("report", MFD_CLOEXEC) : -1;
    if (fd < 0) {
        fail_errno("cannot make room for the report");
        return last_failure();
    }
    put_printf(call->params, "output", "%s/fd/%d", process, fd);
    pmx_value *answer = run_request(call->operation, call->params, false);
    if (pmx_get(answer, "reply") && pass_on(fd) != PMX_OK) {
        pmx->value_free(answer);
        return last_failure();
    }
    return answer;
}
