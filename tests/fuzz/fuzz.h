/* What libFuzzer calls, and what the targets here do with a result that was accepted. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "core/result/result.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A file in the working folder that holds these bytes. */
const char *input_file(const uint8_t *data, size_t size);
/* Aborts unless the result can be stored and read back. Then runs the reports on it. */
void exercise(pmx_result *result);

#endif
