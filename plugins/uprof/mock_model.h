/* An imagined solver, which takes 10 s of CPU time on two threads in the profile `baseline`. */
#ifndef UPROF_MOCK_MODEL_H
#define UPROF_MOCK_MODEL_H

#include "plugins/uprof/mock.h"

#define LIBC "/usr/lib/x86_64-linux-gnu/libc.so.6"
#define LIBM "/usr/lib/x86_64-linux-gnu/libm.so.6"
#define KERNEL "[kernel.kallsyms]"
#define CYCLES "CYCLES_NOT_IN_HALT"
#define INSTRUCTIONS "RETIRED_INST"
#define MAIN_THREAD_SHARE 0.6
#define MOCK_PID 1000
#define MOCK_FUNCTIONS 12 /* the last is main, which calls the others */

extern const struct mock_function {
    const char *name, *module; /* NULL for the program itself */
    double seconds, ipc;
} mock_functions[MOCK_FUNCTIONS];

struct config {
    const char *name, *title, *events;
};

struct model {
    const char *target;
    const struct config *config;
    double hottest_factor; /* what the profile does to the first function */
    struct words events;
    bool has_stacks;
    size_t cutoff; /* of a report */
};

struct model read_model(const pmx_value *run);
void model_free(struct model *model);
#define AUTO_MODEL __attribute__((cleanup(model_free)))

bool is_ratio(const char *event);
double count_of(const struct model *model, const char *event, size_t function);
const char *module_of(const struct model *model, size_t function);

#endif
