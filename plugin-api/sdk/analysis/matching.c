#include <profmux/sdk/matching.h>

#include "plugin-api/sdk/analysis/renamed.h"
#include <profmux/sdk/intern.h>
#include <profmux/sdk/text.h>
#include <profmux/sdk/values.h>

#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define RUST_HASH_DIGITS 16
#define MIN_CRATE_HASH_DIGITS 12

/* ---- Stable names --------------------------------------------------------------------------- */

/* The length of one suffix such as ".isra.0" at `text`, or 0. */
static size_t clone_suffix(const char *text)
{
    static const struct {
        const char *word;
        bool needs_number; /* since `Shape.clone` is an ordinary name in many languages */
    } suffixes[] = {{".cold", false}, {".localalias", false}, {".isra", true},
                    {".part", true},  {".constprop", true},   {".lto_priv", true},
                    {".llvm", true},  {".__uniq", true},      {".specialized", true},
                    {".clone", true}, {".abi0", false}};
    if (*text != '.')
        return 0;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (!starts_with(text, suffixes[i].word))
            continue;
        size_t length = strlen(suffixes[i].word);
        size_t digits = text[length] == '.' ? strspn(text + length + 1, DIGITS) : 0;
        length += digits ? digits + 1 : 0;
        if ((digits || !suffixes[i].needs_number) && strchr(".])", text[length]))
            return length;
    }
    return 0;
}

/* The length of suffixes that a demangler has put between `open` and `close`, or 0. */
static size_t wrapped_suffixes(const char *text, const char *open, char close)
{
    if (!starts_with(text, open))
        return 0;
    size_t length = strlen(open);
    for (size_t more; (more = clone_suffix(text + length));)
        length += more;
    return length > strlen(open) && text[length] == close ? length + 1 : 0;
}

/* The length of `open` and a legacy Rust hash, or 0. */
static size_t rust_hash(const char *text, const char *open)
{
    if (!starts_with(text, open) || strspn(text + strlen(open), HEX_DIGITS) != RUST_HASH_DIGITS)
        return 0;
    return strlen(open) + RUST_HASH_DIGITS;
}

/* The length of the hash in `core[9e3ec3a99e20741e]::fmt`, or 0. */
static size_t crate_hash(const char *text)
{
    size_t digits = strspn(text + 1, HEX_DIGITS);
    bool fits = digits >= MIN_CRATE_HASH_DIGITS && digits <= RUST_HASH_DIGITS;
    return fits && starts_with(text + 1 + digits, "]::") ? digits + 2 : 0;
}

static size_t unstable_part(const char *text)
{
    switch (*text) {
    case '.':
        return clone_suffix(text);
    case ' ':
        return wrapped_suffixes(text, " [clone ", ']') + wrapped_suffixes(text, " (", ')');
    case ':':
        return rust_hash(text, "::h");
    case '1':
        return rust_hash(text, "17h"); /* still mangled */
    case '[':
        return crate_hash(text);
    default:
        return 0;
    }
}

void buf_stable_name(struct buf *buf, const char *function)
{
    const char *kept = function;
    const char *at = *function ? function + 1 : function;
    while (*(at += strcspn(at, ". :1["))) {
        size_t length = unstable_part(at);
        if (length) {
            buf_add(buf, kept, (size_t)(at - kept));
            kept = at + length;
        }
        at += length ? length : 1;
    }
    buf_puts(buf, kept);
}

/* ---- Modules that stand for each other ------------------------------------------------------ */

struct place {
    uint32_t name, module; /* ids of a stable name and of a module's file name */
};

struct function {
    struct place place;
    const char *name, *module, *file;
    bool on_side[SIDES];
};

struct matching {
    struct strings names, modules;
    struct records functions;
    uint32_t frame_count[SIDES];
    struct place *places[SIDES]; /* by frame, like `function_of` */
    uint32_t *function_of[SIDES];
    bool mixes_namings;
};

/* How many functions a module of the baseline and one of the candidate have in common. */
struct overlap {
    uint32_t module[SIDES];
    uint32_t shared;
};

static int closest_first(const void *left, const void *right)
{
    const struct overlap *a = left, *b = right;
    if (a->shared != b->shared)
        return a->shared > b->shared ? -1 : 1;
    enum side side = a->module[BASELINE] != b->module[BASELINE] ? BASELINE : CANDIDATE;
    return (a->module[side] > b->module[side]) - (a->module[side] < b->module[side]);
}

/* A made-up name such as "[unknown]" is all that a stripped program has, but it says nothing about
 * which library is which. */
static bool identifies_module(const struct matching *matching, struct place place)
{
    const char *module = strings_at(&matching->modules, place.module);
    return *strings_at(&matching->names, place.name) != '[' ||
           !(*module == '[' || strstr(module, ".so") || strcasestr(module, ".dll"));
}

/* `sides_of` has, for each module, a bit for each side that has it. */
static struct records find_overlaps(const struct matching *matching, const uint8_t *sides_of)
{
    struct records overlaps = RECORDS(struct overlap, sizeof(uint32_t[SIDES]));
    struct records seen = RECORDS(struct place, sizeof(struct place));
    AUTO_FREE uint32_t *owner = xcalloc(matching->names.count + 1, sizeof *owner); /* module + 1 */
    for (enum side side = BASELINE; side < SIDES; side++) {
        for (uint32_t frame = 1; frame <= matching->frame_count[side]; frame++) {
            struct place place = matching->places[side][frame];
            if (sides_of[place.module] != 1U << side || !identifies_module(matching, place) ||
                records_find(&seen, &place))
                continue;
            records_intern(&seen, &place);
            if (side == BASELINE && !owner[place.name]) {
                owner[place.name] = place.module + 1;
            } else if (side == CANDIDATE && owner[place.name]) {
                uint32_t pair[SIDES] = {owner[place.name] - 1, place.module};
                uint32_t id = records_intern(&overlaps, pair);
                ((struct overlap *)records_at(&overlaps, id))->shared++;
            }
        }
    }
    records_free(&seen);
    return overlaps;
}

/* Pairs off the modules that only one side has, and gives the candidate's the baseline's ids. */
static void pair_modules(struct matching *matching)
{
    size_t modules = (size_t)matching->modules.count + 1;
    AUTO_FREE uint8_t *sides_of = xcalloc(modules, sizeof *sides_of);
    for (enum side side = BASELINE; side < SIDES; side++)
        for (uint32_t frame = 1; frame <= matching->frame_count[side]; frame++)
            sides_of[matching->places[side][frame].module] |= 1U << side;

    struct records overlaps = find_overlaps(matching, sides_of);
    if (overlaps.count)
        qsort(overlaps.items, overlaps.count, overlaps.item_size, closest_first);
    AUTO_FREE uint32_t *partner = xcalloc(modules, sizeof *partner); /* module + 1 */
    for (uint32_t id = 1; id <= overlaps.count; id++) {
        const uint32_t *pair = ((struct overlap *)records_at(&overlaps, id))->module;
        if (partner[pair[BASELINE]] || partner[pair[CANDIDATE]])
            continue;
        partner[pair[BASELINE]] = pair[CANDIDATE] + 1;
        partner[pair[CANDIDATE]] = pair[BASELINE] + 1;
    }
    records_free(&overlaps);

    for (uint32_t frame = 1; frame <= matching->frame_count[CANDIDATE]; frame++) {
        uint32_t *module = &matching->places[CANDIDATE][frame].module;
        if (partner[*module])
            *module = partner[*module] - 1;
    }
}

/* ---- Functions ------------------------------------------------------------------------------ */

static void read_places(struct matching *matching, enum side side, const pmx_result *result)
{
    AUTO_BUF struct buf name = {0};
    struct pmx_frame frame = {.size = sizeof frame};
    size_t capacity = 0;
    for (uint32_t id = 1; pmx->get_frame(result, id, &frame); id++) {
        buf_clear(&name);
        buf_stable_name(&name, frame.function);
        GROW(matching->places[side], capacity, (size_t)id + 1);
        matching->places[side][id] =
            (struct place){strings_intern(&matching->names, buf_text(&name)),
                           strings_intern(&matching->modules, base_name(frame.module))};
        matching->frame_count[side] = id;
    }
}

static void number_functions(struct matching *matching, enum side side, const pmx_result *result)
{
    uint32_t *function_of = xcalloc((size_t)matching->frame_count[side] + 1, sizeof *function_of);
    matching->function_of[side] = function_of;
    struct pmx_frame frame = {.size = sizeof frame};
    for (uint32_t id = 1; id <= matching->frame_count[side]; id++) {
        pmx->get_frame(result, id, &frame);
        function_of[id] = records_intern(&matching->functions, &matching->places[side][id]);
        struct function *function = records_at(&matching->functions, function_of[id]);
        bool differs = function->name && !same(function->name, frame.function);
        function->name =
            differs ? strings_at(&matching->names, function->place.name) : frame.function;
        function->module = base_name(frame.module);
        function->on_side[side] = true;
        if (!function->file || !*function->file)
            function->file = frame.file;
    }
}

/* `merged` maps each function to the one that it joins. Only those that map to themselves stay. */
static void merge_functions(struct matching *matching, uint32_t *merged)
{
    struct records *functions = &matching->functions;
    uint32_t kept = 0;
    for (uint32_t id = 1; id <= functions->count; id++) {
        const struct function function = *(struct function *)records_at(functions, id);
        if (merged[id] == id) {
            merged[id] = ++kept;
            *(struct function *)records_at(functions, kept) = function;
        } else {
            merged[id] = merged[merged[id]];
            if (function.on_side[CANDIDATE])
                ((struct function *)records_at(functions, merged[id]))->module = function.module;
        }
    }
    records_rearranged(functions, kept);
    for (enum side side = BASELINE; side < SIDES; side++)
        for (uint32_t frame = 1; frame <= matching->frame_count[side]; frame++)
            matching->function_of[side][frame] = merged[matching->function_of[side][frame]];
}

static void pair_renamed(struct matching *matching, const bool tells_namesakes[SIDES])
{
    size_t size = (size_t)matching->functions.count + 1, count = 0;
    AUTO_FREE struct unmatched *unmatched = xcalloc(size, sizeof *unmatched);
    AUTO_FREE uint32_t *ids = xcalloc(size, sizeof *ids);
    AUTO_FREE uint32_t *merged = xcalloc(size, sizeof *merged);
    for (uint32_t id = 1; id < size; id++) {
        const struct function *function = records_at(&matching->functions, id);
        enum side side = function->on_side[BASELINE] ? BASELINE : CANDIDATE;
        merged[id] = id;
        if (function->on_side[BASELINE] && function->on_side[CANDIDATE])
            continue;
        ids[count] = id;
        unmatched[count++] =
            (struct unmatched){.name = strings_at(&matching->names, function->place.name),
                               .file = function->file,
                               .module = function->place.module,
                               .side = side,
                               .merges_namesakes = !tells_namesakes[side]};
    }
    group_renamed(unmatched, count, &matching->names);
    for (size_t i = 0; i < count; i++) {
        merged[ids[i]] = ids[unmatched[i].first];
        struct function *function = records_at(&matching->functions, ids[i]);
        if (unmatched[i].group_name)
            function->name = unmatched[i].group_name;
    }
    merge_functions(matching, merged);
}

struct matching *matching_new(const pmx_result *baseline, const pmx_result *candidate)
{
    struct matching *matching = xcalloc(1, sizeof *matching);
    matching->functions = RECORDS(struct function, sizeof(struct place));
    read_places(matching, BASELINE, baseline);
    read_places(matching, CANDIDATE, candidate);
    pair_modules(matching);
    number_functions(matching, BASELINE, baseline);
    number_functions(matching, CANDIDATE, candidate);

    const pmx_value *facts[SIDES] = {pmx->result_info((pmx_result *)baseline),
                                     pmx->result_info((pmx_result *)candidate)};
    bool tells_namesakes[SIDES] = {pmx_get(facts[BASELINE], NAMING_FACT),
                                   pmx_get(facts[CANDIDATE], NAMING_FACT)};
    if (tells_namesakes[BASELINE] || tells_namesakes[CANDIDATE])
        pair_renamed(matching, tells_namesakes);
    matching->mixes_namings =
        tells_namesakes[BASELINE] != tells_namesakes[CANDIDATE] &&
        same(pmx_text(facts[BASELINE], "backend", ""), pmx_text(facts[CANDIDATE], "backend", ""));
    return matching;
}

bool matching_mixes_namings(const struct matching *matching)
{
    return matching->mixes_namings;
}

void matching_free(struct matching *matching)
{
    if (!matching)
        return;
    for (enum side side = BASELINE; side < SIDES; side++) {
        free(matching->places[side]);
        free(matching->function_of[side]);
    }
    records_free(&matching->functions);
    strings_free(&matching->names);
    strings_free(&matching->modules);
    free(matching);
}

uint32_t matching_count(const struct matching *matching)
{
    return matching->functions.count;
}

uint32_t matching_of_frame(const struct matching *matching, enum side side, uint32_t frame)
{
    return frame <= matching->frame_count[side] ? matching->function_of[side][frame] : 0;
}

const char *matching_name(const struct matching *matching, uint32_t function)
{
    return ((const struct function *)records_at(&matching->functions, function))->name;
}

const char *matching_module(const struct matching *matching, uint32_t function)
{
    return ((const struct function *)records_at(&matching->functions, function))->module;
}
