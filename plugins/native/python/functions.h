/* The Python functions that samples passed through, as sites that the namer can name. Each source
 * file is a module, so that functions of one name in two files stay apart. */
#ifndef NATIVE_PYTHON_FUNCTIONS_H
#define NATIVE_PYTHON_FUNCTIONS_H

#include "plugins/native/python/stack.h"
#include "plugins/native/sampling/tasks.h"

#define NO_PYTHON_CODE "[interpreter]"
#define STACK_NOT_READ "[python stack not read]"

struct functions {
    struct records scripts, sites;
    struct strings paths;
    uint32_t frame_flags;
};

void functions_init(struct functions *functions, bool call_graph);
void functions_free(struct functions *functions);
struct site functions_site(struct functions *functions, const struct python_frame *frame);
struct site functions_mark(struct functions *functions, const char *name); /* a made-up function */

#endif
