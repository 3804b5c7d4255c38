/* Resources for the files that operations write, so that a client on another host can have them. A
 * link is a random name that this server gave out: no URI reaches any other file. */
#ifndef FRONTENDS_MCP_FILE_LINKS_H
#define FRONTENDS_MCP_FILE_LINKS_H

#include <profmux/plugin.h>

#define FILE_LINK_ROOT "profmux://files/"

/* Adds to the list `content` a link to each file that the reply names in a field whose `role` is
 * `output`. */
void add_file_links(pmx_value *content, const pmx_value *operation, const pmx_value *reply);
/* Adds `mimeType`, and `text` or `blob`, to the map `contents`. Gives a status. */
int read_file_link(const char *uri, pmx_value *contents);

#endif
