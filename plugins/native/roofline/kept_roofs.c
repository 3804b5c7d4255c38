#include "plugins/native/roofline/kept_roofs.h"

#include "plugins/native/roofline/kernels.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/intern.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define LARGEST_FILE 4096

/* Hosts share home folders, and a virtual machine may move to another CPU. Yours to free. */
static char *path_for(const struct cores *cores, const pmx_value *facts)
{
    AUTO_BUF struct buf key = {0};
    buf_printf(&key, "%s %s %s", pmx_text(facts, "host", ""), pmx_text(facts, "cpu_model", ""),
               best_kernels()->name);
    for (size_t i = 0; i < cores->count; i++)
        buf_printf(&key, " %d", cores->cpus[i]);
    for (size_t i = 0; i < cores->caches; i++)
        buf_printf(&key, " %.0f", cores->cache_bytes[i]);
    const char *cache = env_text("XDG_CACHE_HOME"), *home = env_text("HOME");
    if (!home)
        home = "";
    AUTO_FREE char *folder = cache ? xstrdup(cache) : xasprintf("%s/.cache", home);
    return xasprintf("%s/profmux/roofs-%016" PRIx64 ".json", folder,
                     hash_bytes(key.data, key.length, 0));
}

static bool read_roofs(const char *path, size_t levels, struct roofs *roofs)
{
    AUTO_BUF struct buf text = {0};
    if (!read_file(path, &text, LARGEST_FILE))
        return false;
    AUTO_VALUE pmx_value *kept = pmx->value_parse(buf_text(&text), text.length);
    *roofs = (struct roofs){.double_flops = pmx_number(kept, "double_flops", 0),
                            .single_flops = pmx_number(kept, "single_flops", 0),
                            .disturbed = pmx_flag(kept, "disturbed")};
    PMX_EACH (bytes, pmx_get(kept, "bytes"))
        if (roofs->levels < levels && pmx->value_number(bytes) > 0)
            roofs->bytes[roofs->levels++] = pmx->value_number(bytes);
    return roofs->levels == levels && roofs->double_flops > 0 && roofs->single_flops > 0;
}

static bool write_roofs(const char *path, const struct roofs *roofs)
{
    AUTO_VALUE pmx_value *kept = pmx_new_map();
    pmx_put_number(kept, "double_flops", roofs->double_flops);
    pmx_put_number(kept, "single_flops", roofs->single_flops);
    for (size_t level = 0; level < roofs->levels; level++)
        pmx_put_number(pmx_list(kept, "bytes"), NULL, roofs->bytes[level]);
    pmx_put_flag(kept, "disturbed", roofs->disturbed);
    AUTO_BUF struct buf text = {0};
    buf_json(&text, kept);
    AUTO_FREE char *folder = folder_of(path);
    return make_dirs(folder, 0700) && write_file(path, text.data, text.length);
}

int get_roofs(const struct cores *cores, pmx_value *facts, struct roofs *roofs)
{
    AUTO_FREE char *path = path_for(cores, facts);
    bool was_kept = read_roofs(path, cores->caches + 1, roofs);
    if (!was_kept) {
        pmx->progress(-1, "measuring the roofs of this host, once");
        if (measure_roofs(cores, roofs))
            return pmx->status();
        if (!write_roofs(path, roofs))
            add_line(facts, "notes", "The roofs cannot be kept in %s: %s.", path, strerror(errno));
    }
    const char *when = was_kept ? "earlier" : "now";
    add_line(facts, "notes", "The roofs were measured %s with %s on %zu %s, as the program used.",
             when, best_kernels()->name, cores->count, cores->count == 1 ? "core" : "cores");
    if (roofs->disturbed)
        add_line(facts, "warnings",
                 "The machine was busy while the roofs were measured, so they may be off. Delete "
                 "%s to have them measured again.",
                 path);
    if (cores->caches_assumed)
        add_line(facts, "warnings",
                 "This host does not tell the sizes of its caches. They were taken to be %.0f and "
                 "%.0f KiB, so the levels may be wrong.",
                 cores->cache_bytes[0] / 1024, cores->cache_bytes[1] / 1024);
    return PMX_OK;
}
