/* Usage: remapped fixed | remapped moved. Puts a copy of its hot code where that was loaded, in one
 * of the two ways in which loaders of huge pages do. */
#include "tests/workloads/burn.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* As large as any page. The subsection pads `hot`, so that no other code shares its pages. */
#define PAGE (64 << 10)
__asm__(".section hot,\"ax\"\n.subsection 1\n.balign 65536\n.text");

static VISIBLE __attribute__((section("hot"), aligned(PAGE))) void grind(void)
{
    BURN(0.3);
}

static void *map(void *at, int flags)
{
    return mmap(at, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

int main(int count, char **words)
{
    void *code = (void *)(uintptr_t)grind, *copy = memcpy(map(NULL, 0), code, PAGE);
    if (!strcmp(words[count - 1], "moved")) {
        mprotect(copy, PAGE, PROT_READ | PROT_EXEC);
        mremap(copy, PAGE, PAGE, MREMAP_FIXED | MREMAP_MAYMOVE, code);
    } else {
        memcpy(map(code, MAP_FIXED), copy, PAGE);
        mprotect(code, PAGE, PROT_READ | PROT_EXEC);
    }
    grind();
    return 0;
}
