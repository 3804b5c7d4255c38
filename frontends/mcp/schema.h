/* An operation's declaration as the definition of an MCP tool. */
#ifndef FRONTENDS_MCP_SCHEMA_H
#define FRONTENDS_MCP_SCHEMA_H

#include <profmux/plugin.h>

/* Fills the map `tool` for tool_at(index). */
void define_tool(pmx_value *tool, size_t index);
/* Removes the null fields that the output schema does not allow. */
void conform_reply(const pmx_value *operation, pmx_value *reply);

#endif
