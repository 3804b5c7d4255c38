/* Reads the configuration, picks a frontend, and hands over to it. */
#include "core/base/error.h"
#include "core/config/config.h"
#include "core/loop/requests.h"
#include "core/loop/services.h"
#include "core/operations/operations.h"
#include "core/plugins/catalog.h"
#include "core/run/stub.h"
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_FRONTEND "cli"

struct command_line {
    const char *ini, *backend;
    struct words rest; /* without those two options */
};

static bool take_option(char ***at, const char *flag, const char **value)
{
    const char *word = **at;
    if (same(word, flag) && (*at)[1])
        *value = *++*at;
    else if (starts_with(word, flag) && word[strlen(flag)] == '=')
        *value = word + strlen(flag) + 1;
    else
        return false;
    return true;
}

static void read_command_line(char **argv, struct command_line *line)
{
    bool options = true;
    for (char **at = argv + 1; *at; at++) {
        options = options && !same(*at, "--");
        if (!options || !(take_option(&at, "--ini", &line->ini) ||
                          take_option(&at, "--backend", &line->backend)))
            words_add(&line->rest, *at);
    }
}

/* The place of a frontend's name among the words, or -1 for the default frontend. */
static int frontend_word(const struct words *words)
{
    if (words->count > 1 && same(words->items[0], "serve") && *words->items[1] != '-')
        return 1;
    if (!words->count || *words->items[0] == '-' || operation_describe(words->items[0]))
        return -1;
    if (plugin_by_file_name(words->items[0], PMX_FRONTEND))
        return 0;
    PMX_EACH (entry, catalog())
        if (same(pmx_text(entry, "name", NULL), words->items[0]) &&
            same(pmx_text(entry, "kind", "frontend"), "frontend"))
            return 0;
    return -1;
}

/* Or else the next file that we open would become a standard stream. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            _exit(1);
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return 2;
    if (stub_is_meant(argc, argv))
        return stub_main(argv[1]);
    fill_closed_streams();
    static struct command_line line;
    read_command_line(argv, &line);
    services_complete();
    config_load(line.ini, line.backend);

    int word = frontend_word(&line.rest);
    const struct plugin *frontend =
        plugin_find(word < 0 ? DEFAULT_FRONTEND : line.rest.items[word], PMX_FRONTEND);
    if (!frontend) {
        fprintf(stderr, "profmux: %s\n  %s\n", error_message(),
                pmx_text(error_value(), "hint", ""));
        return word >= 0 && error_status() == PMX_NOT_FOUND ? 2 : 1;
    }
    error_clear();
    int status = word < 0
                     ? frontend->table.serve(argc, argv)
                     : frontend->table.serve((int)line.rest.count - word, line.rest.items + word);
    requests_end_all();
    return status;
}
