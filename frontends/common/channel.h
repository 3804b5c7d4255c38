/* A conversation in lines of JSON. It never blocks on the client, so deadlines, cancellation and
 * signals work whatever the client does. */
#ifndef FRONTENDS_COMMON_CHANNEL_H
#define FRONTENDS_COMMON_CHANNEL_H

#include "frontends/common/calls.h"
#include "frontends/common/span.h"

#include <profmux/plugin.h>

#define MAX_MESSAGE_BYTES (1 << 20)
void fail_too_long(void);

struct channel;

struct protocol {
    /* Gets each line that is not blank, with either its `message` or an `error` {code, message,
     * hint}. Of a line past MAX_MESSAGE_BYTES it gets only the start. */
    void (*on_line)(struct channel *channel, void *client, struct span line,
                    const pmx_value *message, const pmx_value *error);
    /* The end of input means that the client has left. Otherwise all work is finished first. */
    bool ends_with_input;
};

/* Returns when the conversation is over and no work is left: true unless a signal or a closed
 * output ended it. `client` is for on_line(), and `calls` are those that it starts. */
bool channel_run(const struct protocol *protocol, void *client, struct calls *calls, int input,
                 int output);
void channel_send(struct channel *channel, const char *json);
/* The client is behind with reading, so anything optional is better left unsent. */
bool channel_congested(const struct channel *channel);

#endif
