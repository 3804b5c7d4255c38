/* The rules of MCP's Streamable HTTP transport: which requests are taken, and for which client. */
#ifndef FRONTENDS_MCP_HTTP_ENDPOINT_H
#define FRONTENDS_MCP_HTTP_ENDPOINT_H

#include "frontends/mcp-http/post.h"

#define ENDPOINT_PATH "/mcp"

struct endpoint {
    const char *token;
    struct clients clients;
};

/* Answers a request that its headers rule out, which is then `dispatched`. */
void screen_request(const struct endpoint *endpoint, struct post *post, const char *method,
                    const char *path);
/* For one that has passed, once its body is in. */
void dispatch_request(struct endpoint *endpoint, struct post *post, const char *method);

#endif
