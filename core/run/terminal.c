#include "core/run/terminal.h"

#include <profmux/sdk/file.h>

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static bool hand_over(pid_t from, pid_t to)
{
    AUTO_CLOSE int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY);
    if (terminal < 0 || tcgetpgrp(terminal) != from)
        return false;
    sigset_t background_write, mask;
    sigemptyset(&background_write);
    sigaddset(&background_write, SIGTTOU);
    sigprocmask(SIG_BLOCK, &background_write, &mask);
    bool handed = !tcsetpgrp(terminal, to);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return handed;
}

/* The host's streams tell, since a worker's output may have been turned elsewhere. */
static bool in_pipeline(void)
{
    struct stat output;
    AUTO_FREE char *path = xasprintf("/proc/%d/fd/%d", (int)getppid(), STDOUT_FILENO);
    return !stat(path, &output) && S_ISFIFO(output.st_mode);
}

void terminal_offer(pid_t group)
{
    if (isatty(STDIN_FILENO) && !in_pipeline()) /* a script's `&` takes the input away */
        hand_over(getpgrp(), group);
}

bool terminal_take_back(pid_t group)
{
    return hand_over(group, getpgrp());
}

void terminal_follow_stop(pid_t group, int signal)
{
    bool wants_terminal = signal == SIGTTIN || signal == SIGTTOU;
    if (!wants_terminal || !hand_over(getpgrp(), group)) {
        if (!terminal_take_back(group) && !wants_terminal)
            return; /* somebody else stopped it, and will continue it */
        kill(0, wants_terminal ? signal : SIGTSTP);
        hand_over(getpgrp(), group);
    }
    kill(-group, SIGCONT);
}
