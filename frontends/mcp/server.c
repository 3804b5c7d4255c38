#include "frontends/mcp/server.h"

#include "frontends/mcp/methods.h"
#include <profmux/sdk/values.h>

#include <math.h>

#define CAPABILITIES_KEY "io.modelcontextprotocol/clientCapabilities"
#define LAST_LEGACY_VERSION "2025-11-25"
#define BATCH_VERSION "2025-03-26"
#define MAX_BATCH 100

static const char *const versions[] = {MODERN_VERSION, LAST_LEGACY_VERSION, "2025-06-18",
                                       BATCH_VERSION,  "2024-11-05",        NULL};

const char *known_version(const char *wanted)
{
    const char *const *version = versions;
    while (*version && !same(*version, wanted))
        version++;
    return *version;
}

static pmx_value *introduction(void)
{
    pmx_value *result = pmx_new_map(), *capabilities = pmx_map(result, "capabilities");
    pmx_map(capabilities, "tools");
    pmx_map(capabilities, "resources");
    pmx_map(capabilities, "prompts");
    put_instructions(result);
    return result;
}

static void initialize(struct exchange *exchange)
{
    const char *version = known_version(pmx_text(exchange->params, "protocolVersion", NULL));
    struct session *session = exchange->session;
    if (!session->version)
        session->version =
            version && !same(version, MODERN_VERSION) ? version : LAST_LEGACY_VERSION;
    pmx_value *result = introduction();
    pmx_put_text(result, "protocolVersion", session->version);
    put_server_info(result, "serverInfo");
    exchange_answer(exchange, result);
}

static void discover(struct exchange *exchange)
{
    pmx_value *result = introduction();
    put_words(pmx_list(result, "supportedVersions"), versions);
    exchange_answer(exchange, result);
}

static void ping(struct exchange *exchange)
{
    exchange_answer(exchange, pmx_new_map());
}

static void subscribe(struct exchange *exchange)
{
    if (pmx->value_type(pmx_get(exchange->params, "notifications")) == PMX_MAP)
        exchange_end_subscription(exchange);
    else
        exchange_refuse(exchange, RPC_INVALID_PARAMS, NULL,
                        "subscriptions/listen takes the object notifications");
}

enum era { BOTH_ERAS, LEGACY_ONLY, MODERN_ONLY };

static const struct method {
    const char *name;
    void (*serve)(struct exchange *exchange);
    enum era era;
    bool cacheable;
    bool one_page; /* a list for which no cursor was ever given out */
} methods[] = {
    {"initialize", initialize, .era = LEGACY_ONLY},
    {"ping", ping, .era = LEGACY_ONLY},
    {"server/discover", discover, .era = MODERN_ONLY, .cacheable = true},
    {"subscriptions/listen", subscribe, .era = MODERN_ONLY},
    {"tools/list", tools_list, .cacheable = true, .one_page = true},
    {"tools/call", tools_call, .era = BOTH_ERAS},
    {"resources/list", resources_list, .cacheable = true},
    {"resources/templates/list", resources_list_templates, .cacheable = true, .one_page = true},
    {"resources/read", resources_read, .cacheable = true},
    {"prompts/list", prompts_list, .cacheable = true, .one_page = true},
    {"prompts/get", prompts_get, .era = BOTH_ERAS},
};

static const struct method *find_method(const char *name, bool modern)
{
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (same(methods[i].name, name) && methods[i].era != (modern ? LEGACY_ONLY : MODERN_ONLY))
            return &methods[i];
    return NULL;
}

static void refuse_version(struct exchange *exchange, const char *version)
{
    pmx_value *data = pmx_new_map();
    put_words(pmx_list(data, "supported"), versions);
    put_printf(data, "requested", "%.80s", version);
    exchange_refuse(exchange, RPC_UNSUPPORTED_VERSION, data, "Unsupported protocol version '%.80s'",
                    version);
}

static void route(struct exchange *exchange, const char *name)
{
    const pmx_value *meta = pmx_get(exchange->params, "_meta");
    const char *version = pmx_text(meta, VERSION_KEY, NULL);
    bool legacy = exchange->session->version || find_method(name, true) == NULL;
    exchange->modern = pmx_get(meta, VERSION_KEY) || !legacy;
    const struct method *method = find_method(name, exchange->modern);

    if (version && !known_version(version)) {
        refuse_version(exchange, version);
    } else if (!method) {
        exchange_refuse(exchange, RPC_METHOD_NOT_FOUND, NULL, "Unknown method '%.80s'", name);
    } else if (exchange->modern &&
               (!version || pmx->value_type(pmx_get(meta, CAPABILITIES_KEY)) != PMX_MAP)) {
        exchange_refuse(exchange, RPC_INVALID_PARAMS, NULL,
                        "Put the string " VERSION_KEY " and the object " CAPABILITIES_KEY
                        " into params._meta, or leave both out and send initialize first");
    } else if (method->one_page && *pmx_text(exchange->params, "cursor", "")) {
        exchange_refuse(exchange, RPC_INVALID_PARAMS, NULL,
                        "This list has one page: send no cursor");
    } else {
        exchange->routed = true;
        exchange->cacheable = method->cacheable;
        method->serve(exchange);
    }
}

/* Request ids and progress tokens are strings or integers. */
static char *read_id(struct span value)
{
    char *id = span_id(value);
    double number = id && *id != '"' ? strtod(id, NULL) : 0;
    if (number == floor(number))
        return id;
    free(id);
    return NULL;
}

static const char *request_fault(const pmx_value *message, const char *id)
{
    if (pmx->value_type(message) != PMX_MAP)
        return "A message must be a JSON object";
    if (!same(pmx_text(message, "jsonrpc", NULL), "2.0"))
        return "jsonrpc must be \"2.0\"";
    if (!pmx_text(message, "method", NULL))
        return "method must be a string";
    return id ? NULL : "id must be an integer, or a string of at most 1024 bytes";
}

static void handle_message(struct session *session, struct response *response, struct span text,
                           const pmx_value *message)
{
    const char *method = pmx_text(message, "method", NULL);
    const pmx_value *params = pmx_get(message, "params");
    if (method && !pmx_get(message, "id")) {
        if (same(method, "notifications/cancelled")) {
            AUTO_FREE char *target = read_id(span_member(span_member(text, "params"), "requestId"));
            calls_withdraw(&session->calls, target);
        }
        return;
    }
    /* Answering a stray response could start an endless exchange of errors. */
    if (!method && (pmx_get(message, "result") || pmx_get(message, "error")))
        return;

    struct exchange *exchange = exchange_open(session, response, read_id(span_member(text, "id")));
    const char *fault = request_fault(message, exchange->call.id);
    if (fault) {
        exchange_refuse(exchange, RPC_INVALID_REQUEST, NULL, "%s", fault);
    } else if (pmx->value_type(params) != PMX_MAP && pmx->value_type(params) != PMX_NULL) {
        exchange_refuse(exchange, RPC_INVALID_PARAMS, NULL, "params must be a JSON object");
    } else {
        if (pmx_get(pmx_get(params, "_meta"), "progressToken")) {
            struct span meta = span_member(span_member(text, "params"), "_meta");
            exchange->progress_token = read_id(span_member(meta, "progressToken"));
        }
        exchange->params = pmx->value_copy(params);
        route(exchange, method);
    }
}

void mcp_reject(const struct outlet *outlet, struct span text, enum rpc_error code,
                const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *reason = xvasprintf(format, args);
    va_end(args);
    struct response *response = response_open(outlet, false);
    exchange_refuse(exchange_open(NULL, response, read_id(span_member(text, "id"))), code, NULL,
                    "%s", reason);
    response_close(response);
}

void mcp_reject_unreadable(const struct outlet *outlet, struct span text, const pmx_value *error)
{
    mcp_reject(outlet, text, RPC_PARSE_ERROR, "%s. %s", pmx_text(error, "message", ""),
               pmx_text(error, "hint", ""));
}

void mcp_receive(struct session *session, const struct outlet *outlet, struct span text,
                 const pmx_value *message)
{
    bool batch = pmx->value_type(message) == PMX_LIST;
    size_t count = pmx_count(message);
    if (batch && (!same(session->version, BATCH_VERSION) || !count || count > MAX_BATCH)) {
        mcp_reject(outlet, text, RPC_INVALID_REQUEST,
                   "Send one JSON object at a time. Only protocol version " BATCH_VERSION
                   " has batches, here of 1 to %d messages",
                   MAX_BATCH);
        return;
    }
    struct response *response = response_open(outlet, batch);
    if (batch) {
        struct span item_text = {0};
        PMX_EACH (item, message) {
            item_text = span_next(text, item_text);
            handle_message(session, response, item_text, item);
        }
    } else {
        handle_message(session, response, text, message);
    }
    response_close(response);
}
