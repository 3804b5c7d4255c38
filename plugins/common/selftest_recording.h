/* During a self-test, this variable names a folder in which this backend records its tool. */
#ifndef COMMON_SELFTEST_RECORDING_H
#define COMMON_SELFTEST_RECORDING_H

#define SELFTEST_RECORDING "PROFMUX_SELFTEST_RECORDING"
#define SELFTEST_RECORDER "uprof-real"

#endif
