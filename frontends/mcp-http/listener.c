#include "frontends/mcp-http/listener.h"

#include "frontends/common/channel.h"
#include "frontends/mcp-http/endpoint.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#define MAX_CONNECTIONS 128u
#define IDLE_SEC 60u

/* The library calls this for the headers, for each part of the body, at its end, and whenever the
 * connection wakes without a response. */
static enum MHD_Result on_request(void *endpoint, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *part, size_t *part_length, void **state)
{
    (void)version;
    struct post *post = *state;
    if (!post) {
        post = *state = post_open(connection);
        screen_request(endpoint, post, method, path);
        return post->dispatched ? post_respond(post) : MHD_YES;
    }
    if (*part_length) {
        if (post->body.length <= MAX_MESSAGE_BYTES)
            buf_add(&post->body, part, *part_length);
        *part_length = 0;
        return MHD_YES;
    }
    if (!post->dispatched)
        dispatch_request(endpoint, post, method);
    return post_respond(post);
}

static void on_completed(void *unused, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode why)
{
    (void)unused, (void)connection, (void)why;
    if (*state)
        post_close(*state);
    *state = NULL;
}

/* Gives the socket and sets `port` to the one that it got; or -1 after a failure. */
static int open_socket(uint16_t *port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(fd, (struct sockaddr *)&address, length) || listen(fd, SOMAXCONN) ||
        getsockname(fd, (struct sockaddr *)&address, &length)) {
        pmx->fail(PMX_UNAVAILABLE, "Choose another --port; 0 takes any free one.",
                  "cannot listen on port %u: %s", *port, strerror(errno));
        close_once(&fd);
    }
    *port = ntohs(address.sin_port);
    return fd;
}

static void run_daemon(void *daemon)
{
    MHD_run(daemon);
}

static void serve_until_signal(struct MHD_Daemon *daemon)
{
    int events = MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    pmx->watch(events, POLLIN, run_daemon, daemon);
    while (!pmx->cancelled()) {
        MHD_run(daemon);
        MHD_UNSIGNED_LONG_LONG milliseconds;
        pmx->step(MHD_get_timeout(daemon, &milliseconds) ? (double)milliseconds / 1000 : -1);
    }
    pmx->watch(events, 0, NULL, NULL);
}

/* The daemon cannot be stopped while a connection sleeps, and each answer wakes its own. */
static void end_work(void)
{
    pmx->cancel(0);
    for (uint32_t work = pmx->step(0); work;)
        work = pmx->step(-1);
}

int listen_and_serve(uint16_t port, const char *token)
{
    int fd = open_socket(&port);
    if (fd < 0)
        return pmx->status();
    struct endpoint endpoint = {.token = token};
    struct MHD_Daemon *daemon =
        MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request,
                         &endpoint, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_NOTIFY_COMPLETED,
                         on_completed, NULL, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SEC, MHD_OPTION_END);
    if (!daemon)
        return fail_errno("cannot start the HTTP server");
    pmx->step(0); /* from here on, a signal ends the server in good order */
    printf("http://127.0.0.1:%u" ENDPOINT_PATH "\n", port);
    fflush(stdout);
    serve_until_signal(daemon);
    end_work();
    MHD_stop_daemon(daemon);
    clients_clear(&endpoint.clients);
    return PMX_OK;
}
