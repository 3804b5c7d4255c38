/* Finds source files that are not what was compiled: by the checksum that DWARF 5 may have, and
 * otherwise by being newer than their module. */
#ifndef COMMON_SYMBOLS_STALE_SOURCES_H
#define COMMON_SYMBOLS_STALE_SOURCES_H

#include "plugins/common/symbols/symbol_file.h"

void list_stale_sources(struct symbols *symbols, pmx_result *result); /* in `stale_sources` */

#endif
