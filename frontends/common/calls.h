/* The operations that a client has asked for and that have not ended yet. */
#ifndef FRONTENDS_COMMON_CALLS_H
#define FRONTENDS_COMMON_CALLS_H

#include <profmux/plugin.h>
#include <stdbool.h>

#define DEFAULT_TIMEOUT_SEC 300

/* The caller owns it and sets the first three fields. It must last until on_done. */
struct call {
    char *id;                                                          /* as JSON, or NULL */
    void (*on_progress)(struct call *call, const pmx_value *progress); /* throttled */
    void (*on_done)(struct call *call, const pmx_value *reply, const pmx_value *error);

    bool withdrawn; /* by calls_withdraw() */
    bool lengthy;
    uint64_t handle;
    double next_progress;
    struct call *next;
};

void call_start(struct call *call, const char *operation, const pmx_value *params);
size_t calls_open(void);
/* Cancels the calls with that id, and says whether there were any. */
bool calls_withdraw(const char *id);
/* Cancels those that measure, or wait for a measurement. */
void calls_cancel_lengthy(void);
bool calls_all_lengthy(void);

#endif
