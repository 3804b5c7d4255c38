/* The files, and other sources of code, that samples fell into. */
#ifndef NATIVE_NAMING_MODULES_H
#define NATIVE_NAMING_MODULES_H

#include "plugins/common/symbols/elf_file.h"
#include "plugins/common/symbols/places.h"
#include "plugins/native/naming/runtimes.h"
#include "plugins/native/sampling/sample.h"
#include <profmux/sdk/intern.h>

#include <sys/stat.h>

enum module_kind {
    MODULE_ELF,
    MODULE_UNREADABLE, /* a file that is gone, was replaced, or may not be read */
    MODULE_JIT,        /* the anonymous code of one process */
    MODULE_SCRIPT,     /* one source file of an interpreted program */
    MODULE_KERNEL,
    MODULE_MARK /* no code: its addresses are an enum mark */
};

enum mark { MARK_UNKNOWN, MARK_TRUNCATED };

#define VDSO_PATH "[vdso]"
#define JIT_PATH "[jit]"
#define TRUNCATED_FUNCTION "[truncated]"

struct module {
    enum module_kind kind;
    char *path;
    /* libelf has no locks, so the thread that unwinds and the one that names have a handle each. */
    Elf *elf, *naming_elf;
    void *image; /* of the vDSO */
    struct stat file;
    int fd;         /* to notice a change wherever the file has gone; -1 if descriptors are short */
    bool copied;    /* its handles are on a copy, which nobody can write over */
    bool recovered; /* that copy is from a process's memory, so it has only exported symbols */
    GElf_Phdr *code; /* the executable segments */
    size_t code_count;
    uint64_t entry;
    /* JIT: the process as it knows itself, its user, and its /tmp if that is not ours (or -1). */
    uint32_t own_pid, uid;
    int tmp_fd;
    double started_at;         /* JIT: when the process began, in seconds since the epoch */
    enum jit_runtime runtime;  /* JIT */
    bool lacks_frame_pointers; /* JIT */
    /* SCRIPT: adds the one place of an address. */
    void (*name_script)(const struct module *module, uint64_t address, struct places *places);
    uint32_t frame_flags; /* SCRIPT: for all of its frames */

    uint64_t samples, last_sample; /* how many stacks pass through it, and the latest of them */
    uint64_t cut_stacks;           /* how many could not be unwound past its code */
    double unnamed_sec;            /* CPU time in code of it that has no name */
    struct unwind_tables *tables;  /* steps.c's */
    struct symbol_file *names;     /* namer.c's */
};

struct modules {
    struct module **all;
    size_t count, capacity;
    struct records files;
    struct records generated; /* anonymous regions that turned out to hold no file's code */
    uint64_t copied_bytes;
    uint64_t deep_stacks; /* that were cut for their size, and not by any module */
    struct module *kernel, *marks;
};

void modules_init(struct modules *modules);
void modules_free(struct modules *modules);
/* Whether a file is worth opening as soon as it is mapped, before a sample needs it. */
bool modules_may_vanish(const char *path);
/* The file behind a region that `pid` mapped at that time (since the epoch). NULL if it is no
 * ELF file, so that only a JIT compiler can have filled it. Where the program has put a copy of a
 * file's code in its place, as for huge pages, the region gets its offset in that file. */
struct module *modules_file(struct modules *modules, uint32_t pid, struct region *region,
                            double mapped_at);
struct module *modules_add_jit(struct modules *modules, uint32_t pid, double started_at,
                               enum jit_runtime runtime);

/* The address that the file's own tables give to a byte of it. */
uint64_t module_address(const struct module *module, uint64_t file_offset);
/* Whether the file was written over in place, so that its handles must not be used. */
bool module_overwritten(const struct module *module);
/* Gives back the pages of the file that naming has touched. They return when they are needed. */
void module_shed_pages(const struct module *module);

#endif
