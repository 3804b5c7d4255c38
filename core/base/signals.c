#include "core/base/signals.h"

#include <profmux/sdk/alloc.h>
#include <profmux/sdk/file.h>

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#define ORPHAN_LIFE_SEC 30
#define ONE_KEY_PRESS_SEC 0.3 /* timeout(1) sends its signal twice */
#define INSISTING 3

static int wake_fd = -1;
static pid_t host_pid; /* in a worker */
static volatile sig_atomic_t stop_asked, ctrl_c, relayed;

static void on_signal(int number)
{
    static double last_press;
    int saved = errno;
    if (number == SIGINT && monotonic_seconds() - last_press > ONE_KEY_PRESS_SEC) {
        last_press = monotonic_seconds();
        if (++ctrl_c >= INSISTING && !host_pid) {
            signal(SIGINT, SIG_DFL);
            raise(SIGINT);
        }
    }
    if (number == SIGINT || number == SIGTERM || number == SIGHUP)
        stop_asked = 1;
    if (number == SIGUSR1 || number == SIGUSR2)
        relayed = number;
    if (host_pid && getppid() != host_pid) { /* nobody is left to end us if we hang */
        host_pid = 0;
        stop_asked = 1;
        alarm(ORPHAN_LIFE_SEC);
    }
    eventfd_write(wake_fd, 1);
    errno = saved;
}

void signals_catch(void)
{
    static const int caught[] = {SIGINT,  SIGTERM, SIGHUP,  SIGCHLD,
                                 SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2};
    if (wake_fd >= 0)
        return;
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, given;
    for (size_t i = 0; i < COUNT_OF(caught); i++) {
        sigaction(caught[i], NULL, &given);
        /* We need SIGCHLD and SIGTERM. What else was ignored, as by nohup, stays so. */
        if (given.sa_handler != SIG_IGN || caught[i] == SIGCHLD || caught[i] == SIGTERM)
            sigaction(caught[i], &action, NULL);
    }
}

void signals_become_worker(pid_t host)
{
    wake_fd = -1;
    host_pid = host;
    signals_catch();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != host)
        raise(SIGTERM);
}

int signals_fd(void)
{
    return wake_fd;
}

void signals_drain(void)
{
    eventfd_t count;
    eventfd_read(wake_fd, &count);
}

bool interrupted(void)
{
    return stop_asked;
}

void interrupt_self(void)
{
    stop_asked = 1;
}

unsigned ctrl_c_count(void)
{
    return (unsigned)ctrl_c;
}

int signals_take_relayed(void)
{
    int number = relayed;
    relayed = 0;
    return number;
}
