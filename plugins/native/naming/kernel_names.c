#include "plugins/native/naming/kernel_names.h"

#include "plugins/common/symbols/demangle.h"
#include "plugins/common/symbols/spans.h"
#include <profmux/sdk/alloc.h>

#include <stdio.h>
#include <string.h>

/* The last symbol after one address, up to the next. */
struct candidate {
    uint64_t start;
    char name[128];
};

static void read_kallsyms(const uint64_t *addresses, size_t count, struct candidate *candidates)
{
    FILE *table = fopen("/proc/kallsyms", "re");
    if (!table)
        return;
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, table) > 0;) {
        char *rest;
        uint64_t start = strtoull(line, &rest, 16); /* 0 where addresses are hidden from us */
        size_t i = first_at_or_above(addresses, count, start);
        if (i == count || start <= candidates[i].start || strlen(rest) < 4 ||
            !strchr("tTwW", rest[1]))
            continue;
        candidates[i].start = start;
        snprintf(candidates[i].name, sizeof candidates[i].name, "%.*s",
                 (int)strcspn(rest + 3, "\t\n"), rest + 3);
        strip_suffixes(candidates[i].name);
    }
    fclose(table);
}

void kernel_names_add(const uint64_t *addresses, size_t count, struct places *places)
{
    AUTO_FREE struct candidate *candidates = xcalloc(count, sizeof *candidates);
    if (addresses[count - 1])
        read_kallsyms(addresses, count, candidates);
    const char *name = NULL;
    for (size_t i = 0; i < count; i++) {
        if (candidates[i].start)
            name = candidates[i].name;
        places_add(places,
                   (struct place){name ? name : KERNEL_FUNCTION, .unnamed = !name && addresses[i]});
    }
}
