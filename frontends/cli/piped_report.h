/* `-o -`: a report on standard output. */
#ifndef CLI_PIPED_REPORT_H
#define CLI_PIPED_REPORT_H

#include "frontends/cli/arguments.h"

bool wants_piped_report(const struct invocation *call);
/* Runs the operation and prints its report. Gives the answer, which is yours to free. */
pmx_value *run_piped_report(const struct invocation *call, bool json);

#endif
