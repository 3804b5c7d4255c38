#include "plugins/native/naming/bus_guard.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static struct sigaction former;
static size_t page_size;

static void fill_page(int number, siginfo_t *fault, void *context)
{
    (void)context;
    int saved = errno;
    char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % page_size;
    if (fault->si_code != BUS_ADRERR ||
        mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) == MAP_FAILED) {
        bus_guard_end();
        raise(number);
    }
    errno = saved;
}

void bus_guard_begin(void)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = fill_page, .sa_flags = SA_SIGINFO},
              &former);
}

void bus_guard_end(void)
{
    sigaction(SIGBUS, &former, NULL);
}
