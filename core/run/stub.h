/* The stub is this executable, run to launch a program for a worker: by a vendor's tool, which
 * then never sees the program's words, streams or status; or by the worker itself, so that the
 * program starts from a small process whose memory does not count towards its peak.
 *
 * Over a socket the stub gets the program's three streams and a file of NUL-ended steps. It sends
 * reports, and waits for one byte after STUB_HELD (go) and STUB_ENDED (1: end the leftovers). */
#ifndef CORE_RUN_STUB_H
#define CORE_RUN_STUB_H

#include <stdbool.h>
#include <sys/resource.h>

#define STUB_SUFFIX ".profmux-stub"
#define STUB_DIRECT "fd" STUB_SUFFIX "=" /* and the number of a connected socket */
enum { STUB_STEPS_FD = 3, STUB_FDS };

struct stub_report {
    enum { STUB_HELD, STUB_FAILED, STUB_STOPPED, STUB_ENDED } event;
    int pid;
    int status; /* of wait(2), or errno after a failure */
    char step;  /* the one that failed */
    unsigned left_running;
    struct rusage usage;
};

bool stub_is_meant(int argc, char **argv);
int stub_main(const char *address);
/* A socket that listens at, or is connected to, a path of any length; or -1. */
int stub_socket(const char *path, bool listening);
bool stub_send_fds(int socket, const int fds[STUB_FDS]);

#endif
