/* The methods that serve operations. Each ends its exchange, now or later. */
#ifndef FRONTENDS_MCP_METHODS_H
#define FRONTENDS_MCP_METHODS_H

#include "frontends/mcp/exchange.h"

void tools_list(struct exchange *exchange);
void tools_call(struct exchange *exchange);
void resources_list(struct exchange *exchange);
void resources_list_templates(struct exchange *exchange);
void resources_read(struct exchange *exchange);
void prompts_list(struct exchange *exchange);
void prompts_get(struct exchange *exchange);

/* Adds `instructions`: what a client tells its model about this server. */
void put_instructions(pmx_value *result);

#endif
