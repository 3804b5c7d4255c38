#include "core/loop/requests.h"

#include "core/base/error.h"
#include "core/base/signals.h"
#include "core/base/sized.h"
#include "core/base/value.h"
#include "core/config/policy.h"
#include "core/loop/watches.h"
#include "core/loop/worker.h"
#include "core/operations/operations.h"
#include "core/store/jobs.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/result_id.h>
#include <profmux/sdk/values.h>

#include <math.h>
#include <string.h>
#include <sys/queue.h>

#define TICK_SEC 0.1
#define PROGRESS_SEC 0.5
#define PAUSE_PER_JOB_SEC 1e-4 /* so that looking at a long queue takes a bounded share of time */
#define QUEUED_TO_TELL 64

struct request {
    TAILQ_ENTRY(request) link;
    struct queue *queue; /* the one that it is in */
    struct lane *lane;
    uint64_t handle;
    struct pmx_request caller;
    struct assignment assignment;
    struct worker worker;
    pmx_value *answer; /* {reply, error} */
    double asked_at, started_at, told_at;
    bool past_limit;
};
TAILQ_HEAD(queue, request);

/* Measurements run one at a time, and neither they nor `wait` can hold up a report. */
enum { MEASURING, WAITING, READING, LANES, MOST_READERS = 8, MOST_WAITERS = 32 };
static struct lane {
    struct queue queued;
    unsigned room;
} lanes[LANES] = {
    {TAILQ_HEAD_INITIALIZER(lanes[MEASURING].queued), 1},
    {TAILQ_HEAD_INITIALIZER(lanes[WAITING].queued), MOST_WAITERS},
    {TAILQ_HEAD_INITIALIZER(lanes[READING].queued), MOST_READERS},
};
static struct queue running = TAILQ_HEAD_INITIALIZER(running);
static struct queue answered = TAILQ_HEAD_INITIALIZER(answered);
static uint32_t unfinished;
static bool frontend_gone;

/* The body may move the request to another queue. */
#define EACH_REQUEST(item, queue)                                                                  \
    for (struct request *item = TAILQ_FIRST(queue), *next_;                                        \
         item && (next_ = TAILQ_NEXT(item, link), true); item = next_)

static void move(struct request *request, struct queue *queue)
{
    if (request->queue)
        TAILQ_REMOVE(request->queue, request, link);
    if (queue)
        TAILQ_INSERT_TAIL(queue, request, link);
    request->queue = queue;
}

static struct request *request_new(void)
{
    static uint64_t handles;
    struct request *request = xcalloc(1, sizeof *request);
    request->handle = ++handles;
    request->asked_at = request->told_at = monotonic_seconds();
    unfinished++;
    return request;
}

static void answer_with_error(struct request *request)
{
    request->answer = pmx_new_map();
    pmx_put_copy(request->answer, "error", error_value());
    move(request, &answered);
}

static void enqueue(struct request *request)
{
    const pmx_value *operation = request->assignment.operation;
    int otherwise = pmx_flag(operation, "waits") ? WAITING : READING;
    request->lane = &lanes[pmx_flag(operation, "measures") ? MEASURING : otherwise];
    move(request, &request->lane->queued);
}

/* The caller is answered now, and a request of its own does the work. */
static void send_to_background(struct request *request)
{
    char id[ID_SIZE];
    new_result_id(id);
    if (job_save(id, pmx_text(request->assignment.operation, "name", ""),
                 request->assignment.params, NULL)) {
        answer_with_error(request);
        return;
    }
    struct request *job = request_new();
    job->assignment = request->assignment;
    job->assignment.flags = 0;
    memcpy(job->assignment.promised_id, id, sizeof id);
    enqueue(job);
    request->assignment.params = NULL;
    request->answer = pmx_new_map();
    pmx_put_text(pmx_map(request->answer, "reply"), "result_id", id);
    pmx_put_text(pmx_map(request->answer, "reply"), "state", "running");
    move(request, &answered);
}

uint64_t request_start(const struct pmx_request *given)
{
    signals_catch();
    struct request *request = request_new();
    struct assignment *assignment = &request->assignment;
    sized_read(&request->caller, sizeof request->caller, given);
    assignment->flags = request->caller.flags;
    assignment->default_timeout_sec = request->caller.default_timeout_sec;
    assignment->params =
        operation_admit(request->caller.operation, request->caller.params, &assignment->operation);
    if (!assignment->params)
        answer_with_error(request);
    else if (pmx_flag(assignment->params, "background"))
        send_to_background(request);
    else
        enqueue(request);
    return request->handle;
}

static void cancel(struct request *request)
{
    if (request->queue == &running) {
        worker_cancel(&request->worker, request->lane == &lanes[MEASURING]);
        return;
    }
    fail(PMX_CANCELLED, "Ask again if you need it.", "the request was cancelled before it began");
    answer_with_error(request);
}

static void cancel_where(bool (*chosen)(const struct request *, uint64_t), uint64_t handle)
{
    for (int i = 0; i <= LANES; i++)
        EACH_REQUEST (request, i < LANES ? &lanes[i].queued : &running)
            if (chosen(request, handle))
                cancel(request);
}

static bool has_handle(const struct request *request, uint64_t handle)
{
    return !handle || request->handle == handle;
}

static bool is_cancelled_job(const struct request *request, uint64_t unused)
{
    (void)unused;
    return *request->assignment.promised_id && job_cancel_asked(request->assignment.promised_id);
}

void request_cancel(uint64_t handle)
{
    cancel_where(has_handle, handle);
}

static void obey_signals(void)
{
    static double looked_at;
    signals_drain();
    if (interrupted())
        request_cancel(0);
    int relayed = signals_take_relayed();
    EACH_REQUEST (request, &running) {
        if (relayed)
            worker_relay(&request->worker, relayed);
        if (ctrl_c_count() > 1)
            worker_kill(&request->worker);
    }
    if (monotonic_seconds() - looked_at >= TICK_SEC + unfinished * PAUSE_PER_JOB_SEC) {
        looked_at = monotonic_seconds();
        cancel_where(is_cancelled_job, 0);
    }
}

static void start_workers(void)
{
    for (struct lane *lane = lanes; lane < lanes + LANES; lane++) {
        for (struct request *request; lane->room && (request = TAILQ_FIRST(&lane->queued));) {
            if (!worker_start(&request->worker, &request->assignment)) {
                lane->room--;
                request->started_at = monotonic_seconds();
                move(request, &running);
            } else if (TAILQ_EMPTY(&running)) {
                answer_with_error(request);
            } else {
                break; /* out of descriptors or processes, until a worker ends */
            }
        }
    }
}

static void tell_progress(struct request *request, const char *message, double fraction)
{
    double now = monotonic_seconds();
    if (frontend_gone || !request->caller.on_progress || now - request->told_at < PROGRESS_SEC)
        return;
    request->told_at = now;
    AUTO_VALUE pmx_value *progress = pmx_new_map();
    put_printf(progress, "message", "%.199s", *message ? message : "working");
    pmx_put_number(progress, "elapsed_sec", round((now - request->asked_at) * 100) / 100);
    if (fraction >= 0)
        pmx_put_number(progress, "fraction", fmin(fraction, 1));
    request->caller.on_progress(request->caller.data, progress);
}

static void enforce_time_limit(struct request *request)
{
    double limit = policy_limit_sec("max_request_sec");
    if (!request->answer && limit > 0 && request->lane != &lanes[WAITING] &&
        !request->worker.cancelled && monotonic_seconds() - request->started_at > limit) {
        request->past_limit = true;
        cancel(request);
    }
    if (!request->answer || !request->past_limit)
        return;
    fail(PMX_TIMEOUT, "Ask for less at once: fewer repeats, or a shorter run.",
         "[policy] max_request_sec stopped the request after %g s", limit);
    if (pmx_get(request->answer, "reply"))
        add_line(pmx_get(request->answer, "reply"), "warnings", "%s.", error_message());
    else
        pmx_put_copy(request->answer, "error", error_value());
}

static void tend_workers(void)
{
    EACH_REQUEST (request, &running) {
        request->answer = worker_tend(&request->worker);
        enforce_time_limit(request);
        if (request->answer) {
            request->lane->room++;
            move(request, &answered);
        } else {
            tell_progress(request, request->worker.pulse->message, request->worker.pulse->fraction);
        }
    }
    int told = 0;
    EACH_REQUEST (request, &lanes[MEASURING].queued) {
        if (told++ == QUEUED_TO_TELL || request->queue == &answered)
            break;
        tell_progress(request, "waiting for an earlier measurement", -1);
    }
}

static void deliver(void)
{
    for (struct request *request; (request = TAILQ_FIRST(&answered));) {
        const struct assignment *assignment = &request->assignment;
        move(request, NULL);
        unfinished--;
        assignment_record(assignment, request->answer);
        if (request->caller.on_done && !frontend_gone)
            request->caller.on_done(request->caller.data, pmx_get(request->answer, "reply"),
                                    pmx_get(request->answer, "error"));
        value_free(request->answer);
        value_free(assignment->params);
        free(request);
    }
}

uint32_t requests_step(double timeout_sec)
{
    signals_catch();
    start_workers();
    int fds[2 + MOST_WAITERS + MOST_READERS] = {signals_fd()};
    size_t count = 1;
    EACH_REQUEST (request, &running)
        fds[count++] = request->worker.fd;
    if (!TAILQ_EMPTY(&answered) || (timeout_sec < 0 && !unfinished && !watches_any()))
        timeout_sec = 0;
    else if (unfinished && (timeout_sec < 0 || timeout_sec > TICK_SEC))
        timeout_sec = TICK_SEC;
    watches_wait(fds, count, timeout_sec);
    obey_signals();
    tend_workers();
    deliver();
    return unfinished;
}

void requests_end_all(void)
{
    frontend_gone = true;
    watches_clear();
    request_cancel(0);
    while (unfinished)
        requests_step(-1);
}
