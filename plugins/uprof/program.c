/* uProf normally launches the stub, which keeps the program's words from uProf's shell and reports
 * its exit status. But some of uProf's choices go by the file that it launches. */
#include "plugins/uprof/program.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool is_mpi_launcher(const char *program)
{
    const char *name = base_name(program);
    return starts_with(name, "mpirun") || starts_with(name, "mpiexec") || same(name, "srun");
}

/* Whether it is a 64-bit ELF program that names no loader. */
static bool is_static(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    Elf64_Ehdr file;
    if (fd < 0 || read(fd, &file, sizeof file) != sizeof file ||
        memcmp(file.e_ident, ELFMAG, SELFMAG) || file.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (size_t i = 0; i < file.e_phnum; i++) {
        Elf64_Phdr segment;
        off_t offset = (off_t)(file.e_phoff + i * file.e_phentsize);
        if (pread(fd, &segment, sizeof segment, offset) != sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
    }
    return true;
}

/* What uProf does only if it launches this file itself; or NULL. */
static const char *needs_real_program(const struct call *call, const char *path)
{
    if (same(base_name(path), "java"))
        return "name Java's methods";
    if (has_option(call, "--config", "overview"))
        return "trace the program's functions";
    if (has_option(call, "--config", "hotspots") && is_static(path))
        return "sample a static program";
    return NULL;
}

static bool are_plain(const char *const *words)
{
    for (; *words; words++)
        if (check_word(*words, false))
            return false;
    return true;
}

/* uProf samples the stub as well. Its rows are left out, unless the program is profmux itself. */
static void describe_stub(const struct call *call, const char *stub, pmx_value *answer)
{
    const char *name = pmx->value_text(pmx->value_next(pmx_get(call->params, "command"), NULL));
    AUTO_FREE char *module = realpath(stub, NULL);
    if (!module || same(base_name(name), base_name(module)) ||
        same(base_name(name), base_name(stub)))
        return;
    pmx_put_text(pmx_map(answer, "stub"), "module", module);
    pmx_put_text(pmx_map(answer, "stub"), "process", base_name(stub));
}

static int add_stub(const struct call *call, struct words *argv, pmx_value *answer)
{
    if (same(call->tool, PCM)) {
        words_add(argv, "--");
    } else { /* the stub goes on to the program's own folder */
        words_add(argv, "-w");
        words_add(argv, pmx->scratch_dir());
    }
    if (add_program_stub(argv, call->result, NULL))
        return pmx->status();
    describe_stub(call, argv->items[argv->count - 2], answer);
    return PMX_OK;
}

int add_program(const struct call *call, struct words *argv, pmx_value *answer)
{
    if (call->kind != CALL_COLLECT)
        return add_stub(call, argv, answer);
    const char *const *program = pmx->program_stub(call->result, KEYS("PROFMUX_STUB=none"));
    if (!program)
        return pmx->status();
    if (is_traced_config(pmx_text(call->params, "config", NULL)) && is_static(*program))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Link it dynamically, or use `config=tbp`.",
                         "uProf cannot collect %s on a static program, which loads no agent",
                         pmx_text(call->params, "config", ""));
    const char *purpose = needs_real_program(call, *program);
    if (!purpose)
        return add_stub(call, argv, answer);
    AUTO_FREE char *here = getcwd(NULL, 0);
    const char *folder = pmx_text(call->params, "working_dir", here ? here : "");
    if (!are_plain(program) || !are_plain(KEYS(folder))) {
        put_printf(answer, "launch_warning",
                   "uProf could not %s, for which it must launch the program itself: %s.", purpose,
                   pmx_text(pmx->error(), "message", ""));
        return add_stub(call, argv, answer);
    }
    words_add(argv, "-w");
    words_add(argv, folder);
    for (; *program; program++)
        words_add(argv, *program);
    put_printf(answer, "launch_warning",
               "The program's exit status is unknown, and its output is not shown: to %s, uProf "
               "launched it without profmux's stub.",
               purpose);
    return PMX_OK;
}
