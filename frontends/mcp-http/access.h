/* Who may talk to the server, judged by a request's headers. */
#ifndef FRONTENDS_MCP_HTTP_ACCESS_H
#define FRONTENDS_MCP_HTTP_ACCESS_H

#include <stdbool.h>

/* Each header may be NULL. A web page can reach a loopback port through a name of its own, which
 * then shows in these two. Any port passes, since a tunnel may have another. */
bool is_from_loopback(const char *host, const char *origin);
bool shows_token(const char *authorization, const char *token);

#endif
