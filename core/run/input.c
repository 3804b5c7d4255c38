#include "core/run/input.h"

#include <profmux/sdk/parallel_job.h>

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

static bool missed;

static int pipe_events(void)
{
    struct stat info;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    if (!fstat(STDIN_FILENO, &info) && S_ISFIFO(info.st_mode))
        poll(&input, 1, 0);
    return input.revents;
}

void input_rewind(void)
{
    static bool launched;
    static off_t start;
    static int first_events;
    if (!launched) {
        launched = true;
        start = lseek(STDIN_FILENO, 0, SEEK_CUR);
        first_events = pipe_events();
    } else if (start >= 0) {
        lseek(STDIN_FILENO, start, SEEK_SET);
    } else {
        /* A pipe that was silent at the first launch and has stirred since was written to
         * meanwhile. Not so mpirun's, which it gives to every rank and closes unused. */
        bool written_since = !first_events && pipe_events() && !under_launcher();
        missed = (first_events & POLLIN) || written_since;
    }
}

bool input_was_missed(void)
{
    return missed;
}
