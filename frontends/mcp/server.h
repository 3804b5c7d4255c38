/* The Model Context Protocol over any transport, in both eras: with a handshake, and with a version
 * in each request. It needs toolset_configure() first. */
#ifndef FRONTENDS_MCP_SERVER_H
#define FRONTENDS_MCP_SERVER_H

#include "frontends/common/span.h"
#include "frontends/mcp/exchange.h"

#define MODERN_VERSION "2026-07-28"
#define VERSION_KEY "io.modelcontextprotocol/protocolVersion" /* in a request's `_meta` */

const char *known_version(const char *wanted); /* or NULL */

/* Each of these answers `text` through `outlet`, now or later. */

/* `message` is the parsed text. `session` must last until the answer. */
void mcp_receive(struct session *session, const struct outlet *outlet, struct span text,
                 const pmx_value *message);
void mcp_reject(const struct outlet *outlet, struct span text, enum rpc_error code,
                const char *format, ...) PRINTF_LIKE(4, 5);
/* For a text that could not be parsed, with `error` {message, hint}. */
void mcp_reject_unreadable(const struct outlet *outlet, struct span text, const pmx_value *error);

#endif
