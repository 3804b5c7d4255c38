/* What the library's own files and the native backend need beyond symbols.h. */
#ifndef COMMON_SYMBOLS_SYMBOL_FILE_H
#define COMMON_SYMBOLS_SYMBOL_FILE_H

#include "plugins/common/symbols/debug_files.h"
#include "plugins/common/symbols/go_table.h"
#include "plugins/common/symbols/namesakes.h"
#include "plugins/common/symbols/places.h"
#include "plugins/common/symbols/symbol_table.h"
#include "plugins/common/symbols/symbols.h"
#include "plugins/common/symbols/units.h"

struct symbol_file {
    char *path, *build_id;
    Elf *elf;
    struct timespec modified; /* 0 if unknown */
    /* Distributions compress their debug files, so that lines are slow to read from them. */
    bool skips_separate_lines;
    bool overwritten; /* its bytes are no longer those that ran */
    enum obstacle obstacle;

    struct debug_session session;
    Dwarf_Addr bias, dwarf_bias; /* what libdwfl adds to the file's addresses */
    bool read_symbols, read_unwind_entries, tried_dwarf;
    struct symbol_table table;
    struct spans unwind_entries;
    struct go_table go;
    struct units units; /* its `dwarf` is NULL without debug information */
    struct namesakes namesakes;
    struct records functions; /* function_names.c's */
    struct strings texts;
};

/* For a file that is open already. Takes a reference of its own to `elf`. */
struct symbol_file *symbols_adopt(struct symbols *symbols, const char *path, Elf *elf,
                                  struct timespec modified);
/* The file from which a frame's code came; NULL where that is not certain. */
struct symbol_file *symbols_of_frame(struct symbols *symbols, const struct pmx_frame *frame);

/* The code of one function, or of one of its copies or parts. */
struct extent {
    uint64_t start, end;     /* both 0 if nothing covers the address */
    const struct span *span; /* of its symbol in the table; or NULL */
};

struct extent symbol_file_extent(struct symbol_file *file, uint64_t address);
struct units *symbol_file_units(struct symbol_file *file); /* NULL without debug information */

static inline uint64_t dwarf_address(const struct symbol_file *file, uint64_t address)
{
    return address + file->bias - file->dwarf_bias;
}

#endif
