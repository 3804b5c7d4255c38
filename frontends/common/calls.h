/* The operations that a client has asked for and that have not ended yet. */
#ifndef FRONTENDS_COMMON_CALLS_H
#define FRONTENDS_COMMON_CALLS_H

#include <profmux/plugin.h>
#include <stdbool.h>

#define DEFAULT_TIMEOUT_SEC 300
#define MAX_OPEN_CALLS 1024 /* of one client */

/* Those of one client. It starts as {0}, and must outlast them. */
struct calls {
    struct call *first;
    size_t count;
};

/* The caller owns it and sets the first three fields. It must last until on_done. */
struct call {
    char *id;                                                          /* as JSON, or NULL */
    void (*on_progress)(struct call *call, const pmx_value *progress); /* throttled */
    void (*on_done)(struct call *call, const pmx_value *reply, const pmx_value *error);

    struct calls *owner;
    const pmx_value *operation; /* NULL if there is none of that name */
    bool withdrawn;             /* the client has cancelled it */
    uint64_t handle;
    double next_progress;
    struct call *next;
};

/* Runs an operation within its `served_limits`. `params` may be NULL. */
void call_start(struct calls *calls, struct call *call, const char *operation,
                const pmx_value *params);
/* Cancels the calls with that id, and says whether there were any. */
bool calls_withdraw(struct calls *calls, const char *id);
void calls_withdraw_all(struct calls *calls);
/* Cancels those that measure, or wait for a measurement. */
void calls_cancel_lengthy(const struct calls *calls);
bool calls_all_lengthy(const struct calls *calls);

#endif
