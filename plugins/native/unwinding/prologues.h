/* Finds a frame's return address from its function's prologue, on x86-64. That serves code with
 * neither an unwind table nor frame pointers, such as musl, and a blocked thread, whose frame
 * pointer is unknown. A word counts only if it follows a call that fits, since a stack is full of
 * old return addresses. */
#ifndef NATIVE_UNWINDING_PROLOGUES_H
#define NATIVE_UNWINDING_PROLOGUES_H

#include "plugins/native/sampling/tasks.h"
#include "plugins/native/unwinding/frame.h"

/* A thread that is being unwound, at one of its frames. */
struct walk {
    struct tasks *tasks;
    struct process *process;
    struct site site;
    bool interrupted; /* the site is where it was stopped, not a call */
    struct registers registers;
    struct stack stack;
};

struct prologues *prologues_new(const struct module *module);
void prologues_free(struct prologues *prologues);

/* STEP_NO_TABLE where the frame pointer is the best that is left to try. */
enum step prologue_step(struct prologues *prologues, struct walk *walk);
/* For a function that is known to have a frame record. */
void recover_frame_pointer(struct prologues *prologues, struct walk *walk);
enum frame_kind prologue_frame_kind(struct prologues *prologues, uint64_t address);

#endif
