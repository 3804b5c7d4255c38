#include "plugins/native/request.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/tool.h>

#include <fcntl.h>
#include <math.h>

#define MAX_STACK_BYTES 65528

static int check_attachable(uint32_t pid)
{
    if (check_process_exists((int)pid))
        return pmx->status();
    AUTO_FREE char *path = xasprintf("/proc/%u/maps", pid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return pmx->fail(PMX_PERMISSION_DENIED, "Run profmux as that process's user, or as root.",
                         "not allowed to look into process %u", pid);
    if (!proc_is_running(pid))
        return pmx->fail(PMX_NOT_FOUND, "Name a process that is running.", "process %u has ended",
                         pid);
    return PMX_OK;
}

/* The id of a thread stands for its process. */
static int add_process(struct run *run, uint32_t id)
{
    if (check_attachable(id))
        return pmx->status();
    uint32_t pid = (uint32_t)proc_status_number(id, "Tgid", id);
    if (!run_attaches_to(run, pid))
        run->attached[run->attached_count++] = pid;
    run->pid = run->attached[0];
    return PMX_OK;
}

static int read_processes(struct run *run)
{
    const pmx_value *pids = pmx_get(run->params, "pids");
    run->cpus = pmx_text(run->params, "affinity", NULL);
    if (proc_check_namespace())
        return pmx->status();
    run->attached = xcalloc(pmx_count(pids) + 1, sizeof *run->attached);
    PMX_EACH (pid, pids)
        if (add_process(run, (uint32_t)pmx->value_number(pid)))
            return pmx->status();
    if (!pids && pmx_get(run->params, "pid") && add_process(run, pmx_number(run->params, "pid", 0)))
        return pmx->status();
    if (run->wall && (!run->pid || run->cpus))
        return pmx->fail(PMX_INVALID_ARGUMENT, "Launch a program, or give `pid` alone.",
                         "waiting time is measured for whole threads: not with `system_wide`, nor "
                         "with `affinity` and `pid`");
    return PMX_OK;
}

int read_request(struct run *run)
{
    const pmx_value *params = run->params, *options = pmx_get(params, "options");
    const struct config *config = find_config(pmx_text(params, "config", "tbp"));
    run->wall = config->waits;
    run->call_graph = config->stacks || pmx_flag(params, "call_graph");
    run->kernel_symbols = pmx_flag(params, "kernel_symbols");
    run->frequency_hz = (uint32_t)pmx_number(params, "frequency_hz", 0);
    run->delay_sec = pmx_number(params, "start_delay_sec", 0);
    run->stack_bytes = (uint32_t)fmin(pmx_number(options, "stack_kb", 0) * 1024, MAX_STACK_BYTES);
    run->buffer_bytes = (uint32_t)pmx_number(options, "buffer_kb", 0) * 1024;
    run->event_period = (uint32_t)pmx_number(options, "event_period", 0);
    run->keep_idle_threads = pmx_flag(options, "idle_threads");
    if (!pmx_get(params, "command") && read_processes(run))
        return pmx->status();
    return events_choose(config, pmx_get(params, "extra_events"), &run->events);
}
