/* Finds faults in a program's use of OpenCL, from its API calls: the `findings` table. */
#ifndef COMMON_GPU_RULES_H
#define COMMON_GPU_RULES_H

#include <profmux/plugin.h>
#include <stdbool.h>

/* What is unknown, or does not apply, is 0. */
struct api_call {
    const char *name;
    const char *failure; /* the error's name; NULL after a success */
    uint32_t tid;
    uint32_t count; /* of collapsed calls; 0 means 1 */
    uint64_t start, end;
    uint64_t object; /* its first argument; for clWaitForEvents, the event if there is just one */
    uint64_t made;   /* the object or event that the program now holds */
    uint64_t bytes;  /* of a new buffer */
    bool blocking, polls, out_of_order; /* a command; a query of an event's status; a new queue */
};

struct rules;
/* All rules start switched on. */
struct rules *rules_new(void);
void rules_free_indirect(struct rules **rules);
#define AUTO_RULES __attribute__((cleanup(rules_free_indirect)))

void rules_skip(struct rules *rules, const char *rule);
/* Skips those in the list `skip_rules` of these settings or options. */
void rules_skip_listed(struct rules *rules, const pmx_value *settings);
/* Says that the trace leaves out every call of this function. */
void rules_filtered(struct rules *rules, const char *function);
/* Says that the program may give commands, or share memory, through functions outside the trace. */
void rules_unseen_commands(struct rules *rules);

/* Takes the calls of one process, in any order. */
void rules_add_call(struct rules *rules, const struct api_call *call);
/* `unfinished` says why the trace lacks the process's last calls, or is NULL. */
void rules_end_process(struct rules *rules, const char *unfinished);
/* `origin` is the time that is 0 on the timeline. */
void rules_write(struct rules *rules, pmx_result *result, uint64_t origin);

#endif
