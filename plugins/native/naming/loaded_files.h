/* What a live process can tell of the files that it has loaded. */
#ifndef NATIVE_NAMING_LOADED_FILES_H
#define NATIVE_NAMING_LOADED_FILES_H

#include "plugins/native/sampling/sample.h"
#include <profmux/sdk/intern.h>

#define DELETED_MARK " (deleted)"

/* The mappings of files, executable or not, in the order of addresses. Starts as {0}. */
struct file_mappings {
    struct region *regions;
    size_t count, capacity;
    struct strings paths;
};

void file_mappings_read(uint32_t pid, struct file_mappings *mappings);
void file_mappings_free(struct file_mappings *mappings);

bool read_process_memory(uint32_t pid, uint64_t address, void *bytes, size_t size);
/* Puts a deleted ELF file together from memory, since only root may open it. That has its code,
 * unwind table, exported symbols and build id. Gives a descriptor, or -1. */
int recover_deleted_file(uint32_t pid, const struct region *region);

#endif
