/* Requests and answers as plain lines of JSON. */
#ifndef FRONTENDS_JSON_LINES_SERVER_H
#define FRONTENDS_JSON_LINES_SERVER_H

/* Fails unless every request was answered. */
int json_lines_serve(int input, int output);

#endif
