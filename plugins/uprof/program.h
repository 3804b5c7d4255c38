/* How uprof-real hands the request's program to uProf. */
#ifndef UPROF_PROGRAM_H
#define UPROF_PROGRAM_H

#include "plugins/uprof/call.h"

/* Ends `argv` with the stub or the program, and gives the answer its `stub` or `launch_warning`. */
int add_program(const struct call *call, struct words *argv, pmx_value *answer);
bool is_mpi_launcher(const char *program);

#endif
