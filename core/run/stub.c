#include "core/run/stub.h"

#include "core/run/descendants.h"
#include "core/run/launch_steps.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/text.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define PASS_PRELOAD "PROFMUX_PASS_PRELOAD="
#define PRELOAD "LD_PRELOAD="
#define HIDDEN_PRELOAD "_D_PRELOAD="
#define NOT_LAUNCHED 127
#define LARGEST_STEPS (64 << 20)

static int worker = -1; /* the socket */
static volatile sig_atomic_t program;

bool stub_is_meant(int argc, char **argv)
{
    return argc == 2 && (starts_with(argv[1], STUB_DIRECT) ||
                         (*argv[1] == '/' && ends_with(argv[1], STUB_SUFFIX)));
}

/* A library that a tool preloads is meant for the program, but one such as heaptrack's records the
 * first process that it finds itself in and then unsets LD_PRELOAD. Where the tool's environment
 * has PASS_PRELOAD, the stub starts afresh without it, before any library's constructor has run. */
static void hide_preload(int argc, char **argv, char **env)
{
    char *preload = NULL;
    bool asked = false;
    for (char **entry = env; *entry; entry++) {
        asked |= starts_with(*entry, PASS_PRELOAD);
        if (starts_with(*entry, PRELOAD))
            preload = *entry;
    }
    if (!asked || !preload || !stub_is_meant(argc, argv))
        return;
    *preload = *HIDDEN_PRELOAD;
    execve(argv[0], argv, env);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const before_libraries)(int, char **, char **) = hide_preload;

static void restore_preload(void)
{
    for (char **entry = environ; *entry; entry++)
        if (starts_with(*entry, HIDDEN_PRELOAD))
            **entry = *PRELOAD;
}

int stub_socket(const char *path, bool listening)
{
    AUTO_FREE char *folder = folder_of(path);
    AUTO_CLOSE int dir = open(folder, O_PATH | O_CLOEXEC);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", dir,
             base_name(path));
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | (listening ? SOCK_NONBLOCK : 0), 0);
    const struct sockaddr *at = (const struct sockaddr *)&address;
    if (fd < 0 || (listening ? !bind(fd, at, sizeof address) && !listen(fd, 8)
                             : !connect(fd, at, sizeof address)))
        return fd;
    close_indirect(&fd);
    return -1;
}

static bool pass_fds(int socket, int fds[STUB_FDS], bool sending)
{
    enum { BYTES = STUB_FDS * sizeof(int) };
    union {
        char room[CMSG_SPACE(BYTES)];
        struct cmsghdr header;
    } control = {0};
    struct iovec byte = {&(char){0}, 1};
    struct msghdr message = {.msg_iov = &byte,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (sending) {
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(BYTES), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), fds, BYTES);
        return sendmsg(socket, &message, MSG_NOSIGNAL) == 1;
    }
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) != 1 ||
        control.header.cmsg_len != CMSG_LEN(BYTES))
        return false;
    memcpy(fds, CMSG_DATA(&control.header), BYTES);
    return true;
}

bool stub_send_fds(int socket, const int fds[STUB_FDS])
{
    int copy[STUB_FDS];
    return pass_fds(socket, memcpy(copy, fds, sizeof copy), true);
}

static void report(struct stub_report news)
{
    TEMP_FAILURE_RETRY(send(worker, &news, sizeof news, MSG_NOSIGNAL));
}

static int await_byte(void)
{
    char byte;
    return TEMP_FAILURE_RETRY(read(worker, &byte, 1)) == 1 ? byte : -1;
}

static _Noreturn void give_up(char step)
{
    report((struct stub_report){.event = STUB_FAILED, .status = errno, .step = step});
    _exit(NOT_LAUNCHED);
}

/* perf leaves an eventfd open for its child. A tool that preloads an agent may need what it passes.
 */
static void close_tools_descriptors(void)
{
    AUTO_WORDS struct words names = {0};
    list_dir("/proc/self/fd", &names);
    for (size_t i = 0; i < names.count && !getenv("LD_PRELOAD"); i++) {
        struct stat info;
        int fd = atoi(names.items[i]);
        if (fd > STDERR_FILENO && !fstat(fd, &info) && !(info.st_mode & S_IFMT))
            fcntl(fd, F_SETFD, FD_CLOEXEC);
    }
}

static _Noreturn void become_program(const struct words *steps, const int *streams)
{
    struct words argv = {0};
    for (size_t i = 0; i < steps->count; i++)
        if (*steps->items[i] == STEP_ARGUMENT)
            words_add(&argv, steps->items[i] + 1);
    const char *group = launch_step(steps, STEP_JOIN_GROUP);
    setpgid(0, group ? atoi(group) : 0);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(streams[fd], fd);
    char failed = launch_arrange(steps);
    if (failed)
        give_up(failed);
    report((struct stub_report){.event = STUB_HELD, .pid = getpid()});
    if (await_byte() < 0)
        _exit(NOT_LAUNCHED);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execv(launch_step(steps, STEP_PROGRAM), (char *const *)words_argv(&argv));
    give_up(STEP_PROGRAM);
}

/* A signal for the tool's group is not for us, who must live to report. SIGIO may mean that the
 * worker is gone. */
static void on_signal(int number)
{
    struct pollfd link = {.fd = worker};
    if (number == SIGIO && poll(&link, 1, 0) == 1)
        kill(program, SIGKILL);
}

static void supervise(void)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGIO};
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        sigaction(caught[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART},
                  NULL);
    fcntl(worker, F_SETOWN, getpid());
    fcntl(worker, F_SETFL, O_ASYNC);
    struct stub_report news = {.event = STUB_STOPPED};
    while (news.event != STUB_ENDED) {
        pid_t child = wait4(-1, &news.status, WUNTRACED, &news.usage);
        if (child < 0 && errno != EINTR)
            return;
        if (child != program)
            continue;
        news.event = WIFSTOPPED(news.status) ? STUB_STOPPED : STUB_ENDED;
        if (news.event == STUB_ENDED) {
            signal(SIGIO, SIG_IGN);
            news.left_running = count_new_survivors(NULL);
        }
        report(news);
    }
    if (await_byte())
        end_descendants(NULL);
}

int stub_main(const char *address)
{
    static struct buf text;
    static struct words steps;
    bool direct = starts_with(address, STUB_DIRECT);
    int fds[STUB_FDS];
    restore_preload();
    worker = direct ? atoi(address + strlen(STUB_DIRECT)) : stub_socket(address, false);
    if (worker < 0 || fcntl(worker, F_SETFD, FD_CLOEXEC) || !pass_fds(worker, fds, false) ||
        !read_fd(fds[STUB_STEPS_FD], &text, LARGEST_STEPS)) {
        fprintf(stderr, "profmux: the stub cannot reach its worker at %s: %s\n", address,
                strerror(errno));
        return NOT_LAUNCHED;
    }
    for (size_t at = 0; at < text.length; at += strlen(text.data + at) + 1)
        words_add(&steps, text.data + at);
    if (!direct && launch_step(&steps, STEP_IN_PLACE))
        become_program(&steps, fds);
    if (!direct) {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        close_tools_descriptors();
    }
    program = fork();
    if (program < 0)
        give_up(STEP_PROGRAM);
    if (!program)
        become_program(&steps, fds);
    if (direct) /* the program is left to the worker, which is a subreaper */
        _exit(0);
    supervise();
    exit(0); /* a tool's preloaded agent may write its data now */
}
