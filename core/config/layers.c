#include "core/config/layers.h"

#include "core/base/error.h"
#include "core/base/machine.h"
#include "core/base/trust.h"
#include "core/base/value.h"
#include "core/config/ini_file.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

struct layer {
    pmx_value *lines;
    const char *dir;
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

static int place_line(pmx_value *line, const char *section)
{
    AUTO_WORDS struct words words = {0};
    words_split(&words, section, " \t,");
    const char *first = words.count ? words.items[0] : "";
    bool by_host = same(first, "host");
    if (words.count > 1 && (by_host || same(first, "cpu"))) {
        bool here = false;
        for (size_t i = 1; i < words.count; i++) {
            if (!by_host && check_maker(words.items[i]))
                return error_status();
            here = here || (by_host ? host_matches(words.items[i])
                                    : !strcasecmp(words.items[i], cpu_maker()));
        }
        pmx_put_text(line, "section", "core");
        pmx_put_flag(line, "specific", true);
        pmx_put_flag(line, "elsewhere", !here);
        return PMX_OK;
    }
    pmx_put_text(line, "section", section);
    AUTO_FREE char *kind = xstrndup(first, strcspn(first, "."));
    struct nearest nearest = {.word = kind};
    bool named = strchr(first, '.');
    const char *const *kinds =
        KEYS("core", "policy", "backend", "frontend", "plugin", "host", "cpu");
    for (size_t i = 0; kinds[i]; i++) {
        if (words.count == 1 && same(kind, kinds[i]) && (i < 2 ? !named : i < 5 && named))
            return PMX_OK;
        if (!same(kind, kinds[i]))
            nearest_offer(&nearest, kinds[i]);
    }
    return fail_near(PMX_BAD_INPUT, &nearest,
                     "The sections are [core], [host PATTERN], [cpu MAKER], [policy], "
                     "[backend.NAME], [frontend.NAME] and [plugin.NAME].",
                     "there is no section [%s]", section);
}

static int add_entry(const char *section, const char *key, const char *value, const char *origin,
                     void *data)
{
    const struct layer *layer = data;
    if (!section)
        return fail(PMX_BAD_INPUT, "Put a section, such as [core], above it.",
                    "'%s' stands before any section", key);
    AUTO_FREE char *lowered = xstrdup(section);
    for (char *at = lowered; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    pmx_value *line = pmx_map(layer->lines, NULL);
    pmx_put_text(line, "key", key);
    pmx_put_text(line, "text", value);
    pmx_put_text(line, "origin", origin);
    pmx_put_text(line, "dir", layer->dir);
    return place_line(line, lowered);
}

static int read_layer(const char *path, pmx_value *lines)
{
    AUTO_FREE char *absolute = absolute_path(path);
    AUTO_FREE char *dir = folder_of(absolute);
    int status = is_file(path) ? check_trust(path) : PMX_OK;
    return status ? status : ini_file_read(path, add_entry, &(struct layer){lines, dir});
}

int layers_read(const char *named_file, pmx_value *lines)
{
    AUTO_WORDS struct words paths = {0};
    AUTO_WORDS struct words parts = {0};
    words_printf(&paths, "%s/profmux.ini", system_config_dir());
    AUTO_FREE char *parts_dir = xasprintf("%s/profmux.d", system_config_dir());
    if (!list_dir(parts_dir, &parts) && errno != ENOENT) /* it may hold a policy */
        return fail_errno("cannot read the configuration in %s", parts_dir);
    for (size_t i = 0; i < parts.count; i++)
        if (ends_with(parts.items[i], ".ini") && *parts.items[i] != '.')
            words_printf(&paths, "%s/%s", parts_dir, parts.items[i]);
    const char *user_dir = env_text("XDG_CONFIG_HOME");
    if (user_dir && *user_dir == '/')
        words_printf(&paths, "%s/profmux/profmux.ini", user_dir);
    else if (home_dir())
        words_printf(&paths, "%s/.config/profmux/profmux.ini", home_dir());

    int status = PMX_OK;
    for (size_t i = 0; i < paths.count && !status; i++)
        if (is_file(paths.items[i]))
            status = read_layer(paths.items[i], lines);
    if (!named_file)
        named_file = env_text("PROFMUX_INI");
    return status || !named_file ? status : read_layer(named_file, lines);
}
