/* A model pays for every byte that it reads. These leave out of a reply what tells it nothing. */
#ifndef FRONTENDS_MCP_CONCISE_H
#define FRONTENDS_MCP_CONCISE_H

#include <profmux/plugin.h>

/* A copy in which percentages have two decimals, and other fractions four significant digits; yours
 * to free. Whole numbers stay. */
pmx_value *rounded_copy(const pmx_value *value);
/* A copy whose rows have no empty members, give each path whole only once, and lose the middle of
 * a very long function name; yours to free. */
pmx_value *concise_copy(const pmx_value *reply);

#endif
