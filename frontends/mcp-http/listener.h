/* The socket, and libmicrohttpd inside the host's loop. */
#ifndef FRONTENDS_MCP_HTTP_LISTENER_H
#define FRONTENDS_MCP_HTTP_LISTENER_H

#include <stdint.h>

/* Prints the endpoint's URL, and serves until a signal. Port 0 is any free one. Gives a status. */
int listen_and_serve(uint16_t port, const char *token);

#endif
