/* An operation's declaration as the definition of an MCP tool. */
#ifndef FRONTENDS_MCP_SCHEMA_H
#define FRONTENDS_MCP_SCHEMA_H

#include <profmux/plugin.h>

/* Fills the map `tool` with its entry in the list of tools. */
void define_tool(pmx_value *tool, const pmx_value *operation);
/* Fills the reply of the tool `describe`, with what that entry leaves out. */
void describe_tool(pmx_value *reply, const pmx_value *operation);
/* Removes the null fields that the output schema does not allow. */
void conform_reply(const pmx_value *operation, pmx_value *reply);

#endif
