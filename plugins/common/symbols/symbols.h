/* Names the addresses of ELF files: function, inlined functions, file and line. Link $(SYMBOLS).
 * An address is that of the file's own tables, as objdump shows it. For one thread at a time. */
#ifndef COMMON_SYMBOLS_SYMBOLS_H
#define COMMON_SYMBOLS_SYMBOLS_H

#include <profmux/plugin.h>

#include <stdbool.h>

struct symbols;     /* the files that are open, and where debug files are looked for */
struct symbol_file; /* lasts until symbols_free() */

/* Follows the settings of the native backend. These may change the environment until
 * symbols_free(), so start no program in between. */
struct symbols *symbols_new(void);
void symbols_free(struct symbols *symbols);
/* The same for the same path. NULL if it is no ELF file, or cannot be read. */
struct symbol_file *symbols_open(struct symbols *symbols, const char *path);

const char *symbol_file_build_id(const struct symbol_file *file); /* in hexadecimal; or "" */
uint64_t symbol_file_address(const struct symbol_file *file, uint64_t file_offset);
/* The code at an address, and in `size` how much of its segment follows; NULL if there is none. */
const unsigned char *symbol_file_code(const struct symbol_file *file, uint64_t address,
                                      size_t *size);

/* Where its first executable segment is loaded; false if it has none. */
bool symbol_file_text(const struct symbol_file *file, uint64_t *address, uint64_t *size);
/* The bounds of the symbol that covers an address; false if none does. */
bool symbol_file_function(struct symbol_file *file, uint64_t address, uint64_t *start,
                          uint64_t *size);

struct source_place {
    const char *file; /* NULL if unknown; lasts until symbols_free() */
    uint32_t line;
};

/* The innermost line at an address, or with `outermost` that in the function around all inlining.
 */
struct source_place symbol_file_place(struct symbol_file *file, uint64_t address, bool outermost);

/* Once a result has its samples, stores what reports need of its modules after a rebuild:
 *
 *   code           module, function, address, machine, bytes: machine code of the costliest
 *                  functions, in hexadecimal. A function may have several rows.
 *   code_lines     module, address, file, line: the line from that address on; 0 for none.
 *   stale_sources  path, reason: source files that are not what was compiled.
 *
 * A module whose build id is no longer that of its frames is left out. */
void keep_code(struct symbols *symbols, pmx_result *result);

#endif
