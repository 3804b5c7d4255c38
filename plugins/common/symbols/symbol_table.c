#include "plugins/common/symbols/symbol_table.h"

#include "plugins/common/symbols/demangle.h"
#include <profmux/sdk/text.h>

#include <string.h>

#define DIGITS "0123456789"
#define MAX_FOLDED_NAMES 4
#define MAX_FOLDED_SYMBOLS 1000

static bool is_outdated(const char *text)
{
    const char *version = strchr(text, '@');
    return version && version[1] != '@';
}

/* Of several names for one function, programmers know the public one: malloc, not __libc_malloc. */
static uint32_t preference_of(const char *text, const GElf_Sym *symbol)
{
    size_t underscores = strspn(text, "_"), length = strcspn(text, "@");
    uint32_t is_current = !is_outdated(text),
             is_global = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
    uint32_t plainness = underscores < 3 ? 3 - underscores : 0;
    uint32_t shortness = length < 0xfff ? 0xfff - length : 0;
    return is_current << 16 | is_global << 15 | plainness << 12 | shortness;
}

struct source_count {
    uint64_t name_hash;
    uint32_t seen;
};

/* The table has no folders, so a second util.c becomes "util.c #2". */
static uint32_t add_source(struct symbol_table *table, struct records *counts, const char *name)
{
    if (!*name || *name == '<' || same(name, "ld-temp.o")) /* made by link-time optimisation */
        return 0;
    uint64_t hash = hash_bytes(name, strlen(name), 0);
    struct source_count *count = records_at(counts, records_intern(counts, &hash));
    AUTO_FREE char *source = count->seen++ ? xasprintf("%s #%u", name, count->seen) : xstrdup(name);
    return strings_intern(&table->sources, source);
}

void symbol_table_read(struct symbol_table *table, Dwfl_Module *module, Dwarf_Addr bias)
{
    struct records source_counts = RECORDS(struct source_count, sizeof(uint64_t));
    uint32_t source = 0; /* local symbols follow the symbol of their file */
    for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        const char *text =
            dwfl_module_getsym_info(module, i, &symbol, &address, &section, NULL, NULL);
        if (!text)
            continue;
        int type = GELF_ST_TYPE(symbol.st_info), binding = GELF_ST_BIND(symbol.st_info);
        if (type == STT_FILE)
            source = add_source(table, &source_counts, text);
        table->has_ada |= starts_with(text, "__gnat_");
        if (!*text || *text == '$' || section == SHN_UNDEF || section == SHN_ABS ||
            (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
            continue;
        address -= bias;
        spans_add(symbol.st_size ? &table->sized : &table->labels, address,
                  address + symbol.st_size, table->count, preference_of(text, &symbol));
        bool is_static = binding == STB_LOCAL && GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
        GROW(table->symbols, table->capacity, table->count + 1);
        table->symbols[table->count++] =
            (struct symbol){.text = text,
                            .start = address,
                            .source = is_static ? source : 0,
                            .is_alias = binding == STB_WEAK || type == STT_GNU_IFUNC};
        table->has_local_symbols |= binding == STB_LOCAL;
    }
    records_free(&source_counts);
    spans_sort(&table->sized);
    spans_sort(&table->labels);
}

void symbol_table_free(struct symbol_table *table)
{
    free(table->symbols);
    free(table->by_name);
    spans_free(&table->sized);
    spans_free(&table->labels);
    strings_free(&table->sources);
}

/* ---- Names ---------------------------------------------------------------------------------- */

bool is_rust_symbol(const char *text)
{
    const char *hash = strstr(text, "17h");
    return starts_with(text, "_R") || (hash && strspn(hash + 3, DIGITS "abcdef") == 16);
}

/* Where the ".3" of "inner.3" is, with which a compiler numbers nested and clashing functions. */
static char *serial_number(const char *text)
{
    char *dot = strchr(text, '.');
    return dot && dot > text && dot[1] && !dot[1 + strspn(dot + 1, DIGITS)] ? dot : NULL;
}

char *symbol_name(const struct symbol_table *table, const char *text)
{
    AUTO_FREE char *plain = xstrdup(text);
    strip_suffixes(plain);
    char *number = serial_number(plain);
    if (number)
        *number = '\0';
    char *name = demangle(plain);
    if (!name && table->has_ada)
        name = demangle_ada(plain);
    return name ? name : xstrdup(plain);
}

/* Whether the symbol is a function of its own, and not a weak, internal or outdated alias. */
static bool is_own_function(const struct symbol *symbol)
{
    if (is_outdated(symbol->text))
        return false;
    if (starts_with(symbol->text, "_Z") || starts_with(symbol->text, "_R") ||
        strstr(symbol->text, "_MOD_"))
        return true;
    return !symbol->is_alias && *symbol->text != '_';
}

char *folded_names(const struct symbol_table *table, const struct span *span)
{
    const struct span *first = span;
    while (first > table->sized.items && first[-1].start == span->start &&
           span - first < MAX_FOLDED_SYMBOLS)
        first--;
    if (first == span)
        return NULL;
    AUTO_WORDS struct words names = {0};
    for (const struct span *alias = first; alias <= span; alias++) {
        const struct symbol *symbol = &table->symbols[alias->item];
        if (alias->end == span->end && is_own_function(symbol)) {
            AUTO_FREE char *name = symbol_name(table, symbol->text);
            words_add(&names, name);
        }
    }
    words_sort(&names);
    AUTO_BUF struct buf joined = {0};
    size_t distinct = 0;
    for (size_t i = 0; i < names.count; i++)
        if ((!i || !same(names.items[i], names.items[i - 1])) && ++distinct <= MAX_FOLDED_NAMES)
            buf_join(&joined, " = ", names.items[i]);
    if (distinct > MAX_FOLDED_NAMES)
        buf_printf(&joined, " = %zu more", distinct - MAX_FOLDED_NAMES);
    return distinct > 1 ? buf_take(&joined) : NULL;
}

/* ---- Namesakes ------------------------------------------------------------------------------ */

/* A mangled name has its qualifiers first and its parameters last. Without the former, overloads
 * sort together. */
static const char *sort_key(const char *text)
{
    return starts_with(text, "_Z") ? text + 2 + strspn(text + 2, "NLKVRO") : text;
}

static int compare_names(const void *left, const void *right)
{
    const struct symbol *a = *(struct symbol *const *)left, *b = *(struct symbol *const *)right;
    int order = strcmp(a->sort_key, b->sort_key);
    return order ? order : (a > b) - (a < b);
}

const struct symbol *symbol_neighbour(struct symbol_table *table, const struct symbol *symbol,
                                      int distance)
{
    if (!table->by_name) {
        table->by_name = xcalloc(table->count, sizeof(struct symbol *));
        for (size_t i = 0; i < table->count; i++) {
            table->symbols[i].sort_key = sort_key(table->symbols[i].text);
            table->by_name[i] = &table->symbols[i];
        }
        qsort(table->by_name, table->count, sizeof(struct symbol *), compare_names);
        for (size_t i = 0; i < table->count; i++)
            table->by_name[i]->rank = i;
    }
    size_t rank = (size_t)symbol->rank + distance;
    return rank < table->count ? table->by_name[rank] : NULL;
}

/* A compiler's copy is always local, even where the function is not. */
static uint32_t source_of_copy(struct symbol_table *table, const struct symbol *copy,
                               const char *original)
{
    bool has_global = false;
    const struct symbol *other;
    for (int distance = -1; (other = symbol_neighbour(table, copy, distance)) &&
                            starts_with(other->sort_key, sort_key(original));
         distance--) {
        if (same(other->text, original) && other->source == copy->source)
            return copy->source;
        has_global |= !other->source;
    }
    bool is_shared_cxx = starts_with(original, "_Z") && !starts_with(original, "_ZL") &&
                         !strstr(original, "_GLOBAL__N");
    return has_global || is_shared_cxx ? 0 : copy->source;
}

char *symbol_origin(struct symbol_table *table, const struct symbol *symbol)
{
    if (is_rust_symbol(symbol->text)) /* its name has its whole path */
        return NULL;
    AUTO_FREE char *plain = xstrdup(symbol->text);
    strip_suffixes(plain);
    const char *number = serial_number(plain), *promoted = strstr(symbol->text, ".lto_priv.");
    if (promoted)
        number = strchr(promoted + 1, '.');
    if (number)
        return xasprintf("#%lu", strtoul(number + 1, NULL, 10));
    uint32_t source = symbol->source;
    if (source && !same(plain, symbol->text))
        source = source_of_copy(table, symbol, plain);
    return source ? xstrdup(strings_at(&table->sources, source)) : NULL;
}
