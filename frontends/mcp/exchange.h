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
    RPC_UNSUPPORTED_VERSION = -32022
};

/* Gathers the answers to an array of requests, and sends them as one when the last is in. */
struct batch;
struct batch *batch_open(void);
void batch_close(struct batch *batch);

struct exchange;
typedef void exchange_finish(struct exchange *exchange, const pmx_value *reply,
                             const pmx_value *error);

struct exchange {
    struct call call;
    struct batch *batch;
    bool modern;          /* it named its protocol version, so it needs no handshake */
    bool cacheable;       /* a modern result must say for how long */
    pmx_value *params;    /* owned */
    char *progress_token; /* as JSON, or NULL; owned */
    double progress;
    exchange_finish *finish;
};

/* Takes over `id`, which is JSON or NULL. `batch` may be NULL. */
struct exchange *exchange_open(char *id, struct batch *batch);
/* Runs an operation. `finish` must end the exchange, and is not called if the client cancels. */
void exchange_start(struct exchange *exchange, const char *operation, const pmx_value *params,
                    exchange_finish *finish);

/* Each of these ends the exchange and frees it, with `result` or `data` (which may be NULL). */
void exchange_answer(struct exchange *exchange, pmx_value *result);
void exchange_refuse(struct exchange *exchange, enum rpc_error code, pmx_value *data,
                     const char *format, ...) PRINTF_LIKE(4, 5);
/* For subscriptions/listen: grants no notification, and so ends the stream at once. */
void exchange_end_subscription(struct exchange *exchange);
void exchange_drop(struct exchange *exchange);

void put_server_info(pmx_value *parent, const char *key);

#endif
