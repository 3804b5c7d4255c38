#include "plugins/native/naming/loaded_files.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#define LARGEST_IMAGE (512 << 20)

void file_mappings_read(uint32_t pid, struct file_mappings *mappings)
{
    AUTO_FREE char *path = xasprintf("/proc/%u/maps", pid), *line = NULL;
    FILE *maps = fopen(path, "re");
    if (!maps)
        return;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
        struct region region = {0};
        int path_at = 0;
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n",
                   &region.start, &region.end, &region.offset, &region.inode, &path_at) != 4 ||
            !region.inode)
            continue;
        region.path =
            strings_at(&mappings->paths, strings_intern(&mappings->paths, trim(line + path_at)));
        GROW(mappings->regions, mappings->capacity, mappings->count + 1);
        mappings->regions[mappings->count++] = region;
    }
    fclose(maps);
}

void file_mappings_free(struct file_mappings *mappings)
{
    free(mappings->regions);
    strings_free(&mappings->paths);
}

bool read_process_memory(uint32_t pid, uint64_t address, void *bytes, size_t size)
{
    struct iovec here = {bytes, size}, there = {(void *)(uintptr_t)address, size};
    return process_vm_readv((pid_t)pid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

/* The dynamic loader has turned these entries into addresses of the process. */
static void undo_relocation(ElfW(Dyn) * entries, size_t count, uint64_t bias)
{
    for (size_t i = 0; i < count; i++) {
        ElfW(Sxword) tag = entries[i].d_tag;
        bool is_address =
            tag == DT_SYMTAB || tag == DT_STRTAB || tag == DT_HASH || tag == DT_GNU_HASH;
        if (is_address && entries[i].d_un.d_ptr >= bias)
            entries[i].d_un.d_ptr -= bias;
    }
}

/* Makes an image that was loaded at `base` a valid file. Its section headers were never loaded. */
static bool mend_image(unsigned char *image, size_t size, uint64_t base)
{
    ElfW(Ehdr) *header = (void *)image;
    if (memcmp(image, ELFMAG, SELFMAG) || header->e_phentsize != sizeof(ElfW(Phdr)) ||
        header->e_phoff != sizeof *header ||
        sizeof *header + header->e_phnum * sizeof(ElfW(Phdr)) > size)
        return false;
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    const ElfW(Phdr) *segments = (const void *)(header + 1);
    uint64_t bias = 0;
    for (const ElfW(Phdr) *segment = segments; segment < segments + header->e_phnum; segment++) {
        if (segment->p_type == PT_LOAD && !segment->p_offset)
            bias = base - segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC && segment->p_offset % sizeof(void *) == 0 &&
            segment->p_offset <= size && segment->p_filesz <= size - segment->p_offset)
            undo_relocation((void *)(image + segment->p_offset),
                            segment->p_filesz / sizeof(ElfW(Dyn)), bias);
    }
    return true;
}

static bool fill_image(int fd, uint32_t pid, const struct region *parts, size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        if (parts[i].offset + (parts[i].end - parts[i].start) > size)
            size = parts[i].offset + (parts[i].end - parts[i].start);
    if (!count || parts[0].offset || size > LARGEST_IMAGE || ftruncate(fd, (off_t)size))
        return false;
    unsigned char *image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (image == MAP_FAILED)
        return false;
    bool is_elf =
        read_process_memory(pid, parts[0].start, image, SELFMAG) && !memcmp(image, ELFMAG, SELFMAG);
    for (size_t i = 0; is_elf && i < count; i++) /* the gaps between segments cannot be read */
        read_process_memory(pid, parts[i].start, image + parts[i].offset,
                            parts[i].end - parts[i].start);
    bool whole = is_elf && mend_image(image, size, parts[0].start);
    munmap(image, size);
    return whole;
}

int recover_deleted_file(uint32_t pid, const struct region *region)
{
    struct file_mappings mappings = {0};
    file_mappings_read(pid, &mappings);
    size_t count = 0;
    for (size_t i = 0; i < mappings.count; i++) {
        const struct region *part = &mappings.regions[i];
        if (part->inode == region->inode && starts_with(part->path, region->path) &&
            ends_with(part->path, DELETED_MARK))
            mappings.regions[count++] = *part;
    }
    int fd = memfd_create("recovered", MFD_CLOEXEC);
    if (fd >= 0 && !fill_image(fd, pid, mappings.regions, count))
        close_once(&fd);
    file_mappings_free(&mappings);
    return fd;
}
