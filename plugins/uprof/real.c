/* uprof-real: runs AMD's tools. It also registers the importers, which need no tool. */
#include "plugins/common/topology.h"
#include "plugins/uprof/console.h"
#include "plugins/uprof/driver.h"
#include "plugins/uprof/import.h"
#include "plugins/uprof/program.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/parallel_job.h>
#include <profmux/sdk/tool.h>

#include <string.h>
#include <unistd.h>

#define NAME "uprof-real"
#define FPO_STACK_BYTES "1024" /* the default of later releases */
#define LOG_NOTICE_END "variable is being used!"

static const char manifest[] = {
#include "plugins/uprof/real.json.inc"
};

static char *find_cli(void)
{
    const pmx_value *settings = pmx->settings(NAME);
    AUTO_FREE char *pattern =
        xasprintf("%s/AMDuProf_*/bin", pmx_text(settings, "install_root", ""));
    return find_tool(&(struct tool_search){
        .setting = "binary in [backend." NAME "]",
        .configured = pmx_text(settings, "binary", NULL),
        .names = (const char *const[]){CLI, NULL},
        .folders = (const char *const[]){pattern, NULL},
        .hint = "Install AMD uProf or load its environment module, or use `backend=native`.",
    });
}

/* The other tools lie beside AMDuProfCLI, which may be reached through a link. */
static char *find_binary(const char *tool)
{
    char *cli = find_cli();
    if (!cli || same(tool, CLI))
        return cli;
    AUTO_FREE char *linked = realpath(cli, NULL);
    AUTO_FREE char *folder = folder_of(linked ? linked : cli);
    AUTO_FREE char *beside = xasprintf("%s/%s", folder, tool);
    free(cli);
    char *found = find_program(beside, NULL);
    if (!found)
        found = find_program(tool, NULL);
    if (!found)
        pmx->fail(PMX_UNAVAILABLE, "Install the whole of uProf, or use `backend=native`.",
                  "%s is neither beside " CLI " nor in PATH", tool);
    return found;
}

static int cli_version(void)
{
    const char *text = query_text("--version");
    return text ? version_number(text) : 0;
}

/* A view may hide sampled events. Where this uProf has one of everything, that is taken. */
static bool has_view_of_all(void)
{
    const char *text = query_text("info --list view-configs");
    AUTO_VALUE pmx_value *views = pmx_new_list();
    read_items(text ? text : "", views);
    return list_find(views, "name", "all");
}

static void add_report_options(const struct call *call, struct words *argv)
{
    words_add(argv, "-i");
    words_add(argv, call->folder);
    if (!has_arg(call, "--cutoff")) {
        words_add(argv, "--cutoff"); /* 0 is known to mean all only from 5.1 on */
        words_add(argv, cli_version() >= 501 ? "0" : "1000000");
    }
    if (!has_arg(call, "--host") && is_mpi_session(call->folder)) {
        words_add(argv, "--host");
        words_add(argv, "all");
    }
    if (call->many_events && !has_arg(call, "--view") && has_view_of_all()) {
        words_add(argv, "--view");
        words_add(argv, "all");
    }
}

/* The call's words as this release spells them. */
static void add_call_words(const struct call *call, struct words *argv)
{
    for (size_t i = 0; i < call->args.count; i++) {
        const char *word = call->args.items[i], *value = call->args.items[i + 1];
        if (same(word, "--call-graph-mode") && value && cli_version() == 400) {
            words_add(argv, "--call-graph");
            words_add(argv, same(value, "fpo") ? "fpo:" FPO_STACK_BYTES : value);
            i++;
        } else {
            words_add(argv, word);
        }
    }
}

/* Each rank runs a uProf of its own, which must be told of the launcher if it traces. */
static void add_launcher_options(const struct call *call, struct words *argv)
{
    bool traces_mpi = has_option(call, "--trace", "mpi");
    if (traces_mpi && !has_arg(call, "--mpi-impl") && env_text("OMPI_COMM_WORLD_SIZE"))
        words_split(argv, "--mpi-impl openmpi", " ");
    if (!traces_mpi && has_arg(call, "--trace") && !has_arg(call, "--mpi") && under_launcher())
        words_add(argv, "--mpi");
}

static int add_run_options(const struct call *call, const char *output, struct words *argv,
                           pmx_value *answer)
{
    /* Made first, since 5.3 treats a folder that is missing differently. */
    if (!make_dirs(output, 0700))
        return fail_errno("cannot make %s", output);
    if (same(call->tool, PCM)) {
        int version = cli_version();
        bool old = version && version < 500;
        size_t first = argv->count;
        words_add_list(argv, pmx_get(pmx->settings(NAME), "pcm_args"));
        for (size_t i = first; i < argv->count; i++)
            if (check_word(argv->items[i], false))
                return pmx->status();
        if (old && geteuid()) /* counters through perf, as the MSR driver needs root */
            words_add(argv, "-X");
        words_add(argv, old ? "-o" : "-O");
        const char *file = call->kind == CALL_ROOFLINE ? "/report-roofline.csv" : "/report.csv";
        words_printf(argv, "%s%s", output, old ? file : "");
    } else {
        add_launcher_options(call, argv);
        words_add(argv, "-o");
        words_add(argv, output);
    }
    return pmx_get(call->params, "command") ? add_program(call, argv, answer) : PMX_OK;
}

static bool has_data(const struct call *call, const char *folder)
{
    if (call->kind == CALL_COLLECT)
        return is_session(folder);
    AUTO_WORDS struct words names = {0};
    list_dir(folder, &names);
    for (size_t i = 0; i < names.count; i++)
        if (ends_with(names.items[i], ".csv"))
            return true;
    return false;
}

/* The data is looked for in our own folder, and never where some output says it is. It then gets a
 * name of ours, as uProf puts the name of a process into its own. */
static int take_data(const struct call *call, const char *output)
{
    AUTO_FREE char *found = has_data(call, output) ? xstrdup(output) : NULL;
    AUTO_WORDS struct words names = {0};
    list_dir(output, &names);
    for (size_t i = 0; i < names.count && !found; i++) {
        AUTO_FREE char *child = xasprintf("%s/%s", output, names.items[i]);
        if (has_data(call, child))
            found = xstrdup(child);
    }
    return !found || move_tree(found, call->folder) ? PMX_OK : fail_errno("cannot move %s", found);
}

/* With AMDUPROF_LOGDIR set, 5.3 says so without a line break, which would hide an ERROR: line. */
static void end_log_notice(char *output)
{
    char *notice = strstr(output, LOG_NOTICE_END);
    if (notice)
        notice[strlen(LOG_NOTICE_END) - 1] = '\n';
}

static int answer_call(const struct call *call, pmx_value *answer)
{
    bool topology = same(call->tool, TOPOLOGY);
    if (topology)
        describe_topology("/sys", pmx_map(answer, "topology"));
    AUTO_FREE char *binary = find_binary(call->tool);
    if (!binary)
        return topology ? PMX_OK : pmx->status();
    AUTO_WORDS struct words argv = {0};
    words_add(&argv, binary);
    add_call_words(call, &argv);

    bool measures = call->kind != CALL_QUERY && call->kind != CALL_REPORT;
    AUTO_FREE char *output = measures ? xasprintf("%s-output", call->folder) : NULL;
    if (call->kind == CALL_REPORT)
        add_report_options(call, &argv);
    if (measures && add_run_options(call, output, &argv, answer))
        return pmx->status();
    put_words(pmx_list(answer, "command"), words_argv(&argv));

    AUTO_TOOL_RUN struct tool_run run = {0};
    int status = run_tool(words_argv(&argv), NULL, &run);
    if (topology && (status || !tool_succeeded(&run)))
        return PMX_OK; /* the kernel's account stands */
    end_log_notice(run.output);
    pmx_put_text(answer, "output", run.output);
    if (run.signal)
        pmx_put_number(answer, "signal", run.signal);
    else
        pmx_put_number(answer, "exit_code", run.exit_code);
    return status || !measures ? status : take_data(call, output);
}

const struct source source = {NAME, answer_call, .recorded = false};

/* What uProf's guide rules out. */
static int check_combination(const pmx_value *params)
{
    const char *config = pmx_text(params, "config", "tbp");
    const pmx_value *traces = pmx_get(pmx_get(params, "options"), "trace");
    const char *program = pmx->value_text(pmx->value_next(pmx_get(params, "command"), NULL));
    if (same(config, "hotspots") && pmx_count(pmx_get(params, "extra_events")))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Use `config=tbp`, with `call_graph` for stacks.",
                         "uProf cannot add `extra_events` to its config hotspots");
    if (!pmx_count(traces))
        return PMX_OK;
    if (same(config, "hotspots") || is_traced_config(config))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Use `config=tbp` or `config=assess`.",
                         "uProf cannot trace MPI or OpenMP under its config %s", config);
    if (!program || is_mpi_launcher(program))
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "Name the program, and put any launcher first: mpirun -np 4 profmux ...",
                         "uProf traces MPI and OpenMP only in a program that it launches itself");
    if (cli_version() && cli_version() < 500)
        return pmx->fail(PMX_UNAVAILABLE, "Give this release's own options in `tool_args`.",
                         "the option trace needs uProf 5");
    return PMX_OK;
}

static int accepts(const char *operation, const pmx_value *params)
{
    bool needs_pcm = same(operation, "roofline") || count_pcm_groups(params);
    AUTO_FREE char *binary = find_binary(needs_pcm ? PCM : CLI);
    if (!binary || (same(operation, "collect") && check_combination(params)))
        return pmx->status();
    return uprof_accepts(operation, params);
}

static int check(pmx_value *reply)
{
    AUTO_FREE char *binary = find_cli();
    pmx_put_text(reply, "binary", binary);
    pmx_put_flag(reply, "binary_found", binary != NULL);
    return binary ? uprof_check(reply) : pmx->status();
}

static int import(const char *path, pmx_result *result)
{
    return import_path(path, report_on_session, result);
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,
    .kind = PMX_BACKEND,
    .name = NAME,
    .version = PACKAGE_VERSION,
    .manifest = manifest,
    .accepts = accepts,
    .check = check,
    UPROF_ENTRIES,
    .recognise = uprof_recognise,
    .import = import,
};
PMX_PLUGIN(plugin)
