#include "frontends/cli/progress.h"

#include "frontends/cli/terminal.h"
#include <profmux/sdk/file.h>

#include <unistd.h>

#define QUIET_SEC 1.0
#define REDRAW_SEC 0.25
#define LOG_EVERY_SEC 5.0

enum progress_kind progress_kind_for(const pmx_value *operation, bool shared, bool json)
{
    if (pmx_flag(operation, "logs_progress") && (err.terminal || !json))
        return PROGRESS_STAGES;
    /* In a pipeline a program does not get the terminal, so nothing tells when it runs. */
    if (shared)
        return err.terminal && out.terminal ? PROGRESS_BETWEEN : PROGRESS_NONE;
    if (err.terminal)
        return PROGRESS_LIVE;
    return json ? PROGRESS_NONE : PROGRESS_LOG;
}

struct progress progress_start(enum progress_kind kind)
{
    double now = monotonic_seconds();
    return (struct progress){.kind = kind, .started = now, .shown_at = now, .fraction = -1};
}

void progress_update(struct progress *progress, const pmx_value *report)
{
    const char *message = pmx_text(report, "message", "");
    progress->fraction = pmx_number(report, "fraction", -1);
    if (same(message, buf_text(&progress->message)))
        return;
    buf_clear(&progress->message);
    buf_puts(&progress->message, message);
    progress->fresh = *message;
}

static void describe(const struct progress *progress, double now, struct buf *line)
{
    buf_printf(line, "[%.0f s", now - progress->started);
    if (progress->fraction >= 0)
        buf_printf(line, ", %.0f%%", progress->fraction * 100);
    buf_puts(line, "] ");
    buf_visible(line, progress->message.length ? progress->message.data : "working");
}

/* The whole line, for the "^C" that the terminal may have echoed; and with spaces, which a terminal
 * without escape sequences takes too. */
static void erase(struct progress *progress)
{
    if (progress->drawn)
        buf_printf(&err.pending, "\r%*s\r", (int)err.width - 1, "");
    progress->drawn = false;
}

static bool terminal_is_ours(void)
{
    return tcgetpgrp(err.fd) == getpgrp();
}

static void draw(struct progress *progress, double now)
{
    AUTO_BUF struct buf line = {0};
    describe(progress, now, &line);
    if (progress->kind == PROGRESS_LIVE) {
        line.data[bytes_that_fit(line.data, err.width - 1)] = '\0';
        erase(progress);
        progress->drawn = true;
    }
    put(&err, DIM, "%s", line.data);
    if (progress->kind != PROGRESS_LIVE)
        put_newline(&err);
    stream_flush(&err);
    progress->shown_at = now;
}

double progress_show(struct progress *progress)
{
    bool live = progress->kind == PROGRESS_LIVE, log = progress->kind == PROGRESS_LOG;
    if (progress->kind == PROGRESS_NONE || (!live && !progress->fresh))
        return -1;
    double now = monotonic_seconds();
    double pause = progress->drawn ? REDRAW_SEC : QUIET_SEC;
    if (log)
        pause = LOG_EVERY_SEC;
    if (now < progress->shown_at + pause)
        return progress->shown_at + pause - now;
    if (log || progress->kind == PROGRESS_STAGES || terminal_is_ours())
        draw(progress, now);
    progress->fresh = false;
    return live ? REDRAW_SEC : -1;
}

void progress_end(struct progress *progress)
{
    erase(progress);
    stream_flush(&err);
    buf_free(&progress->message);
}
