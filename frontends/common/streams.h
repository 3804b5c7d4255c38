/* Takes the standard streams for a protocol, so that nothing else can read or write them. */
#ifndef FRONTENDS_COMMON_STREAMS_H
#define FRONTENDS_COMMON_STREAMS_H

#include <stdbool.h>

#define EXIT_USAGE 2

/* For a frontend without arguments. Gives -1 if there are none, else prints `usage` and gives the
 * exit status. */
int refuse_arguments(int argc, char **argv, const char *usage);
/* Moves standard input and output to descriptors that no child gets. From then on standard input
 * is /dev/null, and standard output is standard error. */
int take_streams(int *input, int *output);
/* Prints the last failure, and gives the exit status. */
int report_failure(void);

#endif
