/* The part of a reply that a client gets at once. */
#ifndef FRONTENDS_MCP_PAGE_H
#define FRONTENDS_MCP_PAGE_H

#include <profmux/plugin.h>

/* A copy of the reply of `operation` to `arguments`, within `limit` bytes of JSON; yours to free.
 * If it was cut, its last note says what is missing and how to get it. */
pmx_value *reply_page(const pmx_value *operation, const pmx_value *arguments,
                      const pmx_value *reply, size_t limit);

#endif
