/* What the files of a program that has just run tell about its instructions. */
#ifndef CALLGRIND_BINARIES_H
#define CALLGRIND_BINARIES_H

#include "plugins/callgrind/decode.h"

#include <profmux/plugin.h>

struct binaries;

struct binaries *binaries_new(void);
void binaries_free(struct binaries *binaries);

const char *binaries_build_id(struct binaries *binaries, const char *path); /* "" if unknown */
/* False if the file or the instruction cannot be read. */
bool binaries_decode(struct binaries *binaries, const char *path, uint64_t address,
                     struct work *work);
/* Stores the code that `annotate` shows. */
void binaries_keep_code(struct binaries *binaries, pmx_result *result);

#endif
