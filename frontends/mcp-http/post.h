/* One HTTP request and its response: a JSON object, or a stream of events where notifications come
 * before the answer. Its connection sleeps while there is nothing to send. */
#ifndef FRONTENDS_MCP_HTTP_POST_H
#define FRONTENDS_MCP_HTTP_POST_H

#include "frontends/mcp-http/clients.h"

#include <microhttpd.h>

#define SESSION_HEADER "Mcp-Session-Id"

/* It lasts until both its connection and its work are done with it. */
struct post {
    struct MHD_Connection *connection; /* NULL once that is done */
    struct buf body;
    bool dispatched;
    /* Whoever dispatches it may set these. */
    struct client *client; /* held */
    unsigned status;       /* in place of the one that the answer implies */

    struct buf unsent;
    bool working, streaming, asleep, hung_up;
};

struct post *post_open(struct MHD_Connection *connection);
const char *post_header(const struct post *post, const char *name); /* or NULL */
/* The way to its response. Whoever takes it must answer through it. */
struct outlet post_outlet(struct post *post);
/* Queues the response, or lets the connection sleep until there is one. */
enum MHD_Result post_respond(struct post *post);
void post_close(struct post *post); /* by its connection */

#endif
