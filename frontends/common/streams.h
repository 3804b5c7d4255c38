/* Takes the standard streams for a protocol, so that nothing else can read or write them. */
#ifndef FRONTENDS_COMMON_STREAMS_H
#define FRONTENDS_COMMON_STREAMS_H

#define EXIT_USAGE 2

/* The body of serve() for a frontend without arguments: gives the exit status. `converse` gets
 * standard input and output as descriptors that no child has, and returns a status. Meanwhile
 * standard input is /dev/null, and standard output is standard error. */
int serve_streams(int argc, char **argv, const char *usage, int (*converse)(int input, int output));
/* Makes a write to a closed pipe or socket an error, for this process alone. */
void survive_closed_pipes(void);
/* Prints the last fail() on standard error, and gives the exit status. */
int report_failure(void);

#endif
