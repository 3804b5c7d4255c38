#include "plugins/common/symbols/debug_files.h"

#include "plugins/common/symbols/elf_file.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define SERVERS_VARIABLE "DEBUGINFOD_URLS"
#define PATIENCE_VARIABLE "DEBUGINFOD_TIMEOUT"
#define DEFAULT_LIMIT_MB 64
#define COMPRESSION_ZSTD 2 /* not in older headers */

struct debug_search {
    Dwfl_Callbacks callbacks;
    struct words folders;
    bool use_servers, set_patience;
    char *inherited_servers;
    double limit_mb;
};

/* What the right file has: this build id or, in the absence of one, this checksum. */
struct identity {
    const void *build_id;
    ssize_t length;
    uint32_t crc;
};

static bool has_identity(int fd, const struct identity *wanted)
{
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const void *bytes;
    size_t size;
    bool right;
    if (wanted->length > 0)
        right = elf && dwelf_elf_gnu_build_id(elf, &bytes) == wanted->length &&
                !memcmp(bytes, wanted->build_id, wanted->length);
    else
        right = (bytes = elf_rawfile(elf, &size)) && crc32_z(0, bytes, size) == wanted->crc;
    elf_end(elf);
    return right;
}

/* By build id, and then by the link, if there is one. libdwfl's own search would keep a file open
 * that is too large to read. */
static int search_folders(const struct debug_session *session, const char *from, const char *link,
                          const struct identity *wanted, char **found)
{
    const struct words *folders = &session->search->folders;
    AUTO_WORDS struct words paths = {0};
    AUTO_BUF struct buf id = {0};
    for (ssize_t i = 0; i < wanted->length; i++)
        buf_printf(&id, i == 1 ? "/%02x" : "%02x", ((const unsigned char *)wanted->build_id)[i]);
    for (size_t i = 0; id.length && i < folders->count; i++)
        words_printf(&paths, "%s/.build-id/%s.debug", folders->items[i], id.data);
    AUTO_FREE char *folder = folder_of(from);
    if (link) {
        words_printf(&paths, "%s/%s", *link == '/' ? "" : folder, link);
        words_printf(&paths, "%s/.debug/%s", folder, link);
    }
    for (size_t i = 0; link && i < folders->count; i++) {
        words_printf(&paths, "%s%s/%s", folders->items[i], folder, link);
        words_printf(&paths, "%s/%s", folders->items[i], link);
    }
    for (size_t i = 0; i < paths.count; i++) {
        if (same(paths.items[i], session->path) || !is_file(paths.items[i]))
            continue;
        int fd = open(paths.items[i], O_RDONLY | O_CLOEXEC);
        if (fd >= 0 && has_identity(fd, wanted)) {
            *found = xstrdup(paths.items[i]);
            return fd;
        }
        close_indirect(&fd);
    }
    return -1;
}

static void inspect_compression(Elf *elf, struct debug_session *session)
{
    GElf_Chdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getchdr(section, &header)) {
            session->inflated_mb += (double)header.ch_size / (1 << 20);
            session->has_zstd |= header.ch_type == COMPRESSION_ZSTD;
        }
    }
}

/* libdw inflates every section at once, whichever units are needed. */
static bool is_over_limit(const struct debug_session *session)
{
    return session->inflated_mb > session->search->limit_mb;
}

/* libdwfl asks for the debug file, and then for the one that dwz made it share with others. */
static int find_debug_file(Dwfl_Module *handle, void **data, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word crc, char **found)
{
    struct debug_session *session = *data;
    Dwarf_Addr bias;
    dwfl_module_info(handle, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
    bool wants_shared = bias != (Dwarf_Addr)-1; /* it has debug information already */
    struct identity wanted = {.crc = crc};
    const char *shared_name;
    if (wants_shared)
        wanted.length = dwelf_dwarf_gnu_debugaltlink(dwfl_module_getdwarf(handle, &bias),
                                                     &shared_name, &wanted.build_id);
    else
        wanted.length = dwelf_elf_gnu_build_id(session->elf, &wanted.build_id);
    int fd = search_folders(session, path ? path : session->path, link, &wanted, found);
    /* Only now, since it loads the debuginfod client and a whole HTTP library. */
    if (fd < 0 && session->search->use_servers)
        fd = dwfl_standard_find_debuginfo(handle, data, name, base, path, link, crc, found);
    if (fd < 0 || wants_shared)
        return fd;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    inspect_compression(elf, session);
    elf_end(elf);
    if (session->wants_dwarf && is_over_limit(session)) {
        close_once(&fd);
        free(*found); /* or libdwfl would open it by itself */
        *found = NULL;
    }
    return fd;
}

static int give_elf(Dwfl_Module *handle, void **data, const char *name, Dwarf_Addr base,
                    char **path, Elf **elf)
{
    (void)handle, (void)name, (void)base;
    const struct debug_session *session = *data;
    *path = xstrdup(session->path);
    *elf = elf_begin(-1, ELF_C_READ_MMAP, session->elf); /* one more reference */
    return -1;
}

void debug_session_open(struct debug_session *session, struct debug_search *search,
                        const char *path, Elf *elf)
{
    *session = (struct debug_session){
        .search = search, .path = path, .elf = elf, .dwfl = dwfl_begin(&search->callbacks)};
    if (!session->dwfl)
        out_of_memory();
    session->handle = dwfl_report_module(session->dwfl, path, 0, INT64_MAX);
    dwfl_report_end(session->dwfl, NULL, NULL);
    void **data;
    if (dwfl_module_info(session->handle, &data, NULL, NULL, NULL, NULL, NULL, NULL))
        *data = session;
}

Dwarf *debug_session_dwarf(struct debug_session *session, Dwarf_Addr *bias, enum obstacle *obstacle)
{
    GElf_Shdr header;
    bool separate = !find_section(session->elf, ".debug_info", &header);
    if (!separate)
        inspect_compression(session->elf, session);
    session->wants_dwarf = true;
    Dwarf *dwarf =
        separate && is_over_limit(session) ? NULL : dwfl_module_getdwarf(session->handle, bias);
    Dwarf_CU *unit;
    if (dwarf && !dwarf_get_units(dwarf, NULL, &unit, NULL, NULL, NULL, NULL))
        return dwarf;
    if (separate && is_over_limit(session))
        *obstacle = OBSTACLE_SIZE;
    else if (session->has_zstd)
        *obstacle = OBSTACLE_ZSTD;
    return NULL;
}

void debug_session_close(struct debug_session *session)
{
    dwfl_end(session->dwfl);
}

struct debug_search *debug_search_new(void)
{
    const pmx_value *settings = pmx->settings("native");
    struct debug_search *search = xcalloc(1, sizeof *search);
    words_add_list(&search->folders, pmx_get(settings, "debug_dirs"));
    words_add(&search->folders, "/usr/lib/debug");
    search->callbacks = (Dwfl_Callbacks){.find_elf = give_elf, .find_debuginfo = find_debug_file};
    search->limit_mb = pmx_number(settings, "debug_limit_mb", DEFAULT_LIMIT_MB);

    const char *servers = pmx_text(settings, "debuginfod_urls", "");
    search->use_servers = *servers;
    if (search->use_servers) {
        const char *inherited = getenv(SERVERS_VARIABLE);
        search->inherited_servers = inherited ? xstrdup(inherited) : NULL;
        search->set_patience = !getenv(PATIENCE_VARIABLE);
        setenv(SERVERS_VARIABLE, servers, true);
        setenv(PATIENCE_VARIABLE, "10", false);
    }
    return search;
}

void debug_search_free(struct debug_search *search)
{
    if (search->inherited_servers)
        setenv(SERVERS_VARIABLE, search->inherited_servers, true);
    else if (search->use_servers)
        unsetenv(SERVERS_VARIABLE);
    if (search->set_patience)
        unsetenv(PATIENCE_VARIABLE);
    words_free(&search->folders);
    free(search->inherited_servers);
    free(search);
}
