#include "frontends/common/streams.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { INPUT, OUTPUT };
static int private_fds[2];

/* Workers are forked without an exec, so close-on-exec alone would leave them the streams. */
static void close_in_child(void)
{
    for (size_t i = 0; i < COUNT_OF(private_fds); i++)
        close_once(&private_fds[i]);
}

/* Unlike SIG_IGN, a handler is not passed on to programs. */
static void do_nothing(int number)
{
    (void)number;
}

void survive_closed_pipes(void)
{
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
}

int report_failure(void)
{
    fprintf(stderr, "error: %s\nhint: %s\n", pmx_text(pmx->error(), "message", ""),
            pmx_text(pmx->error(), "hint", ""));
    return EXIT_FAILURE;
}

static int take_streams(void)
{
    private_fds[INPUT] = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    private_fds[OUTPUT] = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (private_fds[INPUT] < 0 || private_fds[OUTPUT] < 0 || null < 0 ||
        dup2(null, STDIN_FILENO) < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return fail_errno("cannot use standard input and output");
    if (pthread_atfork(NULL, NULL, close_in_child))
        out_of_memory();
    survive_closed_pipes();
    return PMX_OK;
}

int serve_streams(int argc, char **argv, const char *usage, int (*converse)(int input, int output))
{
    if (argc > 1 && (same(argv[1], "--help") || same(argv[1], "-h"))) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    if (argc > 1) {
        fprintf(stderr, "error: unexpected argument '%s'\n\n%s", argv[1], usage);
        return EXIT_USAGE;
    }
    if (!take_streams() && !converse(private_fds[INPUT], private_fds[OUTPUT]))
        return EXIT_SUCCESS;
    return report_failure();
}
