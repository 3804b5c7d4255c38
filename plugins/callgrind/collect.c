#include "plugins/callgrind/collect.h"

#include "plugins/callgrind/events.h"
#include "plugins/callgrind/profile.h"
#include "plugins/callgrind/valgrind.h"
#include <profmux/sdk/file.h>

#include <math.h>

#define KEPT_BYTES (64 << 20)
#define PROGRESS_EVERY_SEC 5

int check_request(const pmx_value *params)
{
    if (!pmx_get(params, "command"))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Give a command, or use the native backend.",
                         "callgrind counts only a program that it launches");
    if (pmx_number(params, "start_delay_sec", 0) > 0)
        return pmx->fail(PMX_INVALID_ARGUMENT,
                         "To count only within one function, give "
                         "`tool_args=--toggle-collect=FUNCTION`.",
                         "callgrind has no `start_delay_sec`, as its time is not the program's");
    AUTO_WORDS struct words chosen = {0};
    return choose_events(params, &chosen);
}

static int run_program(const struct words *valgrind, struct dumps *dumps, pmx_result *result)
{
    AUTO_WORDS struct words env = {0};
    words_add(&env, "DEBUGINFOD_URLS"); /* removed, or valgrind would ask those servers */
    /* valgrind runs one thread at a time, so a thread that spins only adds to the count. */
    if (!pmx->program_getenv("OMP_WAIT_POLICY"))
        words_add(&env, "OMP_WAIT_POLICY=passive");
    pmx_process *process = pmx->program_start_under(result, words_argv(&env), words_argv(valgrind));
    if (!process)
        return pmx->status();
    double shown = 0, shown_at = monotonic_seconds();
    while (!pmx->process_wait(process, dumps->watch, -1)) {
        dumps_gather(dumps);
        if (dumps->instructions == shown || monotonic_seconds() < shown_at + PROGRESS_EVERY_SEC)
            continue;
        shown = dumps->instructions;
        shown_at = monotonic_seconds();
        AUTO_FREE char *message =
            xasprintf("valgrind has counted %.2f G instructions", shown / 1e9);
        pmx->progress(-1, message);
    }
    int status = pmx->process_finish(process, NULL);
    dumps_gather(dumps);
    return status;
}

/* Time and memory were valgrind's. A null keeps the core from putting its own clock there. */
static void drop_costs_of_valgrind(pmx_value *facts)
{
    for (const char *const *key = KEYS("user_time_sec", "system_time_sec", "max_rss_bytes"); *key;
         key++)
        pmx->value_put(facts, *key, NULL);
    pmx_put_number(facts, "elapsed_sec", NAN);
    pmx_put_flag(facts, "distorts_time", true);
}

/* Each process has a log, named by its id. */
static size_t count_unfinished(const struct dumps *dumps, struct profile *profile)
{
    AUTO_WORDS struct words pids = {0};
    list_dir(dumps->logs, &pids);
    size_t count = 0;
    for (size_t i = 0; i < pids.count; i++)
        count += !profile_saw_exit(profile, (uint32_t)strtoul(pids.items[i], NULL, 10));
    return count;
}

/* A process that is killed while it writes leaves half a file, which must not cost the others. */
static void read_dumps(const struct dumps *dumps, const struct words *chosen, pmx_result *result)
{
    pmx_value *facts = pmx->result_info(result);
    AUTO_PROFILE struct profile *profile = profile_new(result, chosen);
    size_t lost = dumps->lost;
    for (size_t number = 1; number <= dumps->count; number++) {
        AUTO_FREE char *path = dump_path(dumps, number);
        pmx->cancelled(); /* a sign of life */
        if (profile_add_file(profile, path)) {
            pmx->log("%s", pmx_text(pmx->error(), "message", ""));
            remove_tree(path);
            lost++;
        }
    }
    profile_finish(profile);
    if (lost)
        add_line(facts, "warnings",
                 "Counts are missing: %zu of valgrind's files were cut short or overwritten. Is "
                 "the temporary folder full?",
                 lost);
    size_t unfinished = count_unfinished(dumps, profile);
    if (unfinished)
        add_line(facts, "warnings",
                 "Counts are missing: %zu of the processes were killed, or had not ended with the "
                 "program.",
                 unfinished);
}

static void keep_files(const struct dumps *dumps, pmx_result *result)
{
    AUTO_FREE char *folder = xasprintf("%s/callgrind", pmx->result_dir(result));
    if (dumps->bytes > KEPT_BYTES || !move_tree(dumps->kept, folder))
        add_line(pmx->result_info(result), "notes", "valgrind's own files (%.0f MiB) are not kept.",
                 dumps->bytes / (1 << 20));
}

int callgrind_collect(const pmx_value *params, pmx_result *result)
{
    AUTO_WORDS struct words chosen = {0}, valgrind = {0};
    AUTO_DUMPS struct dumps dumps = {0};
    pmx_value *facts = pmx->result_info(result);
    if (choose_events(params, &chosen) || dumps_open(&dumps) ||
        valgrind_command(params, &chosen, &dumps, &valgrind) ||
        run_program(&valgrind, &dumps, result) || explain_messages(&dumps, facts))
        return pmx->status();
    drop_costs_of_valgrind(facts);
    if (pmx_flag(params, "call_graph"))
        add_line(facts, "notes",
                 "callgrind records callers and callees, with or without `call_graph`, but no "
                 "whole stacks.");
    read_dumps(&dumps, &chosen, result);
    keep_files(&dumps, result);
    return PMX_OK;
}
