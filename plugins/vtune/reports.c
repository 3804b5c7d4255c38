/* Asks the tool for the reports of a VTune result. */
#include "plugins/vtune/profile.h"
#include "plugins/vtune/vtune.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/rollup.h>

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The finest grouping answers every group_by. Where an analysis or a release refuses one, the next
 * is tried; the last is VTune's default. */
static const struct {
    const char *levels, *lacks;
} groupings[] = {
    {"process,process-id,thread,module,function,source-line", NULL},
    {"process,thread,module,function", "lines"},
    {"thread,function", "processes or lines"},
    {NULL, "threads or lines"},
};

struct reporter {
    const char *vtune, *folder;
    struct reading reading;
};

static bool is_result_file(const char *name)
{
    return ends_with(name, ".vtune") || ends_with(name, ".amplxe");
}

static bool is_result_folder(const char *path)
{
    AUTO_WORDS struct words names = {0};
    list_dir(path, &names);
    for (size_t i = 0; i < names.count; i++)
        if (is_result_file(names.items[i]))
            return true;
    return false;
}

bool is_vtune_result(const char *path)
{
    if (is_dir(path))
        return is_result_folder(path);
    AUTO_FREE char *data = xasprintf("%.*sdata.0", (int)(base_name(path) - path), path);
    return is_result_file(path) && is_dir(data);
}

/* Under MPI, VTune adds the host's name to the one that it was given. Yours to free. */
static char *find_result_folder(pmx_result *result)
{
    AUTO_FREE char *parent = xasprintf("%s/" VTUNE_FOLDER, pmx->result_dir(result));
    AUTO_WORDS struct words names = {0};
    list_dir(parent, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *folder = xasprintf("%s/%s", parent, names.items[i]);
        if (is_result_folder(folder))
            return folder;
        free(folder);
    }
    return NULL;
}

static void begin_command(struct words *argv, const struct reporter *reporter, const char *report,
                          const char *path)
{
    const char *words[] = {reporter->vtune,  "-report",        report, "-result-dir",
                           reporter->folder, "-report-output", path};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words_add(argv, words[i]);
}

static bool has_content(const char *path)
{
    struct stat facts;
    return !stat(path, &facts) && facts.st_size;
}

/* Writes REPORT.csv into the result's folder. VTune leaves it out, or empty, if it has no rows. */
static int make_report(const struct reporter *reporter, const char *report, const char *grouping,
                       char **path)
{
    pmx_result *result = reporter->reading.result;
    AUTO_WORDS struct words argv = {0};
    AUTO_TOOL_RUN struct tool_run run = {0};
    free(*path);
    *path = xasprintf("%s/%s.csv", pmx->result_dir(result), report);
    begin_command(&argv, reporter, report, *path);
    words_split(&argv, "-format=csv -csv-delimiter=comma", " ");
    if (grouping)
        words_printf(&argv, "-group-by=%s", grouping);
    unlink(*path);
    pmx->progress(-1, "making VTune's reports");
    int status = run_vtune(&argv, &run);
    if (status)
        return status;
    /* The summary comes last, and is the raw report only where there is no other. */
    pmx_value *facts = pmx->result_info(result);
    if (has_content(*path) && !pmx_get(facts, "raw_file")) {
        pmx_put_text(facts, "raw_file", base_name(*path));
        put_words(pmx_list(facts, "raw_command"), words_argv(&argv));
    }
    return PMX_OK;
}

static bool was_refused(int status)
{
    return status == PMX_BACKEND_FAILED || status == PMX_INVALID_ARGUMENT;
}

static int make_grouped_report(const struct reporter *reporter, const char *report, char **path)
{
    size_t i = 0;
    int status;
    while (was_refused(status = make_report(reporter, report, groupings[i].levels, path)) &&
           groupings[i].levels)
        i++;
    if (!status && groupings[i].lacks)
        add_line(pmx->result_info(reporter->reading.result), "notes",
                 "VTune has no %s for this analysis.", groupings[i].lacks);
    return status;
}

static int read_functions(const struct reporter *reporter, const char *report)
{
    AUTO_FREE char *path = NULL;
    pmx_value *facts = pmx->result_info(reporter->reading.result);
    bool tree = same(report, "top-down");
    int status = tree ? make_report(reporter, report, NULL, &path)
                      : make_grouped_report(reporter, report, &path);
    if (status || !has_content(path))
        return status;
    if (tree)
        add_line(
            facts, "notes",
            "VTune's call tree has no threads or lines: collect without `call_graph` for them.");
    struct reading reading = reporter->reading;
    reading.imported = false; /* a table without rows is no fault here */
    return read_report(path, &reading);
}

/* A report that the analysis does not have is a note, and no failure. */
static int read_functions_if_any(const struct reporter *reporter, const char *report)
{
    int status = read_functions(reporter, report);
    if (!was_refused(status))
        return status;
    add_line(pmx->result_info(reporter->reading.result), "notes", "There is no %s report: %s",
             report, pmx_text(pmx->error(), "message", ""));
    return PMX_OK;
}

int read_vtune_result(const char *vtune, struct wanted_reports wanted, struct reading reading)
{
    AUTO_FREE char *folder = find_result_folder(reading.result);
    if (!folder)
        return pmx->fail(PMX_BACKEND_FAILED, "Run `profmux check --backend vtune`.",
                         "%s reported no error, but left no result", base_name(vtune));
    struct reporter reporter = {vtune, folder, reading};
    const char *report = wanted.stacks ? "top-down" : "hotspots";
    int status = wanted.functions_required ? read_functions(&reporter, report)
                                           : read_functions_if_any(&reporter, report);
    if (!status && wanted.events)
        status = read_functions_if_any(&reporter, "hw-events");
    AUTO_FREE char *path = NULL;
    if (status || (status = make_report(&reporter, "summary", NULL, &path)))
        return status;

    struct pmx_metric first = {.size = sizeof first};
    reading.facts_only = pmx->get_metric(reading.result, 1, &first);
    if (!reading.facts_only && wanted.functions_required) {
        add_unlisted_time(reading.result, 0);
        add_line(pmx->result_info(reading.result), "notes",
                 "VTune took no samples: the program used little CPU. Give it more work, or use "
                 "the config threading to see why it waits.");
        reading.facts_only = true;
    }
    return read_report(path, &reading);
}

int import_vtune_result(const char *path, pmx_result *result)
{
    AUTO_FREE char *vtune = find_vtune();
    if (!vtune)
        return pmx->fail(PMX_UNAVAILABLE,
                         "Where VTune is installed, export a report and import that: vtune -report "
                         "hotspots -r DIR -format csv -report-output hotspots.csv",
                         "only VTune can read the result folder %s, and it is not installed", path);
    /* Reporting writes into a result, so the tool gets a copy, which stays for report_raw. */
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real)
        return fail_errno("cannot read %s", path);
    AUTO_FREE char *original = is_dir(real) ? xstrdup(real) : folder_of(real);
    AUTO_FREE char *parent = xasprintf("%s/" VTUNE_FOLDER, pmx->result_dir(result));
    AUTO_FREE char *copy = xasprintf("%s/%s", parent, base_name(original));
    if (!make_dirs(parent, 0777) || !copy_tree(original, copy))
        return fail_errno("cannot copy %s into the result", original);
    return read_vtune_result(vtune, (struct wanted_reports){.events = true},
                             (struct reading){.result = result, .imported = true});
}

static bool is_option(const char *text, const char *name)
{
    text += strspn(text, "-");
    return starts_with(text, name) && strchr("= ", text[strlen(name)]);
}

int vtune_report_raw(const pmx_value *params, pmx_result *result, const char *path,
                     pmx_value *command)
{
    static const char *const reserved[] = {"r",
                                           "result-dir",
                                           "report-output",
                                           "c",
                                           "collect-with",
                                           "C",
                                           "command",
                                           "I",
                                           "import",
                                           "finalize",
                                           "archive",
                                           "R",
                                           "option-file",
                                           "user-data-dir",
                                           "log-to",
                                           NULL};
    AUTO_FREE char *folder = find_result_folder(result);
    if (!folder)
        return pmx->fail(PMX_NOT_FOUND, "Leave out `extra_args`, or import VTune's result folder.",
                         "this result has no VTune result folder to report on");
    AUTO_FREE char *vtune = find_vtune();
    if (!vtune)
        return pmx->status();

    const char *report = "hotspots";
    bool has_format = false, has_delimiter = false;
    AUTO_VALUE pmx_value *others = pmx_new_list();
    PMX_EACH (item, pmx_get(params, "extra_args")) {
        const char *text = pmx->value_text(item), *value = text + strcspn(text, "= ");
        has_format |= is_option(text, "format");
        has_delimiter |= is_option(text, "csv-delimiter");
        if (*text == '-' && is_option(text, "report") && *value && value[1] && value[1] != '-')
            report = value + 1;
        else
            pmx_put_copy(others, NULL, item);
    }
    AUTO_WORDS struct words argv = {0};
    begin_command(&argv, &(struct reporter){.vtune = vtune, .folder = folder}, report, path);
    if (!has_format)
        words_add(&argv, "-format=csv");
    if (!has_delimiter)
        words_add(&argv, "-csv-delimiter=comma");
    AUTO_TOOL_RUN struct tool_run run = {0};
    int status = add_extra_args(&argv, others, reserved);
    if (status || (status = run_vtune(&argv, &run)))
        return status;
    put_words(command, words_argv(&argv));
    if (!is_file(path))
        return fail_tool(&run, PMX_BACKEND_FAILED, "Try another report, or fewer filters.",
                         "wrote no report");
    return PMX_OK;
}
