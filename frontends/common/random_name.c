#include "frontends/common/random_name.h"

#include <profmux/sdk/alloc.h>

#include <inttypes.h>
#include <sys/random.h>

char *random_name(void)
{
    uint64_t bits[2];
    if (getentropy(bits, sizeof bits))
        abort();
    return xasprintf("%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
}
