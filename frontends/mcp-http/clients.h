/* The clients of the server. Each has a session of its own, so their request ids never collide. */
#ifndef FRONTENDS_MCP_HTTP_CLIENTS_H
#define FRONTENDS_MCP_HTTP_CLIENTS_H

#include "frontends/mcp/exchange.h"

#define MAX_SESSIONS 256

struct client {
    struct session session;
    char *id; /* its Mcp-Session-Id; NULL if it lasts for one request */
    size_t holders;
    double last_seen;
};

/* Those that have an id. It starts as {0}. */
struct clients {
    struct client *items[MAX_SESSIONS];
};

/* What these two give is held, until client_release(). */
struct client *client_new(void);
struct client *clients_find(struct clients *clients, const char *id); /* or NULL */
void client_release(struct client *client);                           /* takes NULL */

/* Gives it an id, if need be in place of the one that has been idle longest. False if none is. */
bool clients_add(struct clients *clients, struct client *client);
/* Ends its session, and cancels its calls. */
void clients_remove(struct clients *clients, struct client *client);
void clients_clear(struct clients *clients);

#endif
