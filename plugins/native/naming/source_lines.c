#include "plugins/native/naming/source_lines.h"

#include "plugins/native/naming/demangle.h"
#include "plugins/native/naming/spans.h"
#include <profmux/sdk/text.h>

#include <dwarf.h>
#include <string.h>

#define MAX_NESTING 256

/* A function, an inlined call, or a class or namespace. Scopes count from 1. */
struct scope {
    Dwarf_Die die;
    uint32_t parent;
};

struct unit {
    void *key; /* where its first entry is */
    Dwarf_Die die;
    bool is_cxx;
    struct scope *scopes; /* in the order of the file */
    size_t count, capacity;
    struct spans code;
};

struct source_lines {
    Dwarf *dwarf;
    struct records units;
    bool listed;
    Dwarf_Die *unit_dies;
    struct spans unit_code;
};

struct source_lines *source_lines_new(Dwarf *dwarf)
{
    struct source_lines *lines = xcalloc(1, sizeof *lines);
    lines->dwarf = dwarf;
    lines->units = RECORDS(struct unit, sizeof(void *));
    return lines;
}

void source_lines_free(struct source_lines *lines)
{
    if (!lines)
        return;
    for (uint32_t id = 1; id <= lines->units.count; id++) {
        struct unit *unit = records_at(&lines->units, id);
        free(unit->scopes);
        spans_free(&unit->code);
    }
    records_free(&lines->units);
    free(lines->unit_dies);
    spans_free(&lines->unit_code);
    free(lines);
}

/* False if it has no code. What the linker dropped is left at address 0. */
static bool add_ranges(struct spans *spans, Dwarf_Die *die, uint32_t item, uint32_t rank)
{
    size_t before = spans->count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start > 1 && start < end)
            spans_add(spans, start, end, item, rank);
    return spans->count > before;
}

static uint32_t add_scope(struct unit *unit, const Dwarf_Die *die, uint32_t parent)
{
    GROW(unit->scopes, unit->capacity, unit->count + 1);
    unit->scopes[unit->count++] = (struct scope){*die, parent};
    return unit->count;
}

static void index_children(struct unit *unit, Dwarf_Die *holder, uint32_t parent, uint32_t depth)
{
    Dwarf_Die die;
    if (depth == MAX_NESTING || dwarf_child(holder, &die))
        return;
    do {
        switch (dwarf_tag(&die)) {
        case DW_TAG_subprogram:
        case DW_TAG_inlined_subroutine:
            add_ranges(&unit->code, &die, unit->count + 1, depth);
            /* fall through */
        case DW_TAG_namespace:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
            index_children(unit, &die, add_scope(unit, &die, parent), depth + 1);
            break;
        case DW_TAG_module:
        case DW_TAG_lexical_block:
        case DW_TAG_try_block:
        case DW_TAG_catch_block:
            index_children(unit, &die, parent, depth + 1);
            break;
        default:
            break;
        }
    } while (!dwarf_siblingof(&die, &die));
}

/* For units that are missing from .debug_aranges, which clang does not write. */
static void list_units(struct source_lines *lines)
{
    size_t count = 0, capacity = 0;
    Dwarf_Die die;
    lines->listed = true;
    for (Dwarf_CU *cu = NULL; !dwarf_get_units(lines->dwarf, cu, &cu, NULL, NULL, &die, NULL);) {
        if (die.cu && add_ranges(&lines->unit_code, &die, count, 0)) {
            GROW(lines->unit_dies, capacity, count + 1);
            lines->unit_dies[count++] = die;
        }
    }
    spans_sort(&lines->unit_code);
}

static bool find_unit_die(struct source_lines *lines, uint64_t address, Dwarf_Die *die)
{
    if (dwarf_addrdie(lines->dwarf, address, die) && dwarf_haspc(die, address) > 0)
        return true;
    if (!lines->listed)
        list_units(lines);
    const struct span *span = spans_around(&lines->unit_code, address);
    if (span)
        *die = lines->unit_dies[span->item];
    return span;
}

static struct unit *find_unit(struct source_lines *lines, uint64_t address)
{
    Dwarf_Die die, split = {0};
    if (!find_unit_die(lines, address, &die))
        return NULL;
    struct unit *unit = records_at(&lines->units, records_intern(&lines->units, &die.addr));
    if (unit->die.addr)
        return unit;
    unit->die = die;
    uint8_t type = 0;
    dwarf_cu_info(die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    Dwarf_Die *root = type == DW_UT_skeleton && split.addr ? &split : &die; /* -gsplit-dwarf */
    int language = dwarf_srclang(root);
    unit->is_cxx = language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_11 ||
                   language == DW_LANG_C_plus_plus_14;
    index_children(unit, root, 0, 0);
    spans_sort(&unit->code);
    return unit;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

static int compare_scope(const void *die, const void *scope)
{
    uintptr_t a = (uintptr_t)((const Dwarf_Die *)die)->addr;
    uintptr_t b = (uintptr_t)((const struct scope *)scope)->die.addr;
    return (a > b) - (a < b);
}

/* The scope in which a function or class is declared; 0 if there is none in this unit. */
static uint32_t declaring_scope(const struct unit *unit, Dwarf_Die die)
{
    Dwarf_Attribute link;
    for (int hops = 0; hops < 4; hops++)
        if (dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
            dwarf_attr(&die, DW_AT_specification, &link))
            dwarf_formref_die(&link, &die);
    const struct scope *scope =
        bsearch(&die, unit->scopes, unit->count, sizeof *unit->scopes, compare_scope);
    return scope ? scope->parent : 0;
}

/* GCC gives no linkage name to a C++ function that is local to its file, such as a lambda. */
static void add_function_name(struct buf *name, const struct unit *unit, Dwarf_Die *die, int depth)
{
    const char *symbol = text_attribute(die, DW_AT_linkage_name);
    if (!symbol)
        symbol = text_attribute(die, DW_AT_MIPS_linkage_name);
    AUTO_FREE char *demangled = symbol ? demangle(symbol) : NULL;
    if (demangled) {
        buf_puts(name, demangled);
        return;
    }
    uint32_t outer = unit->is_cxx && depth < MAX_NESTING ? declaring_scope(unit, *die) : 0;
    if (outer) {
        add_function_name(name, unit, &unit->scopes[outer - 1].die, depth + 1);
        buf_puts(name, "::");
    }
    const char *own = text_attribute(die, DW_AT_name);
    if (!own)
        own = dwarf_tag(die) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
    buf_puts(name, own);
}

static void add_place(struct unit *unit, struct place place, struct places *places)
{
    const char *folder = text_attribute(&unit->die, DW_AT_comp_dir);
    bool relative = place.file && *place.file != '/' && folder && *folder == '/';
    AUTO_FREE char *path = relative ? xasprintf("%s/%s", folder, place.file) : NULL;
    if (path)
        place.file = path;
    places_add(places, place);
}

static const char *call_file(Dwarf_Die *call)
{
    Dwarf_Die root;
    Dwarf_Files *files;
    if (!dwarf_hasattr(call, DW_AT_call_file) || !dwarf_diecu(call, &root, NULL, NULL) ||
        dwarf_getsrcfiles(&root, &files, NULL))
        return NULL;
    return dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), NULL, NULL);
}

void source_lines_add(struct source_lines *lines, uint64_t address, struct place outer,
                      struct places *places)
{
    struct unit *unit = find_unit(lines, address);
    if (!unit) {
        places_add(places, outer);
        return;
    }
    int number = 0;
    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
    dwarf_lineno(line, &number);
    outer.file = dwarf_linesrc(line, NULL, NULL);
    outer.line = number;

    AUTO_BUF struct buf name = {0};
    const struct span *span = spans_around(&unit->code, address);
    for (uint32_t id = span ? span->item : 0; id; id = unit->scopes[id - 1].parent) {
        Dwarf_Die *die = &unit->scopes[id - 1].die;
        bool inlined = dwarf_tag(die) == DW_TAG_inlined_subroutine;
        if (!inlined && !outer.unnamed)
            break;
        buf_clear(&name);
        add_function_name(&name, unit, die, 0);
        if (!inlined) {
            outer.function = buf_text(&name);
            outer.unnamed = false;
            break;
        }
        add_place(unit, (struct place){buf_text(&name), outer.file, outer.line, .inlined = true},
                  places);
        outer.file = call_file(die);
        outer.line = number_attribute(die, DW_AT_call_line);
    }
    add_place(unit, outer, places);
}
