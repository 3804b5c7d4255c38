#include "frontends/common/calls.h"

#include "frontends/common/span.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#define PROGRESS_GAP_SEC 0.2

static struct call *open_calls;
static size_t open_count;

static void pass_progress(void *data, const pmx_value *progress)
{
    struct call *call = data;
    double now = monotonic_seconds();
    if (call->withdrawn || now < call->next_progress)
        return;
    call->next_progress = now + PROGRESS_GAP_SEC;
    call->on_progress(call, progress);
}

static void pass_answer(void *data, const pmx_value *reply, const pmx_value *error)
{
    struct call *call = data, **link = &open_calls;
    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    open_count--;
    call->on_done(call, reply, error);
}

void call_start(struct call *call, const char *operation, const pmx_value *params)
{
    call->lengthy = same(operation, "wait") || pmx_flag(pmx->describe(operation), "measures");
    call->next = open_calls;
    open_calls = call;
    open_count++;
    call->handle = pmx->start(&(struct pmx_request){
        .size = sizeof(struct pmx_request),
        .operation = operation,
        .params = params,
        .default_timeout_sec = DEFAULT_TIMEOUT_SEC,
        .data = call,
        .on_progress = pass_progress,
        .on_done = pass_answer,
    });
}

size_t calls_open(void)
{
    return open_count;
}

bool calls_withdraw(const char *id)
{
    bool found = false;
    for (struct call *call = open_calls; call; call = call->next) {
        if (same_id(call->id, id)) {
            found = call->withdrawn = true;
            pmx->cancel(call->handle);
        }
    }
    return found;
}

void calls_cancel_lengthy(void)
{
    for (struct call *call = open_calls; call; call = call->next)
        if (call->lengthy)
            pmx->cancel(call->handle);
}

bool calls_all_lengthy(void)
{
    const struct call *call = open_calls;
    while (call && call->lengthy)
        call = call->next;
    return !call;
}
