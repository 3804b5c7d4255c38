/* The bounds of functions, from the unwind table that even a stripped file keeps. */
#ifndef COMMON_SYMBOLS_EH_FRAME_H
#define COMMON_SYMBOLS_EH_FRAME_H

#include "plugins/common/symbols/spans.h"

#include <libelf.h>

void eh_frame_functions(Elf *elf, struct spans *functions);

#endif
