#include "frontends/mcp-http/clients.h"

#include "frontends/common/random_name.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

struct client *client_new(void)
{
    struct client *client = xmalloc(sizeof *client);
    *client = (struct client){.holders = 1, .last_seen = monotonic_seconds()};
    return client;
}

void client_release(struct client *client)
{
    if (!client || --client->holders)
        return;
    free(client->id);
    free(client);
}

struct client *clients_find(struct clients *clients, const char *id)
{
    for (size_t i = 0; i < MAX_SESSIONS; i++) {
        struct client *client = clients->items[i];
        if (client && same(client->id, id)) {
            client->holders++;
            client->last_seen = monotonic_seconds();
            return client;
        }
    }
    return NULL;
}

static void vacate(struct client **place)
{
    if (*place)
        calls_withdraw_all(&(*place)->session.calls);
    client_release(*place);
    *place = NULL;
}

/* An empty place, else that of the client which has been idle longest, else NULL. */
static struct client **spare_place(struct clients *clients)
{
    struct client **oldest = NULL;
    for (struct client **place = clients->items; place < clients->items + MAX_SESSIONS; place++) {
        if (!*place)
            return place;
        bool idle = !(*place)->session.calls.count;
        if (idle && (!oldest || (*place)->last_seen < (*oldest)->last_seen))
            oldest = place;
    }
    return oldest;
}

bool clients_add(struct clients *clients, struct client *client)
{
    struct client **place = spare_place(clients);
    if (!place)
        return false;
    vacate(place);
    *place = client;
    client->id = random_name();
    client->holders++;
    return true;
}

void clients_remove(struct clients *clients, struct client *client)
{
    for (size_t i = 0; i < MAX_SESSIONS; i++)
        if (clients->items[i] == client)
            vacate(&clients->items[i]);
}

void clients_clear(struct clients *clients)
{
    for (size_t i = 0; i < MAX_SESSIONS; i++)
        vacate(&clients->items[i]);
}
