#include "frontends/common/calls.h"

#include "frontends/common/refused_advice.h"
#include "frontends/common/served_limits.h"
#include "frontends/common/span.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#define PROGRESS_GAP_SEC 0.2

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
    struct call *call = data, **link = &call->owner->first;
    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    call->owner->count--;
    AUTO_VALUE pmx_value *limited = pmx->value_copy(reply);
    limit_reply(call->operation, limited);
    drop_refused_advice(limited);
    AUTO_VALUE pmx_value *amended = pmx->value_copy(error);
    drop_refused_advice(amended);
    call->on_done(call, limited, amended);
}

void call_start(struct calls *calls, struct call *call, const char *operation,
                const pmx_value *params)
{
    call->owner = calls;
    call->operation = pmx->describe(operation);
    call->next = calls->first;
    calls->first = call;
    calls->count++;
    AUTO_VALUE pmx_value *limited = pmx->value_copy(params);
    limit_params(call->operation, limited);
    call->handle = pmx->start(&(struct pmx_request){
        .size = sizeof(struct pmx_request),
        .operation = operation,
        .params = limited,
        .default_timeout_sec = DEFAULT_TIMEOUT_SEC,
        .data = call,
        .on_progress = pass_progress,
        .on_done = pass_answer,
    });
}

static void withdraw(struct call *call)
{
    call->withdrawn = true;
    pmx->cancel(call->handle);
}

bool calls_withdraw(struct calls *calls, const char *id)
{
    bool found = false;
    for (struct call *call = calls->first; call; call = call->next) {
        if (same_id(call->id, id)) {
            withdraw(call);
            found = true;
        }
    }
    return found;
}

void calls_withdraw_all(struct calls *calls)
{
    for (struct call *call = calls->first; call; call = call->next)
        withdraw(call);
}

static bool is_lengthy(const struct call *call)
{
    return pmx_flag(call->operation, "measures") || pmx_flag(call->operation, "waits");
}

void calls_cancel_lengthy(const struct calls *calls)
{
    for (const struct call *call = calls->first; call; call = call->next)
        if (is_lengthy(call))
            pmx->cancel(call->handle);
}

bool calls_all_lengthy(const struct calls *calls)
{
    const struct call *call = calls->first;
    while (call && is_lengthy(call))
        call = call->next;
    return !call;
}
