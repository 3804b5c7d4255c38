#include "plugins/common/symbols/units.h"

#include <profmux/sdk/alloc.h>

#include <dwarf.h>

struct used_unit {
    void *key; /* where its first entry is */
    struct unit *unit;
};

struct instance {
    void *origin; /* the entry that describes the function */
    uint64_t address;
};

void units_init(struct units *units, Dwarf *dwarf)
{
    *units = (struct units){.dwarf = dwarf, .used = RECORDS(struct used_unit, sizeof(void *))};
}

void units_free(struct units *units)
{
    for (uint32_t id = 1; id <= units->used.count; id++) {
        struct unit *unit = ((struct used_unit *)records_at(&units->used, id))->unit;
        free(unit->scopes);
        spans_free(&unit->code);
        records_free(&unit->instances);
        free(unit);
    }
    records_free(&units->used);
    free(units->dies);
    spans_free(&units->code);
}

const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number);
    return number;
}

/* Unlike dwarf_decl_file(), this takes file 0, which DWARF 5 gives to the unit's own. */
const char *file_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Die root;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ||
        !dwarf_cu_die(attribute.cu, &root, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&root, &files, NULL))
        return NULL;
    return dwarf_filesrc(files, number, NULL, NULL);
}

char *unit_path(Dwarf_Die *unit, const char *file)
{
    if (!file)
        return NULL;
    const char *folder = text_attribute(unit, DW_AT_comp_dir);
    bool relative = *file != '/' && folder && *folder == '/';
    return relative ? xasprintf("%s/%s", folder, file) : xstrdup(file);
}

static void *origin_of(Dwarf_Die *die)
{
    Dwarf_Attribute link;
    Dwarf_Die origin;
    return dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &link), &origin) ? origin.addr
                                                                                     : NULL;
}

uint64_t unit_instance(struct unit *unit, Dwarf_Die *call)
{
    void *origin = origin_of(call);
    uint32_t id = records_find(&unit->instances, &origin);
    return id ? ((struct instance *)records_at(&unit->instances, id))->address : 0;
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

static void add_code(struct unit *unit, Dwarf_Die *die, uint32_t depth)
{
    if (!add_ranges(&unit->code, die, unit->count + 1, depth) ||
        dwarf_tag(die) != DW_TAG_subprogram)
        return;
    void *origin = origin_of(die);
    if (origin) {
        uint32_t id = records_intern(&unit->instances, &origin);
        struct instance *instance = records_at(&unit->instances, id);
        instance->address = unit->code.items[unit->code.count - 1].start;
    }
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
            add_code(unit, &die, depth);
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
static void list_units(struct units *units)
{
    size_t count = 0, capacity = 0;
    Dwarf_Die die;
    units->listed = true;
    for (Dwarf_CU *cu = NULL; !dwarf_get_units(units->dwarf, cu, &cu, NULL, NULL, &die, NULL);) {
        if (die.cu && add_ranges(&units->code, &die, count, 0)) {
            GROW(units->dies, capacity, count + 1);
            units->dies[count++] = die;
        }
    }
    spans_sort(&units->code);
}

bool units_find_die(struct units *units, uint64_t address, Dwarf_Die *die)
{
    if (dwarf_addrdie(units->dwarf, address, die) && dwarf_haspc(die, address) > 0)
        return true;
    if (!units->listed)
        list_units(units);
    const struct span *span = spans_around(&units->code, address);
    if (span)
        *die = units->dies[span->item];
    return span;
}

static enum language language_of(Dwarf_Die *root)
{
    switch (dwarf_srclang(root)) {
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
        return LANGUAGE_C;
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
        return LANGUAGE_CXX;
    case DW_LANG_Rust:
        return LANGUAGE_RUST;
    default:
        return LANGUAGE_OTHER;
    }
}

struct unit *units_find(struct units *units, uint64_t address)
{
    Dwarf_Die die, split = {0};
    if (!units_find_die(units, address, &die))
        return NULL;
    struct used_unit *used = records_at(&units->used, records_intern(&units->used, &die.addr));
    if (used->unit)
        return used->unit;
    struct unit *unit = used->unit = xcalloc(1, sizeof *unit);
    unit->die = die;
    unit->instances = RECORDS(struct instance, sizeof(void *));
    uint8_t type = 0;
    dwarf_cu_info(die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    units->lacks_split_unit |= type == DW_UT_skeleton && !split.addr;
    Dwarf_Die *root = type == DW_UT_skeleton && split.addr ? &split : &die; /* -gsplit-dwarf */
    unit->language = language_of(root);
    index_children(unit, root, 0, 0);
    spans_sort(&unit->code);
    return unit;
}

static int compare_scope(const void *die, const void *scope)
{
    uintptr_t a = (uintptr_t)((const Dwarf_Die *)die)->addr;
    uintptr_t b = (uintptr_t)((const struct scope *)scope)->die.addr;
    return (a > b) - (a < b);
}

uint32_t unit_declaring_scope(const struct unit *unit, Dwarf_Die die)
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
