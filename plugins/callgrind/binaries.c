#include "plugins/callgrind/binaries.h"

#include "plugins/common/symbols/symbols.h"
#include <profmux/sdk/alloc.h>

#include <elf.h>

/* valgrind runs only programs of its own machine. */
#if defined(__x86_64__)
#define HOST_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define HOST_MACHINE EM_AARCH64
#else
#define HOST_MACHINE EM_NONE
#endif

struct binaries {
    struct symbols *symbols;
    struct decoder *decoder;
};

struct binaries *binaries_new(void)
{
    struct binaries *binaries = xmalloc(sizeof *binaries);
    *binaries = (struct binaries){symbols_new(), decoder_new(HOST_MACHINE)};
    return binaries;
}

void binaries_free(struct binaries *binaries)
{
    if (!binaries)
        return;
    symbols_free(binaries->symbols);
    decoder_free(binaries->decoder);
    free(binaries);
}

const char *binaries_build_id(struct binaries *binaries, const char *path)
{
    const struct symbol_file *file = *path ? symbols_open(binaries->symbols, path) : NULL;
    return file ? symbol_file_build_id(file) : "";
}

bool binaries_decode(struct binaries *binaries, const char *path, uint64_t address,
                     struct work *work)
{
    const struct symbol_file *file = *path ? symbols_open(binaries->symbols, path) : NULL;
    size_t size = 0;
    const unsigned char *code = file ? symbol_file_code(file, address, &size) : NULL;
    return code && binaries->decoder && decode(binaries->decoder, code, size, work);
}

void binaries_keep_code(struct binaries *binaries, pmx_result *result)
{
    keep_code(binaries->symbols, result);
}
