/* What the self-test and its program agree on.
 *
 *   known-shape RECORD CPU_SECONDS ENDING [WORD...]
 *
 * It spends the CPU time in three functions, then exits with the status ENDING or, for "hang",
 * stays with a child until RECORD is removed. Both hold a lock on RECORD for as long as they live.
 * RECORD gets NUL-ended fields: the working folder, the value of KNOWN_VARIABLE and each WORD. At
 * the end RECORD.times gets the CPU seconds of each function, as doubles. Both files must exist and
 * start with the field KNOWN_MARK, which they keep. */
#ifndef SELFTEST_KNOWN_SHAPE_H
#define SELFTEST_KNOWN_SHAPE_H

#define KNOWN_PROGRAM "known-shape"
#define KNOWN_FUNCTIONS 3
#define KNOWN_NAMES                                                                                \
    {                                                                                              \
        "selftest_heavy", "selftest_medium", "selftest_light"                                      \
    }
#define KNOWN_CALLER "selftest_run" /* of those, through one more function */
#define KNOWN_VARIABLE "KNOWN_SHAPE_VALUE"
#define KNOWN_MARK "profmux selftest"
#define KNOWN_HANG "hang"
#define KNOWN_HANG_SEC 60
#define KNOWN_TIMES_SUFFIX ".times"

#define KNOWN_STATIC "known-static" /* a second program, which takes no arguments */
#define KNOWN_STATIC_SEC 0.3
#if defined(__x86_64__) || defined(__aarch64__)
#define KNOWN_STATIC_RUNS 1
#else
#define KNOWN_STATIC_RUNS 0
#endif

#endif
