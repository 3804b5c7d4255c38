/* What uProf can do on this host, as the tool itself tells it. */
#include "plugins/uprof/console.h"
#include "plugins/uprof/driver.h"

#include <string.h>

#define SYSTEM "info --system"
#define CONFIGS "info --list collect-configs"
#define EVENTS "info --list predefined-events"
#define CATEGORIES "timechart --list"

static int ask(const char *question, void (*read)(const char *, pmx_value *), pmx_value *into)
{
    const char *text = query_text(question);
    if (!text)
        return pmx->status();
    read(text, into);
    return PMX_OK;
}

static char *names_of(const pmx_value *items)
{
    struct buf names = {0};
    PMX_EACH (item, items)
        buf_join(&names, ", ", pmx_text(item, "name", ""));
    return buf_take(&names);
}

static bool denies(const pmx_value *fields, const char *key)
{
    return same(pmx_text(fields, key, NULL), "No");
}

/* Why this CPU cannot do the config, or NULL. */
static const char *obstacle(const pmx_value *fields, const char *config)
{
    bool ibs = starts_with(config, "ibs") || same(config, "memory");
    if (same(config, "tbp"))
        return NULL;
    if (denies(fields, "AMD Cpu"))
        return "this CPU is not AMD's, so only tbp works";
    if (ibs && denies(fields, "IBS Supported"))
        return "this host has no instruction-based sampling (IBS)";
    if (!ibs && !same(config, "hotspots") && denies(fields, "EBP Supported"))
        return "this host has no hardware counters";
    return NULL;
}

static int accept_config(const pmx_value *params)
{
    const char *config = pmx_text(params, "config", "tbp");
    if (same(config, "tbp") || pmx_flag(params, "allow_unknown"))
        return PMX_OK;
    if (same(config, EVENTS_ONLY_CONFIG))
        return pmx_get(params, "extra_events")
                   ? PMX_OK
                   : pmx->fail(PMX_INVALID_ARGUMENT, "Name them in `extra_events`.",
                               "the config " EVENTS_ONLY_CONFIG " has no events of its own");
    if (is_traced_config(config) && !pmx_get(params, "command"))
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "Name the program, or use the config hotspots or tbp.",
                         "uProf collects %s only on a program that it launches", config);
    AUTO_VALUE pmx_value *fields = pmx_new_map();
    AUTO_VALUE pmx_value *configs = pmx_new_list();
    if (ask(CONFIGS, read_items, configs))
        return pmx->status();
    ask(SYSTEM, read_fields, fields);
    /* Without tbp, it is a list of another form: the tool will judge. */
    if (list_find(configs, "name", "tbp") && !list_find(configs, "name", config)) {
        AUTO_FREE char *names = names_of(configs);
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "Choose one of those, or set `allow_unknown` to pass it on anyway.",
                         "uProf has no config '%s' here; it has: %s", config, names);
    }
    if (obstacle(fields, config))
        return pmx->fail(PMX_UNAVAILABLE,
                         "Use the config tbp, or an AMD CPU whose counters no hypervisor hides.",
                         "uProf cannot collect %s: %s", config, obstacle(fields, config));
    return PMX_OK;
}

static int accept_categories(const pmx_value *params)
{
    size_t groups = count_pcm_groups(params);
    if (groups && groups < pmx_count(pmx_get(params, "events")))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Record two timecharts.",
                         "`events` mixes metrics of " PCM " with counters of " CLI);
    if (groups)
        return PMX_OK;
    AUTO_VALUE pmx_value *categories = pmx_new_list();
    if (ask(CATEGORIES, read_categories, categories))
        return pmx->status();
    if (!pmx_count(categories)) /* a list of another form: the tool will judge */
        return PMX_OK;
    PMX_EACH (event, pmx_get(params, "events")) {
        AUTO_WORDS struct words parts = {0};
        words_split(&parts, pmx->value_text(event), ",");
        for (size_t i = 0; i < parts.count; i++) {
            const char *part = parts.items[i];
            bool selects = strpbrk(part, "=0123456789") || same(part, "socket") ||
                           same(part, "die") || same(part, "core") || same(part, "thread");
            if (selects || list_find(categories, "name", part))
                continue;
            AUTO_FREE char *names = names_of(categories);
            return pmx->fail(PMX_UNAVAILABLE, "Choose one of those, or use `backend=native`.",
                             "uProf has no counters for '%s' here; it has: %s", part, names);
        }
    }
    return PMX_OK;
}

int uprof_accepts(const char *operation, const pmx_value *params)
{
    if (same(operation, "collect"))
        return accept_config(params);
    return same(operation, "timechart") ? accept_categories(params) : PMX_OK;
}

static void note_failure(pmx_value *reply, const char *consequence)
{
    add_line(reply, "notes", "%s: %s %s", consequence, pmx_text(pmx->error(), "message", ""),
             pmx_text(pmx->error(), "hint", ""));
}

static void note_paranoia(const pmx_value *fields, pmx_value *reply)
{
    static const char *const blocked[] = {
        "system-wide runs, and attaching with tbp or IBS",
        "IBS (ibs, memory), threading, kernel samples, system-wide runs, and attaching with tbp",
        "most collections, and on Debian all",
        "every collection",
    };
    double level;
    if (!parse_number(pmx_text(fields, "Perf Event Paranoid", ""), &level) || level < 1)
        return;
    add_line(reply, "notes",
             "perf_event_paranoid is %g: for users other than root that blocks %s. To lift it, as "
             "root: sysctl kernel.perf_event_paranoid=0",
             level, blocked[level >= 4 ? 3 : (int)level - 1]);
}

static void mark_synthetic(const pmx_value *answer, pmx_value *reply)
{
    if (!pmx_flag(answer, "synthetic"))
        return;
    pmx_put_text(reply, "mode", "mock");
    add_line(reply, "notes", "These answers are synthetic: uprof-mock made them up.");
}

int uprof_check(pmx_value *reply)
{
    const pmx_value *answer = query(CLI, "--version");
    if (!answer && !source.recorded)
        return pmx->status();
    AUTO_FREE char *version = find_version(pmx_text(answer, "output", ""));
    pmx_put_text(reply, "version", *version ? version : NULL);
    pmx_put_flag(reply, "binary_found", true);
    mark_synthetic(answer, reply);
    int number = version_number(version);
    if (answer && (number < 400 || number >= 600))
        add_line(reply, "notes",
                 "profmux knows uProf 4.x and 5.x, and this is %s. Run `profmux "
                 "selftest` before you rely on it.",
                 *version ? version : "of an unknown version");

    AUTO_VALUE pmx_value *fields = pmx_new_map();
    AUTO_VALUE pmx_value *configs = pmx_new_list();
    if (ask(SYSTEM, read_fields, fields) && !source.recorded)
        note_failure(reply, "uProf does not describe this host");
    if (ask(CONFIGS, read_items, configs) && !source.recorded)
        note_failure(reply, "uProf does not list its configs");
    else if (!source.recorded && !pmx_count(configs))
        add_line(reply, "notes",
                 "uProf's list of configs has a form that profmux cannot read. `profmux info "
                 "--list configs` shows it.");
    pmx_value *analyses = pmx_list(reply, "available_analyses");
    PMX_EACH (item, configs) {
        const char *name = pmx_text(item, "name", ""), *why = obstacle(fields, name);
        if (why)
            add_line(reply, "notes",
                     "Some configs are left out: %s. They need an AMD CPU whose counters no "
                     "hypervisor hides.",
                     why);
        else
            pmx_put_text(analyses, NULL, name);
    }
    if (denies(fields, "AMD Cpu") && pmx_count(configs) < 2)
        add_line(reply, "notes", "This CPU is not AMD's, so only tbp works.");
    note_paranoia(fields, reply);
    if (!query_text(CATEGORIES) && pmx->status() != PMX_NOT_FOUND)
        note_failure(reply, "No timechart");
    return PMX_OK;
}

static void put_topology(const pmx_value *fields, pmx_value *topology)
{
    double sockets, threads, per_core;
    if (parse_number(pmx_text(fields, "Socket Count", ""), &sockets))
        pmx_put_number(topology, "sockets", sockets);
    if (parse_number(pmx_text(fields, "Total number of Threads", ""), &threads)) {
        if (parse_number(pmx_text(fields, "Threads per Core", ""), &per_core) && per_core >= 1)
            pmx_put_number(topology, "cores", threads / per_core);
        pmx_put_number(topology, "threads", threads);
    }
    const pmx_value *answer = query(TOPOLOGY, "");
    read_topology(pmx_text(answer, "output", ""), topology);
    /* The kernel adds what uProf does not print, such as the caches. */
    PMX_EACH (member, pmx_get(answer, "topology"))
        if (!pmx_get(topology, pmx->value_key(member)))
            pmx_put_copy(topology, pmx->value_key(member), member);
}

static int put_list(const char *list, pmx_value *reply)
{
    bool categories = same(list, "timechart");
    const char *question = same(list, "events") ? EVENTS : CONFIGS;
    if (categories) {
        question = CATEGORIES;
        add_line(reply, "notes", "Depending on the CPU, " PCM " adds these: " PCM_GROUPS ".");
    }
    pmx_value *items = pmx_list(reply, "items");
    if (ask(question, categories ? read_categories : read_items, items))
        return pmx->status();
    if (!pmx_count(items))
        add_line(reply, "notes", "uProf's list has a form that profmux cannot read: %.8000s",
                 query_text(question));
    mark_synthetic(query(CLI, question), reply);
    return PMX_OK;
}

int uprof_system_info(const pmx_value *params, pmx_value *reply)
{
    const char *list = pmx_text(params, "list", NULL);
    if (list)
        return put_list(list, reply);
    pmx_value *fields = pmx_map(reply, "fields");
    if (ask(SYSTEM, read_fields, fields))
        return pmx->status();
    if (!pmx_count(fields))
        add_line(reply, "notes", "`" CLI " " SYSTEM "` printed no fields.");
    put_topology(fields, pmx_map(reply, "topology"));
    mark_synthetic(query(CLI, SYSTEM), reply);
    return PMX_OK;
}
