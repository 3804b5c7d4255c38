/* A result as one file. docs/architecture.md gives the layout. */
#ifndef CORE_RESULT_FILE_H
#define CORE_RESULT_FILE_H

#include "core/result/result.h"

bool is_result_file(const char *head, size_t length);
uint64_t result_checksum(const char *bytes, size_t length);
int result_write(pmx_result *result, int fd);
pmx_result *result_decode(const char *bytes, size_t length);
pmx_result *result_read(const char *path);
/* Only the facts, which is quick. With `mention`, sound ones that lack it are an empty map. */
pmx_value *result_read_facts(const char *path, const char *mention);

#endif
