/* What becomes of an answer, {reply, error}: its output and its exit status. */
#ifndef CLI_OUTCOME_H
#define CLI_OUTCOME_H

#include <profmux/sdk/values.h>

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_REGRESSION = 3,
    EXIT_PROGRAM_FAILED = 4
};

/* `operation` is NULL for a command line that could not be read. */
enum exit_status exit_status_of(const pmx_value *operation, const pmx_value *answer);
/* The object that --json prints: the reply, with the error as a member. Yours to free. */
pmx_value *answer_as_object(const pmx_value *answer);
/* Its warnings and its error, on standard error. */
void print_problems(const pmx_value *answer);
void print_answer(const pmx_value *operation, const pmx_value *params, const pmx_value *answer);

#endif
