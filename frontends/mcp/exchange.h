/* One JSON-RPC request, from its arrival to its answer. */
#ifndef FRONTENDS_MCP_EXCHANGE_H
#define FRONTENDS_MCP_EXCHANGE_H

#include "frontends/common/calls.h"
#include <profmux/sdk/buf.h>

enum rpc_error {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL_ERROR = -32603,
    RPC_RESOURCE_NOT_FOUND = -32002,
    RPC_HEADER_MISMATCH = -32020,
    RPC_UNSUPPORTED_VERSION = -32022
};

/* What one client has agreed on, and has running. It starts as {0}. */
struct session {
    const char *version; /* by `initialize`, or NULL */
    struct calls calls;
};

/* A transport's way back to the sender of one message. `link` is the transport's own. */
struct outlet {
    void (*notify)(void *link, const char *json);
    /* Called exactly once, and last. `json` is NULL where nothing is to be answered. `rejection` is
     * the code of an error that kept the request from its method, or 0. */
    void (*answer)(void *link, const char *json, enum rpc_error rejection);
    bool (*congested)(void *link); /* anything optional is better left unsent */
    void *link;
};

/* The answer to one message, or to a batch of them. It is sent once it is closed and its last
 * exchange has ended. */
struct response;
struct response *response_open(const struct outlet *outlet, bool batch);
void response_close(struct response *response);

struct exchange;
typedef void exchange_finish(struct exchange *exchange, const pmx_value *reply,
                             const pmx_value *error);

struct exchange {
    struct call call;
    struct session *session;
    struct response *response;
    bool routed;          /* it has reached its method */
    bool modern;          /* it named its protocol version, so it needs no handshake */
    bool cacheable;       /* a modern result must say for how long */
    pmx_value *params;    /* owned */
    char *progress_token; /* as JSON, or NULL; owned */
    double progress;
    exchange_finish *finish;
};

/* Takes over `id`, which is JSON or NULL. */
struct exchange *exchange_open(struct session *session, struct response *response, char *id);
/* Runs an operation. `finish` must end the exchange, and is not called if the client cancels. */
void exchange_start(struct exchange *exchange, const char *operation, const pmx_value *params,
                    exchange_finish *finish);

/* Each of these ends the exchange and frees it, with `result` or `data` (which may be NULL). */
void exchange_answer(struct exchange *exchange, pmx_value *result);
void exchange_refuse(struct exchange *exchange, enum rpc_error code, pmx_value *data,
                     const char *format, ...) PRINTF_LIKE(4, 5);
/* For subscriptions/listen: grants no notification, and so ends the stream at once. */
void exchange_end_subscription(struct exchange *exchange);

void put_server_info(pmx_value *parent, const char *key);

#endif
