/* Makes a test or a fuzzer a whole host, as core/main.c does for profmux. */
#include "core/loop/services.h"

__attribute__((constructor)) static void become_host(void)
{
    services_complete();
}
