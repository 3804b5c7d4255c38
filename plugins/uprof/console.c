#include "plugins/uprof/console.h"

#include <profmux/sdk/intern.h>
#include <profmux/sdk/tool.h>

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MAX_ITEMS 4096
#define DIGITS "0123456789"

static int fail_with_advice(const struct tool_run *run, const char *error)
{
    static const struct {
        const char *sign;
        int status;
        const char *hint;
    } known[] = {
        {"NMI watchdog", PMX_UNAVAILABLE,
         "The watchdog holds a counter that AMDuProfPcm needs. As root: sysctl "
         "kernel.nmi_watchdog=0"},
        {"Driver not available", PMX_UNAVAILABLE,
         "Install uProf's power driver (as root: AMDPowerProfilerDriver.sh install), or use "
         "--backend native."},
        {"perf_event_paranoid", PMX_PERMISSION_DENIED,
         "As root: sysctl kernel.perf_event_paranoid=0 (2 is enough for tbp on a launched "
         "program, and 1 for IBS)."},
        {"IBS counters", PMX_UNAVAILABLE,
         "IBS needs an AMD CPU, and most hypervisors hide it: use the config tbp."},
        {"config file", PMX_INVALID_ARGUMENT, "`profmux info --list configs` names the configs."},
        {"invalid event", PMX_INVALID_ARGUMENT,
         "`profmux info --list events` names the events. They need an AMD CPU."},
    };
    const char *cause = error ? strcasestr(run->output, "ERROR:") : run->output;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcasestr(cause, known[i].sign))
            return fail_tool(run, known[i].status, known[i].hint, NULL);
    return fail_tool(run, PMX_BACKEND_FAILED,
                     "`profmux check` tells what blocks uProf on this host. The setting record_dir "
                     "keeps all that it printed.",
                     NULL);
}

int judge_console(const struct call *call, const pmx_value *answer)
{
    AUTO_TOOL_RUN struct tool_run run = {
        .name = xstrdup(call->tool),
        .output = xstrdup(pmx_text(answer, "output", "")),
        .exit_code = (int)fmax(0, fmin(pmx_number(answer, "exit_code", 0), 255)),
        .signal = (int)fmax(0, fmin(pmx_number(answer, "signal", 0), 255)),
    };
    if (call->result)
        keep_tool_warnings(&run, "WARNING:", call->result);
    AUTO_FREE char *error = tool_line(&run, "ERROR:");
    if (!error && same(call->tool, PCM))
        error = tool_line(&run, "Error:");
    /* A tool that was told to stop may exit as it likes: its files tell whether it succeeded. */
    if (!error && (tool_succeeded(&run) || pmx_flag(answer, "stopped")))
        return PMX_OK;
    return fail_with_advice(&run, error);
}

char *find_version(const char *text)
{
    /* The tool first prints its own path, which may hold the number of another release. */
    if (*text == '/')
        text += strcspn(text, "\n");
    const char *word = strcasestr(text, "version");
    for (const char *at = word ? word : text; *(at += strcspn(at, DIGITS));) {
        size_t digits = strspn(at, DIGITS);
        if (at[digits] == '.' && isdigit((unsigned char)at[digits + 1]))
            return xstrndup(at, strspn(at, DIGITS "."));
        at += digits;
    }
    return xstrdup("");
}

int version_number(const char *text)
{
    AUTO_FREE char *version = find_version(text);
    unsigned major = 0, minor = 0;
    return sscanf(version, "%3u.%2u", &major, &minor) == 2 ? (int)(100 * major + minor) : 0;
}

void read_fields(const char *text, pmx_value *fields)
{
    AUTO_FREE char *copy = xstrdup(text);
    const char *section = "";
    int count = 0;
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        line = trim(line);
        char *colon = strchr(line, ':');
        if (*line == '[' && ends_with(line, "]")) {
            line[strlen(line) - 1] = '\0';
            section = line + 1;
        } else if (colon && colon > line && !starts_with(line, "WARNING:") && count++ < MAX_ITEMS) {
            *colon = '\0';
            AUTO_FREE char *longer = xasprintf("%s / %s", section, trim(line));
            pmx_put_text(fields, pmx_get(fields, line) ? longer : line, trim(colon + 1));
        }
    }
}

/* An item is an indented "name : Title", and goes on in lines that are indented further. */
void read_items(const char *text, pmx_value *items)
{
    AUTO_FREE char *copy = xstrdup(text);
    pmx_value *item = NULL;
    size_t item_indent = 0;
    int count = 0;
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        size_t indent = strspn(line, " \t");
        line = trim(line);
        size_t length = strcspn(line, " \t:");
        char *after = line + length + strspn(line + length, " \t");
        if (item && *line && indent > item_indent + 2) {
            const char *so_far = pmx_text(item, "description", "");
            if (strlen(so_far) < 1000)
                put_printf(item, "description", "%s%s%s", so_far, *so_far ? " " : "", line);
        } else if (length && *after == ':' && !starts_with(line, "WARNING:") &&
                   count++ < MAX_ITEMS) {
            line[length] = '\0';
            item = add_info_item(items, line, trim(after + 1));
            item_indent = indent;
        }
    }
}

/* A category is a row "Power  [ Socket, Core ]" under a heading that speaks of categories. */
void read_categories(const char *text, pmx_value *items)
{
    const char *heading = strcasestr(text, "categor");
    AUTO_FREE char *copy = xstrdup(heading ? heading : "");
    int count = 0;
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        char *open = strchr(line, '['), *close = strrchr(line, ']');
        if (!open || !close || close < open || count++ >= MAX_ITEMS)
            continue;
        *open = *close = '\0';
        for (char *at = line; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        AUTO_FREE char *description = xasprintf("Devices: %s", trim(open + 1));
        add_info_item(items, trim(line), description);
    }
}

/* A row is a package, a NUMA node, a core complex, a core and a thread. Any other number of
 * columns has an unknown meaning. */
void read_topology(const char *text, pmx_value *topology)
{
    static const char *const names[] = {"sockets", "numa_nodes", "core_complexes", "cores",
                                        "threads"};
    struct records seen = RECORDS(unsigned[6], sizeof(unsigned[6]));
    unsigned counts[COUNT_OF(names)] = {0};
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        for (char *at = line; (at = strpbrk(at, "|,"));)
            *at = ' ';
        unsigned row[COUNT_OF(names)];
        char more;
        if (sscanf(line, "%9u %9u %9u %9u %9u %c", row, row + 1, row + 2, row + 3, row + 4,
                   &more) != 5)
            continue;
        /* Numbers may start again in each larger unit, so a unit is named by those around it. */
        for (unsigned level = 0; level < COUNT_OF(names); level++) {
            unsigned key[6] = {level};
            memcpy(key + 1, row, (level + 1) * sizeof *row);
            uint32_t before = seen.count;
            counts[level] += records_intern(&seen, key) > before;
        }
    }
    for (size_t level = 0; seen.count && level < COUNT_OF(names); level++)
        pmx_put_number(topology, names[level], counts[level]);
    records_free(&seen);
}
