/* The function symbols of a file, by address and by name. Starts as {0}. */
#ifndef COMMON_SYMBOLS_SYMBOL_TABLE_H
#define COMMON_SYMBOLS_SYMBOL_TABLE_H

#include "plugins/common/symbols/spans.h"
#include <profmux/sdk/buf.h>
#include <profmux/sdk/intern.h>

#include <elfutils/libdwfl.h>
#include <stdbool.h>

struct symbol {
    const char *sort_key; /* the end of `text`, once the table is sorted by name */
    const char *text;     /* as the linker knows it */
    uint64_t start;
    uint32_t source; /* the file to which it is local, in `sources`; 0 for none */
    uint32_t rank;   /* its place among the sorted names */
    bool is_alias;   /* weak, or the public name of a resolver that picks an implementation */
};

struct symbol_table {
    struct symbol *symbols;
    size_t count, capacity;
    struct spans sized;  /* their items are places in `symbols` */
    struct spans labels; /* symbols without a size, as assembly code has them */
    struct symbol **by_name;
    struct strings sources;
    bool has_local_symbols, has_ada;
};

/* `bias` is what libdwfl adds to the file's addresses. */
void symbol_table_read(struct symbol_table *table, Dwfl_Module *module, Dwarf_Addr bias);
void symbol_table_free(struct symbol_table *table);

/* The name as it was written. Yours to free. */
char *symbol_name(const struct symbol_table *table, const char *text);
/* The names of the functions that the linker folded into this span of `sized`, as "a = b". NULL
 * if there is only one. Yours to free. */
char *folded_names(const struct symbol_table *table, const struct span *span);
/* What tells a function from others of its name, where there is no debug information: its source
 * file, or the compiler's number for it. Yours to free; or NULL. */
char *symbol_origin(struct symbol_table *table, const struct symbol *symbol);
/* The symbol that is `distance` places after or before it, in an order where those of one name
 * stand together; or NULL. */
const struct symbol *symbol_neighbour(struct symbol_table *table, const struct symbol *symbol,
                                      int distance);
bool is_rust_symbol(const char *text);

#endif
