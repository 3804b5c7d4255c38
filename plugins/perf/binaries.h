/* Finds the addresses that perf prints in the programs' own files, for their lines and their code.
 * perf itself would start an addr2line, and ask it about every frame of every sample. */
#ifndef PERF_BINARIES_H
#define PERF_BINARIES_H

#include <profmux/plugin.h>
#include <stdbool.h>

struct binaries;

/* `build_ids` is the output of `perf buildid-list`, and is changed. */
struct binaries *binaries_new(char *build_ids);
void binaries_free(struct binaries *binaries);

/* `record` is what follows PERF_RECORD_MMAP2. An address space is any number but 0 that a process
 * keeps over a fork. */
void binaries_add_mapping(struct binaries *binaries, uint32_t address_space, const char *record);

struct printed_address {
    uint64_t address; /* in the process or in the file, as perf's release and the stack have it */
    int64_t symbol_offset; /* -1 if it is unknown */
    uint32_t address_space;
    bool follows_call;
};
/* Gives a frame that has its module what is known of its build id, address, file and line. */
void binaries_locate(struct binaries *binaries, struct printed_address printed,
                     struct pmx_frame *frame);
void binaries_keep_code(struct binaries *binaries, pmx_result *result);

#endif
