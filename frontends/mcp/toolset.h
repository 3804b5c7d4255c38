/* Which operations are tools, and under which names. */
#ifndef FRONTENDS_MCP_TOOLSET_H
#define FRONTENDS_MCP_TOOLSET_H

#include <profmux/plugin.h>
#include <stdbool.h>

/* Takes the settings of [frontend.mcp], which must last. */
int toolset_configure(const pmx_value *settings);
const char *tool_prefix(void);
/* The declarations of the tools' operations in a fixed order, and NULL past the last. */
const pmx_value *tool_at(size_t index);
const pmx_value *tool_named(const char *name);        /* with its prefix; or NULL */
const pmx_value *tool_of_operation(const char *name); /* or NULL */
/* This frontend's own tool, `describe`; NULL if it is not offered. */
const pmx_value *describing_tool(void);
/* Whether the operation cannot itself page the list that its `pages` names. */
bool tool_adds_offset(const pmx_value *operation);
/* The most bytes of JSON that a reply may have. `sized`: the caller chose the number of rows. */
size_t reply_limit(bool sized);

/* A speller (see marked_names.h) that gives an operation the name of its tool. */
char *spell_as_tool(const pmx_value *operation, const char *name, const char *value);

#endif
