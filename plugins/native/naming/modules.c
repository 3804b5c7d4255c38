#include "plugins/native/naming/modules.h"

#include "plugins/native/sampling/proc.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define DELETED " (deleted)"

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
    if (ends_with(path, DELETED))
        module->path[strlen(path) - strlen(DELETED)] = '\0';
    GROW(modules->all, modules->capacity, modules->count + 1);
    return modules->all[modules->count++] = module;
}

void modules_init(struct modules *modules)
{
    elf_version(EV_CURRENT);
    *modules = (struct modules){.files = RECORDS(struct known_file, sizeof(struct file_key))};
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

static Elf *map_elf(int fd)
{
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    elf_cntl(elf, ELF_C_FDDONE);
    if (elf_rawfile(elf, NULL)) /* it is mapped, and needs the descriptor no more */
        return elf;
    elf_end(elf);
    return NULL;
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

struct module *modules_file(struct modules *modules, uint32_t pid, const struct region *region,
                            double mapped_at)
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
    }
    struct known_file *known = records_at(&modules->files, records_intern(&modules->files, &key));
    if (known->module)
        return known->module;

    struct module *module = known->module = add_module(modules, MODULE_UNREADABLE, region->path);
    if (fd >= 0) {
        module->file = file;
        if (fd < sysconf(_SC_OPEN_MAX) / 2)
            module->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
        module->elf = map_elf(fd);
        module->naming_elf = map_elf(fd);
        read_layout(module);
    } else if (key.inode) {
        load_vdso(module);
    }
    return module;
}

struct module *modules_add_jit(struct modules *modules, uint32_t pid, double started_at)
{
    struct module *module = add_module(modules, MODULE_JIT, "[jit]");
    module->started_at = started_at;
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
    return !(module->fd >= 0 ? fstat(module->fd, &now) : stat(module->path, &now)) &&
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

Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names))
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            same(elf_strptr(elf, names, header->sh_name), name))
            return section;
    return NULL;
}
