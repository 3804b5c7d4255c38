#include "core/base/error.h"

#include <profmux/sdk/values.h>

#include <stdio.h>

static const char *const codes[] = {
    [PMX_INVALID_ARGUMENT] = "invalid_argument",
    [PMX_NOT_FOUND] = "not_found",
    [PMX_UNAVAILABLE] = "unavailable",
    [PMX_PERMISSION_DENIED] = "permission_denied",
    [PMX_BAD_INPUT] = "bad_input",
    [PMX_BACKEND_FAILED] = "backend_failed",
    [PMX_TIMEOUT] = "timeout",
    [PMX_CANCELLED] = "cancelled",
    [PMX_REGRESSION] = "regression",
    [PMX_IO] = "io",
};

static pmx_value *last;
static int last_status;
static bool logging;

/* The texts may belong to the error that is replaced. */
static int record(int status, const char *message, const char *hint)
{
    if (status <= PMX_OK || status >= (int)COUNT_OF(codes))
        status = PMX_BACKEND_FAILED;
    pmx_value *error = pmx_new_map();
    pmx_put_text(error, "code", codes[status]);
    pmx_put_text(error, "message", message);
    pmx_put_text(error, "hint", hint && *hint ? hint : "`profmux check` shows what works here.");
    error_clear();
    last = error;
    return last_status = status;
}

int fail(int status, const char *hint, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *message = xvasprintf(format, args);
    va_end(args);
    return record(status, message, hint);
}

int fail_again(const pmx_value *error)
{
    int status = (int)COUNT_OF(codes) - 1;
    while (status && !same(codes[status], pmx_text(error, "code", NULL)))
        status--;
    return record(status, pmx_text(error, "message", ""), pmx_text(error, "hint", NULL));
}

int error_status(void)
{
    return last_status;
}

const pmx_value *error_value(void)
{
    return last;
}

const char *error_message(void)
{
    return pmx_text(last, "message", "");
}

void error_clear(void)
{
    pmx->value_free(last);
    last = NULL;
    last_status = PMX_OK;
}

void log_enable(bool enabled)
{
    logging = enabled;
}

void log_line(const char *format, ...)
{
    if (!logging)
        return;
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    fprintf(stderr, "profmux: %s\n", text);
}
