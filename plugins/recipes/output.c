#include "plugins/recipes/output.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define CONVERT_HINT                                                                               \
    "Mend convert_command: it reads {output} and prints the profile, or reads {input} and writes " \
    "{output}."

pmx_process *start_writing(const char *const *argv, const char *const *env, const char *path)
{
    if (!path)
        return pmx->tool_start(argv, env);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        return pmx->tool_start_to(argv, env, fd);
    fail_errno("cannot write %s", path);
    return NULL;
}

char *find_written(const char *output)
{
    if (!access(output, F_OK))
        return xstrdup(output);
    AUTO_FREE char *folder = folder_of(output);
    AUTO_WORDS struct words names = {0};
    list_dir(folder, &names);
    return names.count == 1 ? xasprintf("%s/%s", folder, names.items[0]) : NULL;
}

bool is_empty_file(const char *path)
{
    struct stat file;
    return !stat(path, &file) && S_ISREG(file.st_mode) && !file.st_size;
}

static int convert(const struct step *step, const char *written, const char *converted)
{
    AUTO_FILLING struct filling filling = {0};
    AUTO_WORDS struct words argv = {0};
    AUTO_TOOL_RUN struct tool_run run = {0};
    bool names_both = command_has(&step->command, INPUT) && command_has(&step->command, OUTPUT);
    words_add(&filling.of[INPUT], written);
    words_add(&filling.of[OUTPUT], names_both ? converted : written);
    command_fill(&step->command, step->tool, &filling, &argv);
    pmx_process *tool = start_writing(words_argv(&argv), NULL, names_both ? NULL : converted);
    if (finish_tool(tool, step->tool, &run))
        return pmx->status();
    if (!tool_succeeded(&run))
        return fail_tool(&run, PMX_BACKEND_FAILED, CONVERT_HINT, NULL);
    if (access(converted, F_OK) || is_empty_file(converted))
        return fail_tool(&run, PMX_BACKEND_FAILED, CONVERT_HINT, "wrote no profile");
    return PMX_OK;
}

static struct pmx_metric renamed(const struct recipe *recipe, struct pmx_metric metric)
{
    if (recipe->metric)
        metric.name = recipe->metric;
    if (recipe->unit)
        metric.unit = recipe->unit;
    return metric;
}

/* The result is new, so everything that is added in order gets the id that it had. */
static void copy_stacks(pmx_result *from, pmx_result *to)
{
    struct pmx_frame frame = {.size = sizeof frame};
    struct pmx_labels labels = {.size = sizeof labels};
    uint32_t parent, frame_id;
    for (uint32_t id = 1; pmx->get_frame(from, id, &frame); id++)
        pmx->add_frame(to, &frame);
    for (uint32_t id = 1; pmx->get_stack(from, id, &parent, &frame_id); id++)
        pmx->add_stack(to, parent, frame_id);
    for (uint32_t id = 1; pmx->get_labels(from, id, &labels); id++)
        pmx->add_labels(to, &labels);
}

static int import_renamed(const struct recipe *recipe, const char *path, double frequency_hz,
                          pmx_result *result)
{
    AUTO_RESULT pmx_result *imported = pmx->result_open(path);
    if (!imported)
        return pmx->status();
    struct pmx_metric metric = {.size = sizeof metric};
    double scale = 1;
    for (uint32_t id = 1; pmx->get_metric(imported, id, &metric); id++) {
        struct pmx_metric added = id == 1 ? renamed(recipe, metric) : metric;
        bool needs_rate = id == 1 && same(metric.name, "samples") && same(added.unit, "seconds");
        if (needs_rate && frequency_hz) {
            scale = 1 / frequency_hz;
        } else if (needs_rate) {
            added = metric;
            add_line(pmx->result_info(result), "warnings",
                     "These are samples, not seconds: the command in [backend.%s] has no "
                     "{frequency_hz}, so their rate is unknown.",
                     recipe->name);
        }
        if (pmx->add_metric(result, &added) != id)
            return pmx->fail(PMX_BAD_INPUT, "Choose another name, or leave the setting out.",
                             "metric in [backend.%s] is %s, which the tool's second metric is too",
                             recipe->name, metric.name);
    }
    copy_stacks(imported, result);
    /* Whole numbers in folded stacks are taken for counts of samples, which bytes are not. */
    bool sampled = !recipe->unit || same(recipe->unit, "count") || same(recipe->unit, "seconds");
    struct pmx_sample sample = {.size = sizeof sample};
    for (uint32_t id = 1; pmx->get_sample(imported, id, &sample); id++) {
        if (sample.metric == 1) {
            sample.value *= scale;
            sample.count = sampled ? sample.count : 0;
        }
        pmx->add_sample(result, &sample);
    }
    PMX_EACH (warning, pmx_get(pmx->result_info(imported), "warnings"))
        add_line(pmx->result_info(result), "warnings", "%s", pmx->value_text(warning));
    return PMX_OK;
}

/* Keeps the run's backend and target, which an import would replace with its own. */
static int import_as_it_is(const char *path, pmx_result *result)
{
    static const char *const of_the_run[] = {"backend", "mode", "target", "imported_from"};
    AUTO_VALUE pmx_value *before = pmx->value_copy(pmx->result_info(result));
    int status = pmx->result_import(result, path);
    for (size_t i = 0; i < COUNT_OF(of_the_run); i++)
        pmx_put_copy(pmx->result_info(result), of_the_run[i], pmx_get(before, of_the_run[i]));
    return status;
}

static int import_file(const struct recipe *recipe, const char *path, double frequency_hz,
                       pmx_result *result)
{
    bool renaming = recipe->metric || recipe->unit;
    int status = renaming ? import_renamed(recipe, path, frequency_hz, result)
                          : import_as_it_is(path, result);
    if (status != PMX_BAD_INPUT)
        return status;
    AUTO_FREE char *cause = xstrdup(pmx_text(pmx->error(), "message", ""));
    AUTO_FREE char *hint = xasprintf("Have the tool write folded stacks or pprof, or set "
                                     "convert_command in [backend.%s].",
                                     recipe->name);
    return pmx->fail(PMX_BACKEND_FAILED, hint, "cannot import what %s wrote: %s", recipe->name,
                     cause);
}

static bool has_callers(const pmx_result *result)
{
    uint32_t parent = 0, frame;
    for (uint32_t id = 1; !parent && pmx->get_stack(result, id, &parent, &frame); id++)
        continue;
    return parent;
}

int import_output(const struct recipe *recipe, const char *written, double frequency_hz,
                  pmx_result *result)
{
    pmx_value *info = pmx->result_info(result);
    if (is_empty_file(written)) {
        struct pmx_metric metric = {.size = sizeof metric, .name = "samples", .unit = "count"};
        metric = renamed(recipe, metric);
        pmx->add_metric(result, &metric);
        add_line(info, "warnings", "%s recorded nothing. The run may have been too short for it.",
                 recipe->name);
        return PMX_OK;
    }
    AUTO_FREE char *converted = xasprintf("%s.converted", written);
    pmx_put_text(info, "raw_file", base_name(written));
    if ((recipe->convert.tool && convert(&recipe->convert, written, converted)) ||
        import_file(recipe, recipe->convert.tool ? converted : written, frequency_hz, result))
        return pmx->status();
    pmx_put_flag(info, "call_graph", has_callers(result));
    pmx_put_text(info, "analysis", recipe->name);
    AUTO_FREE char *kept = xasprintf("%s/%s", pmx->result_dir(result), base_name(written));
    return move_tree(written, kept) ? PMX_OK : fail_errno("cannot write %s", kept);
}
