#include "frontends/mcp-http/token.h"

#include "frontends/common/random_name.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHORTEST_TOKEN 16
#define LONGEST_TOKEN 1024
#define RENEW "Remove the file, and a new token is made."

char *default_token_file(void)
{
    if (env_text("XDG_CONFIG_HOME"))
        return xasprintf("%s/profmux/mcp-token", env_text("XDG_CONFIG_HOME"));
    if (env_text("HOME"))
        return xasprintf("%s/.config/profmux/mcp-token", env_text("HOME"));
    pmx->fail(PMX_INVALID_ARGUMENT, "Give --token-file.", "HOME is not set");
    return NULL;
}

static int create_if_missing(const char *path)
{
    if (!access(path, F_OK))
        return PMX_OK;
    AUTO_FREE char *folder = folder_of(path), *token = random_name();
    AUTO_CLOSE int fd =
        make_dirs(folder, 0700) ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    if (fd < 0 || !write_all(fd, token, strlen(token)) || !write_all(fd, "\n", 1))
        return fail_errno("cannot make the token file %s", path);
    return PMX_OK;
}

static int read_private_file(const char *path, struct buf *text)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat file;
    if (fd < 0 || fstat(fd, &file))
        return fail_errno("cannot read the token file %s", path);
    if (!S_ISREG(file.st_mode) || file.st_uid != geteuid())
        return pmx->fail(PMX_PERMISSION_DENIED, "Give --token-file a file of your own.",
                         "the token file %s is not a plain file of yours", path);
    if (file.st_mode & (S_IRWXG | S_IRWXO))
        return pmx->fail(PMX_PERMISSION_DENIED, RENEW " Or, if nobody can have read it: chmod 600.",
                         "the token file %s has mode %04o, and must have 0600", path,
                         (unsigned)file.st_mode & 07777);
    if (!read_fd(fd, text, LONGEST_TOKEN))
        return fail_errno("cannot read the token file %s", path);
    return PMX_OK;
}

static bool fits_a_header(const char *token)
{
    while (isgraph((unsigned char)*token))
        token++;
    return !*token;
}

char *read_token(const char *path)
{
    AUTO_BUF struct buf text = {0};
    if (create_if_missing(path) || read_private_file(path, &text))
        return NULL;
    AUTO_FREE char *line = buf_take(&text);
    const char *token = trim(line);
    if (strlen(token) >= SHORTEST_TOKEN && fits_a_header(token))
        return xstrdup(token);
    pmx->fail(PMX_BAD_INPUT, RENEW,
              "the token file %s must hold one word of %d or more ASCII characters, with no byte "
              "order mark",
              path, SHORTEST_TOKEN);
    return NULL;
}
