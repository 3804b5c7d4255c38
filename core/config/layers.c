#include "core/config/layers.h"

#include "core/base/error.h"
#include "core/base/installation.h"
#include "core/config/ini_file.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/host.h>
#include <profmux/sdk/values.h>

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

struct layer {
    struct config_lines *lines;
    const char *file;
};

static bool host_matches(const char *pattern)
{
    AUTO_FREE char *short_name = xstrndup(host_name(), strcspn(host_name(), "."));
    return !fnmatch(pattern, host_name(), FNM_CASEFOLD) ||
           !fnmatch(pattern, short_name, FNM_CASEFOLD);
}

/* Other makers go by their vendor id, so only a near miss of a usual one is taken for a slip. */
static int check_maker(const char *maker)
{
    struct nearest nearest = {.word = maker};
    for (const char *const *usual = KEYS("amd", "intel", "arm", "ibm"); *usual; usual++)
        nearest_offer(&nearest, *usual);
    if (!nearest.best || same(nearest.best, maker))
        return PMX_OK;
    return fail_near(PMX_BAD_INPUT, &nearest, "The makers are amd, intel, arm and ibm.",
                     "there is no CPU maker '%s'", maker);
}

static int check_section(const char *section)
{
    AUTO_FREE char *kind = xstrndup(section, strcspn(section, ". \t"));
    bool named = section[strlen(kind)] == '.' && !strpbrk(section, " \t");
    if (same(section, "core") || same(section, "policy") ||
        (named && (same(kind, "backend") || same(kind, "frontend") || same(kind, "plugin"))))
        return PMX_OK;
    struct nearest nearest = {.word = kind};
    for (const char *const *known =
             KEYS("core", "policy", "backend", "frontend", "plugin", "host", "cpu");
         *known; known++)
        if (!same(kind, *known))
            nearest_offer(&nearest, *known);
    return fail_near(PMX_BAD_INPUT, &nearest,
                     "The sections are [core], [policy], [backend.NAME], [frontend.NAME] and "
                     "[plugin.NAME]. Each may end in `host PATTERN` or `cpu MAKER`.",
                     "there is no section [%s]", section);
}

static bool is_limit(const struct words *words, size_t at)
{
    return at + 1 < words->count &&
           (same(words->items[at], "host") || same(words->items[at], "cpu"));
}

/* A heading is a section, a limit to some hosts, or a section and a limit. */
static int read_heading(struct config_line *line)
{
    AUTO_WORDS struct words words = {0};
    words_split(&words, line->section, " \t,");
    size_t limit = is_limit(&words, 0) ? 0 : 1;
    if (!is_limit(&words, limit))
        return PMX_OK;
    bool by_host = same(words.items[limit], "host"), here = false;
    for (size_t i = limit + 1; i < words.count; i++) {
        if (!by_host && check_maker(words.items[i]))
            return error_status();
        here = here ||
               (by_host ? host_matches(words.items[i]) : !strcasecmp(words.items[i], cpu_maker()));
    }
    free(line->section);
    line->section = xstrdup(limit ? words.items[0] : "core");
    line->applies = here ? HERE : ELSEWHERE;
    return PMX_OK;
}

static int add_line_of_file(const char *section, const char *key, const char *value,
                            const char *origin, void *data)
{
    const struct layer *layer = data;
    if (!section && key)
        return fail(PMX_BAD_INPUT, "Put a section, such as [core], above it.",
                    "'%s' stands before any section", key);
    if (!section)
        return error_status();
    GROW(layer->lines->items, layer->lines->capacity, layer->lines->count + 1);
    struct config_line *line = &layer->lines->items[layer->lines->count++];
    *line = (struct config_line){.section = xstrdup(section),
                                 .key = xstrdup(key ? key : ""),
                                 .text = xstrdup(key ? value : ""),
                                 .file = xstrdup(layer->file),
                                 .origin = xstrdup(origin)};
    for (char *at = line->section; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (!read_heading(line) && key && !check_section(line->section))
        return PMX_OK;
    line->mistake = xstrdup(error_message());
    return line->applies == ELSEWHERE ? PMX_OK : error_status();
}

static int read_layer(const char *path, struct config_lines *lines)
{
    AUTO_FREE char *absolute = absolute_path(path);
    int status = is_file(path) ? check_trust(path) : PMX_OK;
    return status ? status
                  : ini_file_read(path, add_line_of_file, &(struct layer){lines, absolute});
}

int layers_read(const char *named_file, struct config_lines *lines)
{
    struct words *paths = &lines->sources;
    AUTO_WORDS struct words parts = {0};
    words_printf(paths, "%s/profmux.ini", system_config_dir());
    words_printf(paths, "%s/profmux.d", system_config_dir());
    const char *parts_dir = paths->items[1];
    if (!list_dir(parts_dir, &parts) && errno != ENOENT) /* it may hold a policy */
        return fail_errno("cannot read the configuration in %s", parts_dir);
    for (size_t i = 0; i < parts.count; i++)
        if (ends_with(parts.items[i], ".ini") && *parts.items[i] != '.')
            words_printf(paths, "%s/%s", parts_dir, parts.items[i]);
    const char *user_dir = env_text("XDG_CONFIG_HOME");
    if (user_dir && *user_dir == '/')
        words_printf(paths, "%s/profmux/profmux.ini", user_dir);
    else if (home_dir())
        words_printf(paths, "%s/.config/profmux/profmux.ini", home_dir());

    int status = PMX_OK;
    for (size_t i = 0; i < paths->count && !status; i++)
        if (is_file(paths->items[i]))
            status = read_layer(paths->items[i], lines);
    if (!named_file)
        named_file = env_text("PROFMUX_INI");
    if (status || !named_file)
        return status;
    words_add(paths, named_file);
    return read_layer(named_file, lines);
}

void layers_free(struct config_lines *lines)
{
    EACH_LINE (line, lines) {
        char *texts[] = {line->section, line->key,    line->text,
                         line->file,    line->origin, line->mistake};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            free(texts[i]);
    }
    free(lines->items);
    words_free(&lines->sources);
}
