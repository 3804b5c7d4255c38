/* Requests and answers as plain lines of JSON. */
#ifndef FRONTENDS_JSON_LINES_SERVER_H
#define FRONTENDS_JSON_LINES_SERVER_H

#include <stdbool.h>

/* True if every request was answered. */
bool json_lines_serve(int input, int output);

#endif
