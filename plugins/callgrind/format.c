#include "plugins/callgrind/format.h"

#include <profmux/sdk/text_file.h>

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define BLANKS " \t"
#define AS_WRITTEN "Import the file as the profiler wrote it."
#define MAX_COLUMNS 3
#define ROUNDING 1e-9 /* sums past 2^53 are no longer exact */

enum column { COLUMN_LINE, COLUMN_ADDRESS, COLUMN_BLOCK };
enum name_kind { OBJECT_NAME, FILE_NAME, FUNCTION_NAME };

/* "fn=(12) main" makes "fn=(12)" stand for main, to the end of the file. */
struct alias {
    struct alias_key {
        uint64_t kind, number;
    } key;
    uint32_t name;
};

struct reader {
    struct text_file text;
    struct part part;
    size_t entry_capacity, cost_capacity;
    struct records aliases;
    void (*take)(void *data, const struct part *part);
    void *data;

    enum column columns[MAX_COLUMNS];
    size_t column_count;
    uint64_t last[MAX_COLUMNS]; /* what a relative position starts from */
    uint32_t function_file;
    struct entry next;
    bool in_body, has_totals;
};

/* ---- Numbers and names ---------------------------------------------------------------------- */

/* Takes a decimal or hexadecimal number off the front of `text`. */
static bool take_number(char **text, uint64_t *number)
{
    char *start = *text + strspn(*text, BLANKS);
    if (!isdigit((unsigned char)*start))
        return false;
    errno = 0;
    *number = strtoull(start, text, starts_with(start, "0x") ? 16 : 10);
    return !errno;
}

static bool at_word_end(const char *text)
{
    return !*text || *text == ' ' || *text == '\t';
}

/* A position is a number, +N or -N from the last one, or * for the same. */
static bool take_positions(const struct reader *reader, char **text, uint64_t *positions)
{
    for (size_t i = 0; i < reader->column_count; i++) {
        *text += strspn(*text, BLANKS);
        char sign = **text;
        uint64_t number = 0;
        *text += sign == '+' || sign == '-' || sign == '*';
        if ((sign != '*' && !take_number(text, &number)) || !at_word_end(*text))
            return false;
        if (sign == '-')
            positions[i] = reader->last[i] - number;
        else if (sign == '+' || sign == '*')
            positions[i] = reader->last[i] + number;
        else
            positions[i] = number;
    }
    return true;
}

static void place_at(const struct reader *reader, const uint64_t *positions, struct position *place)
{
    for (size_t i = 0; i < reader->column_count; i++) {
        if (reader->columns[i] == COLUMN_LINE)
            place->line = positions[i] <= INT32_MAX ? (uint32_t)positions[i] : 0;
        else if (reader->columns[i] == COLUMN_ADDRESS)
            place->address = positions[i];
    }
}

/* Costs that are left out at the end are 0. Old Cachegrind writes "." for 0, and Xdebug's memory
 * can be negative. */
static bool read_costs(char *text, size_t count, double *costs)
{
    memset(costs, 0, count * sizeof *costs);
    for (size_t i = 0; *(text += strspn(text, BLANKS)); i++) {
        uint64_t number = 0;
        bool negative = *text == '-', dot = *text == '.';
        text += negative || dot;
        if (i == count || (!dot && !take_number(&text, &number)) || !at_word_end(text))
            return false;
        costs[i] = negative ? -(double)number : (double)number;
    }
    return true;
}

static uint32_t read_name(struct reader *reader, enum name_kind kind, char *text)
{
    struct alias_key key = {.kind = kind};
    char *rest = text + (*text == '(');
    if (rest == text || !take_number(&rest, &key.number) || *rest != ')')
        return strings_intern(&reader->part.names, text);
    const char *name = trim(rest + 1);
    struct alias *alias = records_at(&reader->aliases, records_intern(&reader->aliases, &key));
    if (*name)
        alias->name = strings_intern(&reader->part.names, name);
    else if (!alias->name)
        text_fail(&reader->text, AS_WRITTEN, "no earlier line says which name (%" PRIu64 ") is",
                  key.number);
    return alias->name;
}

/* ---- The body ------------------------------------------------------------------------------- */

static void read_cost_line(struct reader *reader, char *line)
{
    struct part *part = &reader->part;
    size_t events = part->events.count;
    GROW(part->entries, reader->entry_capacity, part->count + 1);
    GROW(part->costs, reader->cost_capacity, (part->count + 1) * events);
    double *costs = part->costs + part->count * events;
    if (!take_positions(reader, &line, reader->last) || !read_costs(line, events, costs)) {
        text_fail(&reader->text, AS_WRITTEN,
                  "this is not a position and up to %zu whole numbers, one for each event", events);
        return;
    }
    struct entry *entry = &reader->next;
    place_at(reader, reader->last, &entry->at);
    part->entries[part->count++] = *entry;
    if (entry->is_call)
        *entry = (struct entry){.at = entry->at};
    else
        for (size_t i = 0; i < events; i++)
            part->totals[i] += costs[i];
}

static void read_call(struct reader *reader, char *text)
{
    struct entry *entry = &reader->next;
    uint64_t calls, positions[MAX_COLUMNS];
    if (!entry->target.function || !take_number(&text, &calls) ||
        !take_positions(reader, &text, positions)) {
        text_fail(&reader->text, AS_WRITTEN, "a call needs a cfn= line, a count and a position");
        return;
    }
    entry->is_call = true;
    entry->calls = (double)calls;
    place_at(reader, positions, &entry->target);
    if (!entry->target.object)
        entry->target.object = entry->at.object;
    if (!entry->target.file)
        entry->target.file = entry->at.file;
}

static void read_specification(struct reader *reader, const char *key, char *value)
{
    struct position *at = &reader->next.at, *target = &reader->next.target;
    if (same(key, "fn")) {
        at->function = read_name(reader, FUNCTION_NAME, value);
        at->file = reader->function_file;
    } else if (same(key, "fl")) {
        at->file = reader->function_file = read_name(reader, FILE_NAME, value);
    } else if (same(key, "fi") || same(key, "fe")) {
        at->file = read_name(reader, FILE_NAME, value);
    } else if (same(key, "ob")) {
        at->object = read_name(reader, OBJECT_NAME, value);
    } else if (same(key, "cfn")) {
        target->function = read_name(reader, FUNCTION_NAME, value);
    } else if (same(key, "cfi") || same(key, "cfl")) {
        target->file = read_name(reader, FILE_NAME, value);
    } else if (same(key, "cob")) {
        target->object = read_name(reader, OBJECT_NAME, value);
    } else if (same(key, "calls")) {
        read_call(reader, value);
    } else if (same(key, "jfi")) { /* jumps are not kept, but later lines use their aliases */
        read_name(reader, FILE_NAME, value);
    } else if (same(key, "jfn")) {
        read_name(reader, FUNCTION_NAME, value);
    } else if (!same(key, "jump") && !same(key, "jcnd")) {
        text_fail(&reader->text, AS_WRITTEN, "the Callgrind format has no '%.40s='", key);
    }
}

/* ---- Headers and parts ---------------------------------------------------------------------- */

static void end_part(struct reader *reader)
{
    struct part *part = &reader->part;
    if (reader->next.is_call)
        text_fail_cut_short(&reader->text, "it ends inside a call");
    else if (!part->events.count)
        text_fail_cut_short(&reader->text, "it has no events: line");
    else if (starts_with(part_name(part, part->creator), "callgrind-") && !reader->has_totals)
        text_fail_cut_short(&reader->text, "it lacks the totals: line that callgrind ends with");
    if (!reader->text.status)
        reader->take(reader->data, part);
    part->count = 0;
    memset(part->totals, 0, sizeof part->totals);
    reader->in_body = reader->has_totals = false;
}

static void check_totals(struct reader *reader, char *text)
{
    const struct part *part = &reader->part;
    double stated[MAX_EVENTS];
    reader->in_body = reader->has_totals = true;
    if (!read_costs(text, part->events.count, stated)) {
        text_fail(&reader->text, AS_WRITTEN, "the totals are not one whole number for each event");
        return;
    }
    for (size_t i = 0; i < part->events.count; i++) {
        double slack = fabs(stated[i]) > 0x1p53 ? fabs(stated[i]) * ROUNDING : 0;
        if (fabs(stated[i] - part->totals[i]) > slack)
            text_fail(&reader->text, AS_WRITTEN,
                      "the total of %.40s is %.0f, but the lines above add up to %.0f",
                      part->events.items[i], stated[i], part->totals[i]);
    }
}

static void read_events(struct reader *reader, const char *text)
{
    struct words *events = &reader->part.events;
    words_free(events);
    words_split(events, text, BLANKS);
    if (events->count > MAX_EVENTS)
        text_fail(&reader->text, "Record fewer events.", "there are more than %d events",
                  MAX_EVENTS);
}

static void read_columns(struct reader *reader, const char *text)
{
    static const char *const names[MAX_COLUMNS] = {
        [COLUMN_LINE] = "line", [COLUMN_ADDRESS] = "instr", [COLUMN_BLOCK] = "bb"};
    AUTO_WORDS struct words words = {0};
    words_split(&words, text, BLANKS);
    reader->column_count = 0;
    for (size_t i = 0; i < words.count && i < MAX_COLUMNS; i++)
        for (enum column column = 0; column < MAX_COLUMNS; column++)
            if (same(words.items[i], names[column]))
                reader->columns[reader->column_count++] = column;
    if (!words.count || reader->column_count != words.count)
        text_fail(&reader->text, AS_WRITTEN, "positions must be some of instr, bb and line");
}

static void read_description(struct part *part, char *text)
{
    static const char *const caches[] = {"I1 cache", "D1 cache", "LL cache"};
    const char *type = strsep(&text, ":");
    if (!text)
        return;
    text = trim(text);
    for (size_t i = 0; i < COUNT_OF(caches); i++)
        if (same(type, caches[i]))
            part->caches[i] = strings_intern(&part->names, text);
    if (same(type, "Trigger"))
        part->trigger = strings_intern(&part->names, text);
    if (same(type, "Timerange") && starts_with(text, "Basic block")) {
        text += strlen("Basic block");
        take_number(&text, &part->first_block);
        text += strspn(text, " -");
        take_number(&text, &part->last_block);
    }
}

static void read_header(struct reader *reader, const char *key, char *value)
{
    struct part *part = &reader->part;
    if (same(key, "totals")) {
        check_totals(reader, value);
        return;
    }
    if (same(key, "summary")) /* writers put it anywhere, and it need not add up */
        return;
    if (reader->in_body)
        end_part(reader);
    uint32_t number = (uint32_t)strtoul(value, NULL, 10);
    if (same(key, "events"))
        read_events(reader, value);
    else if (same(key, "positions"))
        read_columns(reader, value);
    else if (same(key, "desc"))
        read_description(part, value);
    else if (same(key, "creator"))
        part->creator = strings_intern(&part->names, value);
    else if (same(key, "cmd"))
        part->command = strings_intern(&part->names, value);
    else if (same(key, "pid"))
        part->pid = number;
    else if (same(key, "thread"))
        part->thread = number;
    else if (same(key, "part"))
        part->number = number;
}

/* The length of the word before the ':' of a header or the '=' of a specification; else 0. */
static size_t key_length(const char *line)
{
    size_t length = 0;
    while (isalpha((unsigned char)line[length]))
        length++;
    return line[length] == ':' || line[length] == '=' ? length : 0;
}

static void read_line(struct reader *reader, char *line)
{
    size_t length = key_length(line);
    char mark = line[length];
    if (length)
        line[length] = '\0';
    if (length && reader->next.is_call) {
        text_fail(&reader->text, AS_WRITTEN, "a cost line must follow calls=");
    } else if (length && mark == ':') {
        read_header(reader, line, trim(line + length + 1));
    } else if (!reader->part.events.count) {
        text_fail(&reader->text, AS_WRITTEN, "costs come before an events: line names them");
    } else if (reader->has_totals) {
        text_fail(&reader->text, AS_WRITTEN, "costs come after the totals");
    } else {
        reader->in_body = true;
        if (length)
            read_specification(reader, line, trim(line + length + 1));
        else
            read_cost_line(reader, line);
    }
}

int read_parts(const char *path, void (*take)(void *data, const struct part *part), void *data)
{
    struct reader reader = {.aliases = RECORDS(struct alias, sizeof(struct alias_key)),
                            .take = take,
                            .data = data,
                            .columns = {COLUMN_LINE},
                            .column_count = 1};
    text_open(&reader.text, path);
    for (char *line; (line = text_next(&reader.text));) {
        line = trim(line);
        if (*line && *line != '#')
            read_line(&reader, line);
    }
    if (!reader.text.status)
        end_part(&reader);

    int status = reader.text.status;
    text_close(&reader.text);
    records_free(&reader.aliases);
    strings_free(&reader.part.names);
    words_free(&reader.part.events);
    free(reader.part.entries);
    free(reader.part.costs);
    return status;
}

/* The first line's mark is optional. Without it, a file is headers up to its events. */
bool is_callgrind_head(const char *head, size_t length)
{
    AUTO_FREE char *text = decode_head(head, length);
    bool has_events = false;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        line = trim(line);
        if (same(line, "# callgrind format") || starts_with(line, "creator: callgrind-"))
            return true;
        if (!*line || *line == '#')
            continue;
        size_t key = key_length(line);
        if (!key || line[key] == '=')
            return key && has_events;
        has_events = has_events || starts_with(line, "events:");
    }
    return false;
}
