/* The files that valgrind writes during a run. When a process executes another program, valgrind
 * starts anew with the same file names, so each file is moved away as soon as it is whole. */
#ifndef CALLGRIND_DUMPS_H
#define CALLGRIND_DUMPS_H

#include <profmux/sdk/values.h>

#define DUMP_PREFIX "callgrind.out."

struct dumps {
    char *folder;         /* holds the other three */
    char *written, *logs; /* where valgrind is to write its counts and its messages */
    char *kept;           /* callgrind.out.1, .2 and so on, in the order of writing */
    int watch;            /* readable when there is something to gather */
    size_t count, lost;
    double instructions, bytes; /* so far */
};

int dumps_open(struct dumps *dumps);
void dumps_close(struct dumps *dumps);
#define AUTO_DUMPS __attribute__((cleanup(dumps_close)))

void dumps_gather(struct dumps *dumps);
char *dump_path(const struct dumps *dumps, size_t number); /* from 1; yours to free */

#endif
