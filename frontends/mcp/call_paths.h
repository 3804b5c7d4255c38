/* Shortening the call paths of a reply. They are read from their inner end, where other lists are
 * cut, and the user's own frames tell most. */
#ifndef FRONTENDS_MCP_CALL_PATHS_H
#define FRONTENDS_MCP_CALL_PATHS_H

#include <profmux/plugin.h>

/* `records` is a map or a list of maps, which have the declared `fields`. A path's declaration has
 * `call_path`: the name of the field with the positions of the user's frames in it. */
void shorten_call_paths(pmx_value *records, const pmx_value *fields);

#endif
