/* A conversation in lines of JSON. It never blocks on the client, so deadlines, cancellation and
 * signals work whatever the client does. */
#ifndef FRONTENDS_COMMON_CHANNEL_H
#define FRONTENDS_COMMON_CHANNEL_H

#include "frontends/common/span.h"

#include <profmux/plugin.h>

#define MAX_LINE_BYTES (1 << 20)

struct protocol {
    /* Gets each line that is not blank, with either its `message` or an `error` {code, message,
     * hint}. Of a line past MAX_LINE_BYTES it gets only the start. */
    void (*on_line)(struct span line, const pmx_value *message, const pmx_value *error);
    /* The end of input means that the client has left. Otherwise all work is finished first. */
    bool ends_with_input;
};

/* Returns when the conversation is over and no work is left: true unless a signal or a closed
 * output ended it. */
bool channel_run(const struct protocol *protocol, int input, int output);
void channel_send(const char *json);
/* The client is behind with reading, so anything optional is better left unsent. */
bool channel_congested(void);

#endif
