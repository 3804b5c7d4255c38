#include "plugins/native/timechart/selection.h"

#include <profmux/sdk/values.h>

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define LIST_HINT "`profmux info --list timechart` shows what this host has."
#define SYNTAX_HINT "Write an event like power, core=0-3,frequency or socket=1,power."
#define NAMED_AT_MOST 8

/* An event: [DEVICE[=LIST],]CATEGORY[,CATEGORY...] */
struct selector {
    enum { ANYWHERE, ON_SOCKETS, ON_CPUS } scope;
    bool listed, numbers[MAX_CPUS];
    bool wanted[CATEGORIES];
};

static bool denied(const struct sensor *sensor)
{
    return sensor->error == EACCES || sensor->error == EPERM;
}

static char *why_unreadable(const struct sensor *sensor)
{
    return xasprintf("cannot read %s: %s.%s", sensor->path, strerror(sensor->error),
                     denied(sensor) ? " Run as root, or have root grant read access to it." : "");
}

char *why_missing(const struct sensors *sensors, enum category category)
{
    const struct sensor *broken = NULL;
    for (size_t i = 0; i < sensors->count; i++) {
        const struct sensor *sensor = &sensors->items[i];
        if (sensor->category == category && !sensor->error)
            return NULL;
        if (sensor->category == category && !broken)
            broken = sensor;
    }
    return broken ? why_unreadable(broken)
                  : xasprintf("this host has no such sensor in %s. %s", categories[category].source,
                              categories[category].remedy);
}

static int want_category(struct selector *selector, const char *word)
{
    AUTO_BUF struct buf names = {0};
    for (int category = 0; category < CATEGORIES; category++) {
        if (!strcasecmp(word, categories[category].name)) {
            selector->wanted[category] = true;
            return PMX_OK;
        }
        buf_join(&names, ", ", categories[category].name);
    }
    AUTO_FREE char *hint = xasprintf("The categories are %s. " SYNTAX_HINT, names.data);
    return pmx->fail(PMX_INVALID_ARGUMENT, hint, "unknown timechart event '%s'", word);
}

static int parse_selector(const char *event, struct selector *selector)
{
    AUTO_WORDS struct words words = {0};
    words_split(&words, event, ",=");
    const char *const *word = words_argv(&words);
    if (same(*word, "socket"))
        selector->scope = ON_SOCKETS;
    else if (same(*word, "core") || same(*word, "thread"))
        selector->scope = ON_CPUS;
    for (word += selector->scope != ANYWHERE;
         selector->scope != ANYWHERE && *word && isdigit((unsigned char)**word); word++) {
        if (!parse_cpu_list(*word, selector->numbers, MAX_CPUS))
            return pmx->fail(PMX_INVALID_ARGUMENT, SYNTAX_HINT,
                             "in the event '%s', '%s' is no number or range below %d", event, *word,
                             MAX_CPUS);
        selector->listed = true;
    }
    if (selector->scope != ANYWHERE && !selector->listed && strchr(event, '='))
        return pmx->fail(PMX_INVALID_ARGUMENT, SYNTAX_HINT,
                         "in the event '%s', no number follows '='", event);
    if (!*word)
        return pmx->fail(PMX_INVALID_ARGUMENT, SYNTAX_HINT, "the event '%s' names no category",
                         event);
    for (; *word; word++)
        if (want_category(selector, *word))
            return pmx->status();
    return PMX_OK;
}

/* Names the sockets or CPUs that were listed and have no sensor. */
static void name_absent(const struct selector *selector, const bool *found, struct buf *out)
{
    for (int first = 0, last; first < MAX_CPUS; first = last + 1) {
        last = first;
        if (!selector->numbers[first] || found[first])
            continue;
        while (last + 1 < MAX_CPUS && selector->numbers[last + 1] && !found[last + 1])
            last++;
        buf_printf(out, "%s%d", out->length ? "," : "", first);
        if (last > first)
            buf_printf(out, "-%d", last);
    }
}

/* The number by which the selector knows the sensor; negative if it has none. */
static int place_in_scope(const struct sensor *sensor, const struct selector *selector)
{
    if (selector->scope == ON_SOCKETS)
        return sensor->socket;
    return selector->scope == ON_CPUS ? sensor->cpu : 0;
}

static void choose_category(struct sensors *sensors, const struct selector *selector,
                            enum category category, struct words *missing)
{
    const char *name = categories[category].name;
    AUTO_FREE char *reason = why_missing(sensors, category);
    if (reason) {
        words_printf(missing, "No %s: %s", name, reason);
        return;
    }
    bool found[MAX_CPUS] = {0}, any = false;
    for (size_t i = 0; i < sensors->count; i++) {
        struct sensor *sensor = &sensors->items[i];
        int place = place_in_scope(sensor, selector);
        if (sensor->category == category && place >= 0 && place < MAX_CPUS &&
            (!selector->listed || selector->numbers[place]))
            any = found[place] = sensor->chosen = true;
    }
    AUTO_BUF struct buf absent = {0};
    name_absent(selector, found, &absent);
    const char *kind = selector->scope == ON_SOCKETS ? "socket" : "core";
    if (absent.length || !any)
        words_printf(missing, "No %s sensor for %s %s. The event %s gives those that exist.", name,
                     kind, absent.length ? absent.data : "numbers", name);
}

static int choose_event(struct sensors *sensors, const char *event, struct words *missing)
{
    for (size_t i = 0; i < sensors->count; i++) {
        if (same(sensors->items[i].name, event)) {
            sensors->items[i].chosen = true;
            return PMX_OK;
        }
    }
    struct selector selector = {0};
    if (parse_selector(event, &selector))
        return pmx->status();
    for (int category = 0; category < CATEGORIES; category++)
        if (selector.wanted[category])
            choose_category(sensors, &selector, category, missing);
    return PMX_OK;
}

/* Gives the number of sensors that are still chosen. */
static size_t drop_unreadable(struct sensors *sensors, struct words *missing)
{
    size_t kept = 0, dropped = 0;
    sensors_read(sensors);
    for (size_t i = 0; i < sensors->count; i++) {
        struct sensor *sensor = &sensors->items[i];
        if (sensor->chosen && sensor->error && ++dropped <= NAMED_AT_MOST) {
            AUTO_FREE char *reason = why_unreadable(sensor);
            words_printf(missing, "No %s: %s", sensor->name, reason);
        }
        sensor->chosen = sensor->chosen && !sensor->error;
        kept += sensor->chosen;
    }
    if (dropped > NAMED_AT_MOST)
        words_printf(missing, "%zu more sensors cannot be read.", dropped - NAMED_AT_MOST);
    return kept;
}

int choose_sensors(struct sensors *sensors, const pmx_value *events, struct words *missing)
{
    if (!pmx_count(events))
        choose_event(sensors, "utilization,power,frequency,temperature", missing);
    PMX_EACH (event, events)
        if (choose_event(sensors, pmx->value_text(event), missing))
            return pmx->status();
    if (drop_unreadable(sensors, missing))
        return PMX_OK;
    AUTO_BUF struct buf reasons = {0};
    for (size_t i = 0; i < missing->count; i++)
        buf_join(&reasons, " ", missing->items[i]);
    return pmx->fail(PMX_UNAVAILABLE, "The event utilization works everywhere. " LIST_HINT,
                     "no event can be read. %s", buf_text(&reasons));
}
