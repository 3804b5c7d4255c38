/* Tells the profilers' files apart, and reads one of them or a folder of them. */
#ifndef AMD_GPU_IMPORT_H
#define AMD_GPU_IMPORT_H

#include "plugins/amd-gpu/session.h"

int32_t recognise(const char *path, const char *head, size_t length);
int import(const char *path, pmx_result *result);
/* Adds the paths of the files that it read, below the folder, to `names`: the best one first. */
int read_folder(struct session *session, const char *folder, struct words *names);

#endif
