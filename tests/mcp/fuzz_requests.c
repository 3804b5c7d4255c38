/* Feeds the same bytes to both frontends. No operation runs: each is answered at the next step,
 * with its own parameters as the reply. Every line that comes out must be JSON. */
#include "frontends/json-lines/server.h"
#include "frontends/mcp/stdio_transport.h"
#include "frontends/mcp/toolset.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static struct pmx_request *requests;
static size_t request_count, request_capacity;
static void (*on_input)(void *data);
static void *on_input_data;
static int input, output;

static uint64_t start(const struct pmx_request *request)
{
    GROW(requests, request_capacity, request_count + 1);
    requests[request_count] = *request;
    requests[request_count].params =
        request->params ? pmx->value_copy(request->params) : pmx_new_map();
    return ++request_count;
}

static void cancel(uint64_t request)
{
    (void)request;
}

static void watch(int fd, int32_t events, void (*ready)(void *data), void *data)
{
    if (fd != input)
        return;
    on_input = events & POLLIN ? ready : NULL;
    on_input_data = data;
}

static uint32_t step(double timeout_sec)
{
    (void)timeout_sec;
    for (size_t i = 0; i < request_count; i++) {
        AUTO_VALUE pmx_value *params = (pmx_value *)requests[i].params;
        const pmx_value *error = pmx_get(params, "fail");
        requests[i].on_progress(requests[i].data, params);
        requests[i].on_done(requests[i].data, error && i % 2 ? NULL : params, error);
    }
    request_count = 0;
    if (on_input)
        on_input(on_input_data);
    return 0;
}

static void set_up(void)
{
    static struct pmx_host host;
    static const char json[] = "{\"tool_prefix\": \"uprof_\", \"max_reply_bytes\": 4000}";
    host = *pmx;
    host.start = start;
    host.cancel = cancel;
    host.watch = watch;
    host.step = step;
    pmx = &host;
    input = memfd_create("input", MFD_CLOEXEC);
    output = memfd_create("output", MFD_CLOEXEC);
    if (input < 0 || output < 0 || toolset_configure(pmx->value_parse(json, strlen(json))))
        abort();
}

static void rewind_file(int fd, bool empty)
{
    if (lseek(fd, 0, SEEK_SET) || (empty && ftruncate(fd, 0)))
        abort();
}

/* An echoed reply may nest deeper than the parser allows, which is no fault of its text. */
static void check_output(void)
{
    AUTO_BUF struct buf text = {0};
    rewind_file(output, false);
    if (!read_fd(output, &text, SIZE_MAX) || strlen(text.data) != text.length)
        abort();
    for (const char *line = text.data, *end; *line; line = end + 1) {
        end = strchrnul(line, '\n');
        AUTO_VALUE pmx_value *value = pmx->value_parse(line, (size_t)(end - line));
        if (!*end || (!value && !strstr(pmx_text(pmx->error(), "message", ""), "nest")))
            abort();
    }
    rewind_file(output, true);
    rewind_file(input, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    if (pmx->start != start)
        set_up();
    rewind_file(input, true);
    if (!write_all(input, bytes, length))
        abort();
    rewind_file(input, false);
    mcp_serve_stdio(input, output);
    check_output();
    json_lines_serve(input, output);
    check_output();
    return 0;
}
