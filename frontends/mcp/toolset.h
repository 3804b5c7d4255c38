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
const pmx_value *tool_named(const char *name); /* with its prefix; or NULL */
/* The most bytes of JSON that a reply may have. `sized`: the caller chose the number of rows. */
size_t reply_limit(bool sized);

/* A long list in a reply that the operation itself cannot page, so its tool adds `offset`. */
struct paging {
    const char *operation, *list;
    bool from_end; /* the last entries matter most */
};
const struct paging *tool_paging(const pmx_value *operation); /* or NULL */

#endif
