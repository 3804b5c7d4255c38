#include "plugins/native/naming/modules.h"

#include "plugins/native/naming/loaded_files.h"
#include "plugins/native/sampling/proc.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* A file that was written lately may well be written again before all its samples have names. */
#define FRESH_SEC 600
#define LARGEST_COPY (8 << 20)
#define ALL_COPIES (64 << 20)

struct region_key {
    uint64_t pid, start;
};

struct known_file {
    struct file_key {
        uint64_t path_hash, device, inode, modified_ns;
    } key;
    struct module *module;
};

static struct module *add_module(struct modules *modules, enum module_kind kind, const char *path)
{
    struct module *module = xcalloc(1, sizeof *module);
    *module = (struct module){.kind = kind, .path = xstrdup(path), .fd = -1, .tmp_fd = -1};
    if (ends_with(path, DELETED_MARK))
        module->path[strlen(path) - strlen(DELETED_MARK)] = '\0';
    GROW(modules->all, modules->capacity, modules->count + 1);
    return modules->all[modules->count++] = module;
}

void modules_init(struct modules *modules)
{
    elf_version(EV_CURRENT);
    *modules = (struct modules){.files = RECORDS(struct known_file, sizeof(struct file_key)),
                                .generated = RECORDS(struct region_key, sizeof(struct region_key))};
    modules->kernel = add_module(modules, MODULE_KERNEL, "[kernel]");
    modules->marks = add_module(modules, MODULE_MARK, "");
}

void modules_free(struct modules *modules)
{
    for (size_t i = 0; i < modules->count; i++) {
        struct module *module = modules->all[i];
        elf_end(module->elf);
        elf_end(module->naming_elf);
        close_indirect(&module->fd);
        close_indirect(&module->tmp_fd);
        free(module->image);
        free(module->code);
        free(module->path);
        free(module);
    }
    free(modules->all);
    records_free(&modules->files);
    records_free(&modules->generated);
}

static void read_layout(struct module *module)
{
    GElf_Ehdr header;
    GElf_Phdr segment;
    size_t capacity = 0;
    if (!module->naming_elf || !gelf_getehdr(module->elf, &header))
        return;
    module->kind = MODULE_ELF;
    module->entry = header.e_entry;
    for (int i = 0; gelf_getphdr(module->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X)) {
            GROW(module->code, capacity, module->code_count + 1);
            module->code[module->code_count++] = segment;
        }
    }
}

/* Every process of our word size has the vDSO that we have. */
static void load_vdso(struct module *module)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    module->image = memcpy(xmalloc(size), header, size);
    module->elf = elf_memory(module->image, size);
    module->naming_elf = elf_memory(module->image, size);
    read_layout(module);
}

static double seconds_of(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Opens `path` if it is the file that was mapped. Overlay file systems may report another inode
 * number, so in the process's own view it is enough that the file has not been touched since. */
static int open_mapped(const char *path, bool own_view, const struct region *region,
                       double mapped_at, struct stat *file)
{
    if (stat(path, file) || !S_ISREG(file->st_mode))
        return -1;
    double modified = seconds_of(file->st_mtim);
    bool rewritten = modified > mapped_at && modified <= epoch_seconds();
    bool untouched = seconds_of(file->st_ctim) <= mapped_at;
    if (file->st_ino == region->inode ? rewritten : !(untouched && (own_view || !region->inode)))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC);
}

static int find_mapped(uint32_t pid, const struct region *region, double mapped_at,
                       struct stat *file)
{
    AUTO_FREE char *inside = xasprintf("/proc/%u/root%s", pid, region->path);
    int fd = open_mapped(inside, true, region, mapped_at, file);
    if (fd < 0)
        fd = open_mapped(region->path, false, region, mapped_at, file);
    if (fd >= 0 || !region->inode)
        return fd;
    AUTO_FREE char *program = xasprintf("/proc/%u/exe", pid);
    AUTO_FREE char *mapped =
        xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, region->start, region->end);
    fd = open_mapped(program, false, region, mapped_at, file);
    return fd >= 0 ? fd : open_mapped(mapped, false, region, mapped_at, file);
}

static bool is_elf(int fd)
{
    char magic[SELFMAG];
    return pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

static bool is_anonymous(const char *path)
{
    return *path != '/' || starts_with(path, "//anon") || starts_with(path, "/dev/zero") ||
           starts_with(path, "/anon_hugepage") || starts_with(path, "/SYSV");
}

bool modules_may_vanish(const char *path)
{
    return !is_anonymous(path) && !starts_with(path, "/usr/") && !starts_with(path, "/lib") &&
           !starts_with(path, "/memfd:");
}

/* A descriptor, or -1 where a copy is not worth its memory. */
static int copy_if_fresh(struct modules *modules, int fd, const struct stat *file)
{
    if (epoch_seconds() - seconds_of(file->st_ctim) > FRESH_SEC || file->st_size > LARGEST_COPY ||
        modules->copied_bytes + file->st_size > ALL_COPIES)
        return -1;
    struct stat after;
    int copy = memfd_create("module", MFD_CLOEXEC);
    if (sendfile(copy, fd, &(off_t){0}, file->st_size) != file->st_size || fstat(fd, &after) ||
        seconds_of(after.st_mtim) != seconds_of(file->st_mtim))
        close_once(&copy);
    else
        modules->copied_bytes += file->st_size;
    return copy;
}

static void load_from(struct module *module, int fd)
{
    module->elf = map_elf(fd);
    module->naming_elf = map_elf(fd);
    read_layout(module);
}

static void load_file(struct modules *modules, struct module *module, int fd,
                      const struct stat *file)
{
    module->file = *file;
    AUTO_CLOSE int copy = modules_may_vanish(module->path) ? copy_if_fresh(modules, fd, file) : -1;
    module->copied = copy >= 0;
    if (!module->copied && fd < sysconf(_SC_OPEN_MAX) / 2)
        module->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    load_from(module, module->copied ? copy : fd);
}

static void load_from_memory(struct module *module, uint32_t pid, const struct region *region)
{
    AUTO_CLOSE int fd = recover_deleted_file(pid, region);
    module->copied = module->recovered = fd >= 0;
    if (fd >= 0)
        load_from(module, fd);
}

static struct module *file_module(struct modules *modules, uint32_t pid,
                                  const struct region *region, double mapped_at)
{
    bool vdso = same(region->path, VDSO_PATH);
    if (!vdso && is_anonymous(region->path))
        return NULL;
    struct stat file;
    AUTO_CLOSE int fd = vdso ? -1 : find_mapped(pid, region, mapped_at, &file);
    /* Once the first thread has ended, its folder in /proc leads nowhere. */
    uint32_t other = fd < 0 && !vdso ? proc_other_thread(pid) : 0;
    if (other)
        fd = find_mapped(other, region, mapped_at, &file);
    if (fd >= 0 ? !is_elf(fd) : starts_with(region->path, "/memfd:"))
        return NULL;

    struct file_key key = {.path_hash = hash_bytes(region->path, strlen(region->path), 0)};
    if (fd >= 0) {
        key.device = file.st_dev;
        key.inode = file.st_ino;
        key.modified_ns = (uint64_t)file.st_mtim.tv_sec * 1000000000 + file.st_mtim.tv_nsec;
    } else if (vdso) {
        key.inode = (region->start > UINT32_MAX) == (sizeof(void *) > 4);
    } else { /* a deleted file's inode number is soon another's */
        key.device = pid;
        key.inode = region->inode;
    }
    struct known_file *known = records_at(&modules->files, records_intern(&modules->files, &key));
    if (known->module)
        return known->module;

    struct module *module = known->module = add_module(modules, MODULE_UNREADABLE, region->path);
    if (fd >= 0)
        load_file(modules, module, fd, &file);
    else if (!vdso)
        load_from_memory(module, other ? other : pid, region);
    else if (key.inode)
        load_vdso(module);
    return module;
}

/* Whether the region lies where the module has code, given another of its mappings. If so it gets
 * its offset in the file. */
static bool place_in_module(const struct module *module, const struct region *beside,
                            struct region *region)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module->elf, i, &segment); i++) {
        uint64_t first_page = segment.p_offset - segment.p_offset % page;
        if (segment.p_type != PT_LOAD || beside->offset < first_page ||
            beside->offset >= segment.p_offset + segment.p_filesz)
            continue;
        uint64_t bias = beside->start - (beside->offset - segment.p_offset + segment.p_vaddr);
        for (const GElf_Phdr *code = module->code; code < module->code + module->code_count;
             code++) {
            if (region->start - bias < code->p_vaddr + code->p_filesz &&
                region->end - bias > code->p_vaddr) {
                region->offset = region->start - bias - code->p_vaddr + code->p_offset;
                return true;
            }
        }
        break;
    }
    return false;
}

/* A mapping that replaces a loaded file's code is taken for a copy of it, as on huge pages. The
 * file is found by its other mappings, which still lie next to this one. */
static struct module *remapped_module(struct modules *modules, uint32_t pid, struct region *region)
{
    struct region_key key = {pid, region->start};
    if (*region->path == '[' || records_find(&modules->generated, &key))
        return NULL;
    struct file_mappings mappings = {0};
    file_mappings_read(pid, &mappings);
    const struct region *sides[2] = {NULL, NULL};
    for (size_t i = 0; i < mappings.count && !sides[1]; i++) {
        if (mappings.regions[i].end <= region->start)
            sides[0] = &mappings.regions[i];
        else if (mappings.regions[i].start >= region->end)
            sides[1] = &mappings.regions[i];
    }
    struct module *found = NULL;
    for (size_t i = 0; i < COUNT_OF(sides) && !found; i++) {
        struct module *module =
            sides[i] ? file_module(modules, pid, sides[i], epoch_seconds()) : NULL;
        if (module && module->kind == MODULE_ELF && place_in_module(module, sides[i], region))
            found = module;
    }
    file_mappings_free(&mappings);
    if (!found)
        records_intern(&modules->generated, &key);
    return found;
}

struct module *modules_file(struct modules *modules, uint32_t pid, struct region *region,
                            double mapped_at)
{
    struct module *module = file_module(modules, pid, region, mapped_at);
    if (module && module->kind == MODULE_ELF)
        return module;
    struct module *remapped = remapped_module(modules, pid, region);
    return remapped ? remapped : module;
}

struct module *modules_add_jit(struct modules *modules, uint32_t pid, double started_at,
                               enum jit_runtime runtime)
{
    struct module *module = add_module(modules, MODULE_JIT, JIT_PATH);
    module->started_at = started_at;
    module->runtime = runtime;
    module->lacks_frame_pointers = lacks_frame_pointers(runtime, pid);
    module->own_pid = (uint32_t)proc_status_number(pid, "NStgid", pid);
    module->uid = (uint32_t)proc_status_number(pid, "Uid", geteuid());

    AUTO_FREE char *tmp = xasprintf("/proc/%u/root/tmp", pid);
    struct stat theirs, ours;
    if (!stat(tmp, &theirs) &&
        (stat("/tmp", &ours) || ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino))
        module->tmp_fd = open(tmp, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return module;
}

uint64_t module_address(const struct module *module, uint64_t file_offset)
{
    /* By the byte, not by the mapping's start: lld lets segments share a page of the file. */
    for (size_t i = 0; i < module->code_count; i++)
        if (file_offset - module->code[i].p_offset < module->code[i].p_filesz)
            return file_offset - module->code[i].p_offset + module->code[i].p_vaddr;
    return file_offset;
}

bool module_overwritten(const struct module *module)
{
    struct stat now;
    return !module->copied &&
           !(module->fd >= 0 ? fstat(module->fd, &now) : stat(module->path, &now)) &&
           now.st_dev == module->file.st_dev && now.st_ino == module->file.st_ino &&
           (now.st_size != module->file.st_size ||
            seconds_of(now.st_mtim) != seconds_of(module->file.st_mtim));
}

void module_shed_pages(const struct module *module)
{
    size_t size;
    void *mapping = module->image ? NULL : elf_rawfile(module->naming_elf, &size);
    if (mapping)
        madvise(mapping, size, MADV_DONTNEED);
}
