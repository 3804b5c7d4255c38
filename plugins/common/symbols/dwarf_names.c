#include "plugins/common/symbols/dwarf_names.h"

#include "plugins/common/symbols/demangle.h"
#include <profmux/sdk/text.h>

#include <dwarf.h>
#include <string.h>

#define CLANG_REGION ".omp_outlined."
#define RUST_CLOSURE "{{closure}}"

const char *linkage_name(Dwarf_Die *function)
{
    const char *symbol = text_attribute(function, DW_AT_linkage_name);
    return symbol ? symbol : text_attribute(function, DW_AT_MIPS_linkage_name);
}

static uint64_t position_of(Dwarf_Die *die)
{
    return number_attribute(die, DW_AT_decl_line) << 32 | number_attribute(die, DW_AT_decl_column);
}

/* A class without a name that can be called. */
static bool is_lambda(Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    Dwarf_Die member;
    if ((tag != DW_TAG_structure_type && tag != DW_TAG_class_type) || dwarf_diename(type) ||
        dwarf_child(type, &member))
        return false;
    do {
        const char *name = dwarf_diename(&member);
        if (name && (starts_with(name, "operator()") || starts_with(name, "~<lambda>")))
            return true;
    } while (!dwarf_siblingof(&member, &member));
    return false;
}

/* Scopes that lie in another follow it directly. */
static uint32_t lambda_number(const struct unit *unit, uint32_t id)
{
    struct scope *lambda = unit_scope(unit, id);
    uint64_t position = position_of(&lambda->die);
    uint32_t number = 1;
    for (uint32_t other = lambda->parent + 1;
         other <= unit->count && unit_scope(unit, other)->parent >= lambda->parent; other++) {
        struct scope *sibling = unit_scope(unit, other);
        if (sibling->parent != lambda->parent || !is_lambda(&sibling->die))
            continue;
        uint64_t theirs = position_of(&sibling->die);
        number += theirs < position || (theirs == position && other < id);
    }
    return number;
}

static bool has_clang_lambda(const char *name)
{
    return strstr(name, "$_");
}

static void add_qualified_name(struct buf *name, const struct unit *unit, Dwarf_Die *die,
                               uint32_t id, int depth)
{
    const char *symbol = linkage_name(die);
    AUTO_FREE char *demangled = symbol ? demangle(symbol) : NULL;
    if (demangled && !has_clang_lambda(demangled)) {
        buf_puts(name, demangled);
        return;
    }
    bool nests = unit->language == LANGUAGE_CXX && depth < MAX_NESTING;
    uint32_t outer = nests ? unit_declaring_scope(unit, *die) : 0;
    if (outer) {
        add_qualified_name(name, unit, &unit_scope(unit, outer)->die, outer, depth + 1);
        buf_puts(name, "::");
    }
    const char *own = text_attribute(die, DW_AT_name);
    if (own)
        buf_puts(name, own);
    else if (id && is_lambda(die))
        buf_printf(name, "{lambda#%u}", lambda_number(unit, id));
    else
        buf_puts(name, dwarf_tag(die) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}");
}

char *dwarf_name(const struct unit *unit, Dwarf_Die *function)
{
    struct buf name = {0};
    add_qualified_name(&name, unit, function, 0, 0);
    return buf_take(&name);
}

/* ---- Rust's closures ------------------------------------------------------------------------ */

static char *last_occurrence(char *text, const char *part)
{
    char *last = NULL;
    for (char *at = text; (at = strstr(at, part)); at++)
        last = at;
    return last;
}

/* Their symbols are all alike, but the debug information calls them "{closure#0}" and so on. */
static char *number_closures(const struct unit *unit, Dwarf_Die *function, const char *plain)
{
    char *name = xstrdup(plain);
    uint32_t outer = unit_declaring_scope(unit, *function);
    for (Dwarf_Die *die = function; die;) {
        const char *own = text_attribute(die, DW_AT_name);
        char *closure = last_occurrence(name, RUST_CLOSURE);
        if (closure && own && *own == '{' && !starts_with(own, "{impl")) {
            char *numbered = xasprintf("%.*s%.*s%s", (int)(closure - name), name,
                                       (int)strcspn(own, "<"), own, closure + strlen(RUST_CLOSURE));
            free(name);
            name = numbered;
        }
        die = outer ? &unit_scope(unit, outer)->die : NULL;
        outer = outer ? unit_scope(unit, outer)->parent : 0;
    }
    return name;
}

/* ---- Clang's OpenMP regions ----------------------------------------------------------------- */

static bool is_region(Dwarf_Die *function)
{
    const char *name = text_attribute(function, DW_AT_name);
    return name && starts_with(name, CLANG_REGION);
}

/* The line on which a function is defined in that file; 0 for anything else. */
static uint64_t defining_line(Dwarf_Die *die, const char *file)
{
    bool defined = dwarf_tag(die) == DW_TAG_subprogram && !dwarf_hasattr(die, DW_AT_declaration) &&
                   same(file_attribute(die, DW_AT_decl_file), file);
    return defined ? number_attribute(die, DW_AT_decl_line) : 0;
}

/* Nothing links a region to its function: that is the last one which begins before it. It gets
 * the name that GCC would give. */
static char *name_region(const struct unit *unit, Dwarf_Die *region)
{
    const char *file = file_attribute(region, DW_AT_decl_file);
    uint64_t line = number_attribute(region, DW_AT_decl_line), host_line = 0;
    Dwarf_Die *host = NULL;
    for (uint32_t id = 1; id <= unit->count; id++) {
        Dwarf_Die *die = &unit_scope(unit, id)->die;
        uint64_t begins = defining_line(die, file);
        if (begins > host_line && begins <= line &&
            !dwarf_hasattr_integrate(die, DW_AT_artificial) && !is_region(die)) {
            host = die;
            host_line = begins;
        }
    }
    if (!host)
        return NULL;
    /* A region's body may be a second function, which begins on a later line. */
    struct records so_far = RECORDS(uint64_t, sizeof(uint64_t));
    for (uint32_t id = 1; id <= unit->count; id++) {
        Dwarf_Die *die = &unit_scope(unit, id)->die;
        uint64_t begins = defining_line(die, file);
        if (begins >= host_line && begins <= line && is_region(die) &&
            !strstr(text_attribute(die, DW_AT_name), "_debug__"))
            records_intern(&so_far, &begins);
    }
    AUTO_FREE char *host_name = dwarf_name(unit, host);
    char *name = xasprintf("%s._omp_fn.%u", host_name, so_far.count ? so_far.count - 1 : 0);
    records_free(&so_far);
    return name;
}

char *renumbered_name(const struct unit *unit, Dwarf_Die *function, const char *name)
{
    if (starts_with(name, CLANG_REGION))
        return name_region(unit, function);
    if (unit->language == LANGUAGE_RUST && strstr(name, RUST_CLOSURE))
        return number_closures(unit, function, name);
    return has_clang_lambda(name) ? dwarf_name(unit, function) : NULL;
}
