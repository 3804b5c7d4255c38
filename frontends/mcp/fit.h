/* Cutting a reply to a size, so that what is small stays whole. */
#ifndef FRONTENDS_MCP_FIT_H
#define FRONTENDS_MCP_FIT_H

#include <profmux/plugin.h>

size_t json_size(const pmx_value *value);
/* A copy whose JSON has at most `limit` bytes, or is one short word; yours to free. Lists lose
 * their last entries and texts their middle. The members of a record share the room. */
pmx_value *fit_value(const pmx_value *value, size_t limit);

#endif
