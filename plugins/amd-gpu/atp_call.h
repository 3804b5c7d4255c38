/* One entry of an .atp file's API trace: `RESULT = name ( argument;argument;... )`. */
#ifndef AMD_GPU_ATP_CALL_H
#define AMD_GPU_ATP_CALL_H

#include "plugins/common/gpu/rules.h"

struct atp_call {
    struct api_call call;  /* without its thread and times */
    const char *result;    /* the return code's name, or NULL */
    const char *many_made; /* a list of handles, or NULL */
};

/* The texts point into `line`, which is changed. False if it is no entry. */
bool parse_atp_call(char *line, struct atp_call *entry);
/* A handle like `0x1f` or `[0x1f]`; 0 for `NULL`. */
uint64_t parse_handle(const char *text);

#endif
