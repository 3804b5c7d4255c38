#include "plugins/native/naming/perf_map.h"

#include "plugins/common/symbols/spans.h"
#include <profmux/sdk/text.h>

#include <ctype.h>
#include <string.h>

#define MAX_NAME_BYTES 4096

struct text {
    const char *at, *end;
};

struct match {
    struct text name;
    size_t skip_to; /* a later address that may still lack a name; 0 while this one does */
};

static bool is_blank(struct text text)
{
    return text.at < text.end && (*text.at == ' ' || *text.at == '\t');
}

/* A number, and the blanks that must follow it. */
static bool take_hex(struct text *line, uint64_t *number)
{
    int digits = 0;
    if (line->end - line->at > 2 && !strncasecmp(line->at, "0x", 2))
        line->at += 2;
    for (*number = 0; line->at < line->end && isxdigit((unsigned char)*line->at); line->at++) {
        *number = *number << 4 | (*line->at <= '9' ? *line->at - '0' : (*line->at | 32) - 'a' + 10);
        digits++;
    }
    bool valid = digits && digits <= 16 && is_blank(*line);
    while (is_blank(*line))
        line->at++;
    return valid;
}

static size_t next_unnamed(struct match *matches, size_t from)
{
    size_t found = from;
    while (matches[found].skip_to)
        found = matches[found].skip_to;
    for (size_t next; from != found; from = next) {
        next = matches[from].skip_to;
        matches[from].skip_to = found;
    }
    return found;
}

static void match_line(struct text line, const uint64_t *addresses, size_t count,
                       struct match *matches)
{
    uint64_t start, size;
    while (is_blank(line))
        line.at++;
    if (!take_hex(&line, &start) || !take_hex(&line, &size))
        return;
    for (size_t i = next_unnamed(matches, first_at_or_above(addresses, count, start));
         i < count && addresses[i] - start < size; i = next_unnamed(matches, i))
        matches[i] = (struct match){line, i + 1};
}

/* Cuts ":NUMBER" off the end; 0 if that is not there. */
static uint32_t cut_number(char *text)
{
    char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;
    *colon = '\0';
    return (uint32_t)strtoul(colon + 1, NULL, 10);
}

/* V8 writes "JS:*name file:line:column", with a sign for the tier that compiled it. Without those
 * a function is one row, and keeps its name when lines move. */
static bool add_javascript(char *name, struct places *places)
{
    if (!starts_with(name, "JS:") && !starts_with(name, "LazyCompile:") &&
        !starts_with(name, "Function:") && !starts_with(name, "InterpretedFunction:"))
        return false;
    name = strchr(name, ':') + 1;
    name += strspn(name, "*~^+");
    char *gap = strstr(name, " /");
    if (!gap && !(gap = strstr(name, " file://")))
        gap = strrchr(name, ' ');
    if (!gap)
        return false;
    *gap = '\0';
    struct place place = {.file = gap + (starts_with(gap + 1, "file://") ? sizeof "file://" : 1)};
    if (cut_number(gap + 1))
        place.line = cut_number(gap + 1);
    AUTO_FREE char *anonymous = xasprintf("(anonymous) %s:%u", base_name(place.file), place.line);
    place.function = *name ? name : anonymous;
    places_add(places, place);
    return true;
}

/* .NET writes "void [app] App::Run(int32)[OptimizedTier1]", once for each tier. */
static void cut_dotnet_tier(char *name)
{
    char *end = strrchr(name, ')');
    if (end && end[1] == '[' && end[2] != ']' && ends_with(end, "]") && strstr(name, "::"))
        end[1] = '\0';
}

static void add_name(struct text text, struct places *places)
{
    size_t length = text.at ? (size_t)(text.end - text.at) : 0;
    if (length > MAX_NAME_BYTES)
        length = MAX_NAME_BYTES;
    AUTO_FREE char *copy = xstrndup(length ? text.at : "", length);
    char *name = trim(copy);
    cut_dotnet_tier(name);
    if (!*name)
        places_add(places, (struct place){UNKNOWN_FUNCTION, .unnamed = true});
    else if (!add_javascript(name, places))
        places_add(places, (struct place){.function = name});
}

void perf_map_add(const char *bytes, size_t size, const uint64_t *addresses, size_t count,
                  struct places *places)
{
    AUTO_FREE struct match *matches = xcalloc(count + 1, sizeof *matches);
    for (size_t end = size; end;) {
        const char *newline = memrchr(bytes, '\n', end);
        match_line((struct text){newline ? newline + 1 : bytes, bytes + end}, addresses, count,
                   matches);
        end = newline ? (size_t)(newline - bytes) : 0;
    }
    for (size_t i = 0; i < count; i++)
        add_name(matches[i].name, places);
}
