#include "plugins/native/python/functions.h"

#include "plugins/common/symbols/places.h"
#include "plugins/native/python/scopes.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

#define MARKS_MODULE "[python]"
#define MAX_SOURCE_BYTES (16 << 20)

struct function {
    struct function_key {
        uint32_t name, first_line;
    } key;
    bool qualified;
};

/* A site's address has the id of its function in the upper half, and its line in the lower. */
struct script {
    struct module module;
    struct records functions;
    struct strings names;
    uint32_t *full_names; /* of each function, once the first site is named */
};

struct known_script {
    uint32_t path;
    struct script *script;
};

struct known_site {
    struct site_key {
        const struct code *code;
        int64_t offset;
    } key;
    struct site site;
};

void functions_init(struct functions *functions, bool call_graph)
{
    *functions = (struct functions){.scripts = RECORDS(struct known_script, sizeof(uint32_t)),
                                    .sites = RECORDS(struct known_site, sizeof(struct site_key)),
                                    .frame_flags = call_graph ? 0 : PMX_FRAME_SCRIPT_LINE};
}

void functions_free(struct functions *functions)
{
    for (uint32_t id = 1; id <= functions->scripts.count; id++) {
        struct script *script =
            ((struct known_script *)records_at(&functions->scripts, id))->script;
        records_free(&script->functions);
        strings_free(&script->names);
        free(script->full_names);
        free(script->module.path);
        free(script);
    }
    records_free(&functions->scripts);
    records_free(&functions->sites);
    strings_free(&functions->paths);
}

static void qualify_names(struct script *script)
{
    struct scopes scopes = {0};
    AUTO_BUF struct buf source = {0};
    const char *path = script->module.path;
    for (uint32_t id = 1; id <= script->functions.count; id++) {
        const struct function *function = records_at(&script->functions, id);
        const char *name = strings_at(&script->names, function->key.name);
        if (!function->qualified && !scopes.count) {
            bool found = is_file(path) && read_file(path, &source, MAX_SOURCE_BYTES);
            scopes_scan(&scopes, found ? buf_text(&source) : "");
        }
        const char *prefix =
            function->qualified ? "" : scopes_prefix(&scopes, name, function->key.first_line);
        AUTO_FREE char *full_name = xasprintf("%s%s", prefix, name);
        script->full_names[id] = strings_intern(&script->names, full_name);
    }
    scopes_free(&scopes);
}

/* Functions that still share a name, such as two lambdas, get their first line added to it. */
static void tell_namesakes_apart(struct script *script)
{
    AUTO_FREE uint32_t *first_line = xcalloc(script->names.count + 1, sizeof *first_line);
    AUTO_FREE bool *shared = xcalloc(script->names.count + 1, sizeof *shared);
    for (uint32_t id = 1; id <= script->functions.count; id++) {
        uint32_t name = script->full_names[id];
        uint32_t line = ((struct function *)records_at(&script->functions, id))->key.first_line;
        shared[name] |= first_line[name] && first_line[name] != line;
        first_line[name] = line;
    }
    for (uint32_t id = 1; id <= script->functions.count; id++) {
        const struct function *function = records_at(&script->functions, id);
        if (!shared[script->full_names[id]])
            continue;
        const char *name = strings_at(&script->names, script->full_names[id]);
        AUTO_FREE char *with_line = xasprintf("%s:%u", name, function->key.first_line);
        script->full_names[id] = strings_intern(&script->names, with_line);
    }
}

static void name_site(const struct module *module, uint64_t address, struct places *places)
{
    struct script *script = (struct script *)module;
    if (!script->full_names) {
        script->full_names = xcalloc(script->functions.count + 1, sizeof *script->full_names);
        qualify_names(script);
        tell_namesakes_apart(script);
    }
    const char *name = strings_at(&script->names, script->full_names[address >> 32]);
    const char *file = same(module->path, MARKS_MODULE) ? NULL : module->path;
    places_add(places, (struct place){.function = name, .file = file, .line = (uint32_t)address});
}

static struct script *script_of(struct functions *functions, const char *path)
{
    uint32_t key = strings_intern(&functions->paths, path);
    struct known_script *known =
        records_at(&functions->scripts, records_intern(&functions->scripts, &key));
    if (!known->script) {
        known->script = xmalloc(sizeof *known->script);
        *known->script =
            (struct script){.module = {.kind = MODULE_SCRIPT,
                                       .path = xstrdup(path),
                                       .fd = -1,
                                       .name_script = name_site,
                                       .frame_flags = functions->frame_flags},
                            .functions = RECORDS(struct function, sizeof(struct function_key))};
    }
    return known->script;
}

static struct site site_in(struct functions *functions, const struct code *code, uint32_t line)
{
    struct script *script = script_of(functions, code->file);
    struct function_key key = {strings_intern(&script->names, code->name), code->lines.first_line};
    uint32_t id = records_intern(&script->functions, &key);
    ((struct function *)records_at(&script->functions, id))->qualified = code->qualified;
    return (struct site){&script->module, (uint64_t)id << 32 | line};
}

struct site functions_site(struct functions *functions, const struct python_frame *frame)
{
    uint32_t id = records_intern(&functions->sites, &(struct site_key){frame->code, frame->offset});
    struct known_site *known = records_at(&functions->sites, id);
    if (!known->site.module)
        known->site = site_in(functions, frame->code, line_at(&frame->code->lines, frame->offset));
    return known->site;
}

struct site functions_mark(struct functions *functions, const char *name)
{
    return site_in(functions, &(struct code){.name = name, .file = MARKS_MODULE, .qualified = true},
                   0);
}
