#include "plugins/common/symbols/function_names.h"

#include "plugins/common/symbols/demangle.h"
#include "plugins/common/symbols/dwarf_names.h"
#include "plugins/common/symbols/elf_file.h"
#include <profmux/sdk/text.h>

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

/* How many namesakes are looked at on each side of a symbol. A header's function may have a copy in
 * every unit, and looking at one means indexing its unit. */
#define MAX_NEIGHBOURS 4

struct function {
    const void *key; /* its symbol, or its entry in the debug information */
    const char *name;
    uint32_t identity;
};

/* A function as the symbol table and the debug information know it. Either may not. */
struct evidence {
    const struct span *span;
    struct unit *unit;
    Dwarf_Die *die;
};

static const struct symbol *symbol_of(const struct symbol_file *file, const struct span *span)
{
    return span ? &file->table.symbols[span->item] : NULL;
}

static bool is_inlined(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_inlined_subroutine;
}

/* The innermost scope of the unit around the address; 0 if there is none. */
static uint32_t scope_at(struct symbol_file *file, uint64_t address, struct unit **unit)
{
    struct units *units = symbol_file_units(file);
    *unit = units ? units_find(units, dwarf_address(file, address)) : NULL;
    const struct span *span =
        *unit ? spans_around(&(*unit)->code, dwarf_address(file, address)) : NULL;
    return span ? span->item : 0;
}

static struct evidence evidence_at(struct symbol_file *file, uint64_t address)
{
    struct evidence evidence = {.span = symbol_file_extent(file, address).span};
    uint32_t id = scope_at(file, address, &evidence.unit);
    while (id && is_inlined(&unit_scope(evidence.unit, id)->die))
        id = unit_scope(evidence.unit, id)->parent;
    evidence.die = id ? &unit_scope(evidence.unit, id)->die : NULL;
    return evidence;
}

/* Units spell the path of a header in many ways, so only its last part counts. Yours to free. */
static char *dwarf_origin(struct evidence evidence, uint32_t *line)
{
    bool external = dwarf_hasattr_integrate(evidence.die, DW_AT_external);
    const char *path = file_attribute(evidence.die, DW_AT_decl_file);
    const char *unit_name = text_attribute(&evidence.unit->die, DW_AT_name);
    if (external || !path || evidence.unit->language == LANGUAGE_RUST)
        return NULL;
    *line = number_attribute(evidence.die, DW_AT_decl_line);
    bool is_header = unit_name && !same(base_name(path), base_name(unit_name));
    return is_header ? xstrdup(base_name(path)) : unit_path(&evidence.unit->die, path);
}

/* The symbol that the function has or would have; NULL where only its plain name is known. */
static const char *mangled_name(const struct symbol_file *file, struct evidence evidence)
{
    if (evidence.span)
        return symbol_of(file, evidence.span)->text;
    const char *text = linkage_name(evidence.die);
    /* In C it would be an internal alias, such as __GI_memcpy. */
    return evidence.unit->language == LANGUAGE_C ? NULL : text;
}

/* Ada numbers overloads, as in package__put__2. Yours to free; or NULL. */
static char *ada_overload(const struct symbol_file *file, const char *text)
{
    const char *end = strrchr(text, '_');
    if (!file->table.has_ada || *text == '_' || !end || !strstr(text, "__"))
        return NULL;
    unsigned long number = end[-1] == '_' ? strtoul(end + 1, NULL, 10) : 0;
    return xasprintf(" (#%lu)", number ? number : 1);
}

static struct function identify(struct symbol_file *file, struct evidence evidence)
{
    const struct symbol *symbol = symbol_of(file, evidence.span);
    const char *text = mangled_name(file, evidence);
    AUTO_FREE char *plain =
        text ? symbol_name(&file->table, text) : dwarf_name(evidence.unit, evidence.die);
    AUTO_FREE char *better = NULL;
    if (evidence.span && evidence.span->end > evidence.span->start)
        better = folded_names(&file->table, evidence.span);
    if (!better && evidence.die)
        better = renumbered_name(evidence.unit, evidence.die, plain);

    struct identity identity = {.name = better ? better : plain};
    AUTO_FREE char *parameters = NULL, *origin = NULL;
    if (text && !better && !is_rust_symbol(text))
        parameters = starts_with(text, "_Z") ? demangle_parameters(text) : ada_overload(file, text);
    /* Clang has two functions for a region, which differ in nothing that a user wrote. */
    bool is_region = strstr(identity.name, "._omp_fn.");
    if (evidence.die && !is_region)
        origin = dwarf_origin(evidence, &identity.line);
    else if (symbol && !is_region)
        origin = symbol_origin(&file->table, symbol);
    identity.parameters = parameters;
    identity.origin = origin;
    return (struct function){
        .name = strings_at(&file->texts, strings_intern(&file->texts, identity.name)),
        .identity = namesakes_add(&file->namesakes, identity)};
}

/* Adds the symbol's namesakes, so that its name does not depend on which were sampled. */
static void add_namesakes(struct symbol_file *file, const struct symbol *symbol)
{
    if (is_rust_symbol(symbol->text) || file->go.count)
        return;
    AUTO_FREE char *name = symbol_name(&file->table, symbol->text);
    for (int step = -1; step <= 1; step += 2) {
        for (int distance = step; abs(distance) <= MAX_NEIGHBOURS; distance += step) {
            const struct symbol *other = symbol_neighbour(&file->table, symbol, distance);
            AUTO_FREE char *other_name = other ? symbol_name(&file->table, other->text) : NULL;
            if (!other || !same(name, other_name))
                break;
            struct evidence evidence = evidence_at(file, other->start);
            if (evidence.span)
                identify(file, evidence);
        }
    }
}

static struct function function_of(struct symbol_file *file, struct evidence evidence)
{
    if (!file->functions.item_size)
        file->functions = RECORDS(struct function, sizeof(void *));
    const void *key = evidence.span ? (const void *)evidence.span : evidence.die->addr;
    uint32_t id = records_intern(&file->functions, &key);
    struct function *function = records_at(&file->functions, id);
    if (!function->name) {
        *function = identify(file, evidence);
        function->key = key;
        if (evidence.span)
            add_namesakes(file, symbol_of(file, evidence.span));
    }
    return *function;
}

/* GCC gives no linkage name to a function that is local to its file. Where that also exists by
 * itself, its symbol names it in both cases. */
static struct function inlined_function(struct symbol_file *file, struct unit *unit,
                                        Dwarf_Die *call)
{
    uint64_t instance = unit->language == LANGUAGE_C ? 0 : unit_instance(unit, call);
    if (instance && !linkage_name(call)) {
        struct evidence evidence = evidence_at(file, instance + file->dwarf_bias - file->bias);
        if (evidence.span)
            return function_of(file, evidence);
    }
    return function_of(file, (struct evidence){.unit = unit, .die = call});
}

static bool in_section(Elf *elf, const char *name, uint64_t address)
{
    GElf_Shdr header;
    return find_section(elf, name, &header) && address - header.sh_addr < header.sh_size;
}

static bool in_plt(Elf *elf, uint64_t address)
{
    return in_section(elf, ".plt", address) || in_section(elf, ".plt.sec", address) ||
           in_section(elf, ".plt.got", address);
}

/* The function that is not inlined. It has a file and line only where Go's table gives them. */
static struct place outer_place(struct symbol_file *file, uint64_t address)
{
    struct evidence evidence = evidence_at(file, address);
    struct place place = {0};
    struct go_function go;
    bool is_go = go_function_at(&file->go, address, &go);
    if (is_go)
        place.file = go_source_line(&file->go, &go, address, &place.line);
    bool has_size = evidence.span && evidence.span->end > evidence.span->start;
    struct function function = {.name = ""}; /* it stays nameless if its file was emptied */
    if (evidence.span || evidence.die)
        function = function_of(file, evidence);
    if (!has_size && in_plt(file->elf, address)) {
        place.function = "[plt]";
    } else if (*function.name) {
        const char *text = evidence.span ? symbol_of(file, evidence.span)->text : "";
        place.function = function.name;
        place.identity = function.identity;
        place.part = !is_go && (strstr(text, ".part.") || strstr(text, ".cold.") ||
                                strstr(text, "omp_outlined._debug__"));
    } else if (is_go) {
        place.function = go.name;
    } else {
        uint64_t start = symbol_file_extent(file, address).start;
        AUTO_FREE char *name =
            start ? xasprintf("[sub_%" PRIx64 "]", start) : xstrdup(UNKNOWN_FUNCTION);
        place.function = strings_at(&file->texts, strings_intern(&file->texts, name));
        place.unnamed = true;
    }
    return place;
}

static void add_place(struct unit *unit, struct place place, struct places *places)
{
    AUTO_FREE char *path = unit_path(&unit->die, place.file);
    place.file = path;
    places_add(places, place);
}

/* A part that was inlined back into its function is "called" from the line that declares it. */
static bool is_own_part(struct symbol_file *file, struct unit *unit, uint32_t id,
                        struct function function, struct place outer)
{
    struct scope *scope = unit_scope(unit, id);
    uint32_t caller = outer.identity;
    if (scope->parent && is_inlined(&unit_scope(unit, scope->parent)->die))
        caller = inlined_function(file, unit, &unit_scope(unit, scope->parent)->die).identity;
    if (caller != function.identity)
        return false;
    Dwarf_Word column = number_attribute(&scope->die, DW_AT_decl_column);
    return strstr(function.name, "._omp_fn.") ||
           (number_attribute(&scope->die, DW_AT_call_line) ==
                number_attribute(&scope->die, DW_AT_decl_line) &&
            column && number_attribute(&scope->die, DW_AT_call_column) == column);
}

void symbol_file_add_places(struct symbol_file *file, uint64_t address, struct places *places)
{
    struct place outer = outer_place(file, address);
    struct unit *unit;
    uint32_t id = scope_at(file, address, &unit);
    if (!unit) {
        places_add(places, outer);
        return;
    }
    if (file->units.lacks_split_unit)
        file->obstacle = OBSTACLE_SPLIT;
    int number = 0;
    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, dwarf_address(file, address));
    dwarf_lineno(line, &number);
    outer.file = dwarf_linesrc(line, NULL, NULL);
    outer.line = number;

    for (; id && is_inlined(&unit_scope(unit, id)->die); id = unit_scope(unit, id)->parent) {
        Dwarf_Die *call = &unit_scope(unit, id)->die;
        struct function function = inlined_function(file, unit, call);
        if (is_own_part(file, unit, id, function, outer))
            continue;
        add_place(unit,
                  (struct place){function.name, outer.file, outer.line, function.identity,
                                 .inlined = true},
                  places);
        outer.file = file_attribute(call, DW_AT_call_file);
        outer.line = number_attribute(call, DW_AT_call_line);
    }
    add_place(unit, outer, places);
}

struct source_place symbol_file_place(struct symbol_file *file, uint64_t address, bool outermost)
{
    struct places places = {0};
    symbol_file_add_places(file, address, &places);
    const struct place *place = &places.items[outermost ? places.count - 1 : 0];
    uint32_t path = strings_intern(&file->texts, place->file);
    struct source_place found = {path ? strings_at(&file->texts, path) : NULL, place->line};
    places_free(&places);
    return found;
}

struct pmx_frame symbol_file_frame(struct symbol_file *file, const struct place *place,
                                   uint64_t address)
{
    struct pmx_frame frame = place_frame(place, &file->namesakes, file->path);
    frame.address = address;
    frame.build_id = file->build_id;
    return frame;
}
