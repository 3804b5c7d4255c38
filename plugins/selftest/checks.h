/* The checks. Each adds one or more verdicts to the reply. */
#ifndef SELFTEST_CHECKS_H
#define SELFTEST_CHECKS_H

#include "plugins/selftest/trial.h"

/* These two say whether it makes sense to go on. */
bool check_backend(struct selftest *test);
bool check_collect(struct selftest *test);
void check_shares(struct selftest *test, const struct trial *trial);
void check_stacks(struct selftest *test);
void check_static(struct selftest *test);
void check_launch(struct selftest *test);
void check_timeout(struct selftest *test);
void check_removal(struct selftest *test);

#endif
