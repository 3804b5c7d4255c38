/* The bounds of functions, from the unwind table that even a stripped file keeps. */
#ifndef NATIVE_UNWINDING_EH_FRAME_H
#define NATIVE_UNWINDING_EH_FRAME_H

#include "plugins/native/naming/spans.h"

#include <libelf.h>

void eh_frame_functions(Elf *elf, struct spans *functions);

#endif
