/* The standard input that a program shares with us, when it is launched more than once. */
#ifndef CORE_RUN_INPUT_H
#define CORE_RUN_INPUT_H

#include <stdbool.h>

/* Before each launch: a file goes back to where the first launch found it. */
void input_rewind(void);
/* Whether a later launch has missed what a pipe gave the first. */
bool input_was_missed(void);

#endif
