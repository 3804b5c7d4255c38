#include "plugins/common/symbols/namesakes.h"

#include <profmux/sdk/text.h>

#include <string.h>

/* Texts are ids, with 0 for none. Those of one name form a list. */
struct namesake {
    uint32_t name, parameters, origin, line;
    uint32_t next;
};

static struct namesake *at(const struct namesakes *namesakes, uint32_t id)
{
    return &namesakes->functions[id - 1];
}

static bool parameters_differ(const struct namesake *a, const struct namesake *b)
{
    return a->parameters && b->parameters && a->parameters != b->parameters;
}

uint32_t namesakes_add(struct namesakes *namesakes, struct identity identity)
{
    uint32_t known_names = namesakes->names.count;
    struct namesake added = {.name = strings_intern(&namesakes->names, identity.name),
                             .parameters = strings_intern(&namesakes->texts, identity.parameters),
                             .origin = strings_intern(&namesakes->texts, identity.origin),
                             .line = identity.line};
    if (!added.name)
        return 0;
    GROW(namesakes->first_of_name, namesakes->name_capacity, (size_t)added.name + 1);
    added.next = added.name > known_names ? 0 : namesakes->first_of_name[added.name];
    for (uint32_t id = added.next; id; id = at(namesakes, id)->next) {
        struct namesake *known = at(namesakes, id);
        if (known->origin != added.origin || known->line != added.line ||
            parameters_differ(known, &added))
            continue;
        if (!known->parameters)
            known->parameters = added.parameters;
        return id;
    }
    GROW(namesakes->functions, namesakes->capacity, namesakes->count + 1);
    namesakes->functions[namesakes->count++] = added;
    return namesakes->first_of_name[added.name] = namesakes->count;
}

/* The shortest run of whole parts at the end of a path with which the other does not end. */
static const char *telling_tail(const char *path, const char *other)
{
    const char *tail = path + strlen(path), *theirs = other + strlen(other);
    while (tail > path && theirs > other && tail[-1] == theirs[-1])
        tail--, theirs--;
    if (tail > path && (tail[-1] != '/' || theirs > other))
        tail--;
    while (tail > path && tail[-1] != '/')
        tail--;
    return tail;
}

const char *namesakes_name(struct namesakes *namesakes, uint32_t id)
{
    const struct namesake *own = at(namesakes, id);
    const char *origin = strings_at(&namesakes->texts, own->origin), *tail = base_name(origin);
    bool needs_parameters = false, needs_origin = false, needs_line = false;
    for (uint32_t other_id = namesakes->first_of_name[own->name]; other_id;
         other_id = at(namesakes, other_id)->next) {
        const struct namesake *other = at(namesakes, other_id);
        if (parameters_differ(own, other)) {
            needs_parameters = true;
        } else if (other->origin != own->origin) {
            const char *longer = telling_tail(origin, strings_at(&namesakes->texts, other->origin));
            tail = longer < tail ? longer : tail;
            needs_origin = true;
        } else if (other != own) {
            needs_origin = needs_line = true;
        }
    }
    const char *plain = strings_at(&namesakes->names, own->name);
    if (!needs_parameters && !needs_origin)
        return plain;

    AUTO_BUF struct buf name = {0};
    buf_puts(&name, plain);
    if (needs_parameters)
        buf_puts(&name, strings_at(&namesakes->texts, own->parameters));
    if (needs_line)
        buf_printf(&name, " (%s:%u)", tail, own->line);
    else if (needs_origin)
        buf_printf(&name, " (%s)", *tail ? tail : "global");
    return strings_at(&namesakes->texts, strings_intern(&namesakes->texts, buf_text(&name)));
}

void namesakes_free(struct namesakes *namesakes)
{
    strings_free(&namesakes->names);
    strings_free(&namesakes->texts);
    free(namesakes->first_of_name);
    free(namesakes->functions);
}
