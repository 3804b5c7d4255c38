/* The last error of this process, and the log. */
#ifndef CORE_BASE_ERROR_H
#define CORE_BASE_ERROR_H

#include <profmux/sdk/text.h>

#include <profmux/plugin.h>

int fail(int status, const char *hint, const char *format, ...) PRINTF_LIKE(3, 4);
int fail_again(const pmx_value *error);

int error_status(void);
const pmx_value *error_value(void);
const char *error_message(void);
void error_clear(void);

void log_enable(bool enabled);
void log_line(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
