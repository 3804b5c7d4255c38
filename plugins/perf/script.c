#include "plugins/perf/script.h"

#include "plugins/perf/script_line.h"

#include <stdio.h>
#include <string.h>

#define EVENT_MODIFIERS "ukhpPGHSDIWebR"
#define FIRST_KERNEL_ADDRESS 0xff00000000000000ULL
#define MAX_EVENTS 1024

/* Its texts are ids in `script->texts`. */
struct script_frame {
    uint64_t address;
    uint32_t symbol, module, file, line;
    bool inlined;
};

struct script_event {
    uint32_t metric;
    uint32_t copies; /* how often the header lists it */
};

struct process {
    uint32_t pid;
    uint32_t name;
    bool is_stub; /* the stub, or its child before the exec of the program */
};

static struct process *process_of(struct script *script, uint32_t pid)
{
    if (!script->processes.item_size)
        script->processes = RECORDS(struct process, sizeof pid);
    return records_at(&script->processes, records_intern(&script->processes, &pid));
}

/* ---- Events --------------------------------------------------------------------------------- */

static bool is_clock(const char *event)
{
    return starts_with(event, "cpu-clock") || starts_with(event, "task-clock");
}

/* "cycles:Pu" is the metric "cycles", unless another event has taken that name. */
static uint32_t add_event_metric(struct script *script, const char *event, bool has_period)
{
    AUTO_FREE char *plain = xstrdup(event);
    char *modifiers = strrchr(plain, ':');
    if (modifiers && modifiers > plain && !modifiers[1 + strspn(modifiers + 1, EVENT_MODIFIERS)])
        *modifiers = '\0';
    bool timed = has_period && is_clock(event);
    struct pmx_metric metric = {
        .size = sizeof metric,
        .name = timed ? "cpu_time" : plain,
        .unit = timed ? "seconds" : "count",
    };
    if (strings_find(&script->metric_names, metric.name))
        metric.name = event;
    AUTO_FREE char *unique = xasprintf("%s (%u)", event, script->events.count);
    if (strings_find(&script->metric_names, metric.name))
        metric.name = unique;
    strings_intern(&script->metric_names, metric.name);
    return pmx->add_metric(script->result, &metric);
}

/* NULL past the limit on events. */
static struct script_event *event_of(struct script *script, const char *name, bool has_period)
{
    uint32_t id = strings_find(&script->events, name);
    if (id || !*name || script->events.count == MAX_EVENTS)
        return id ? &script->event_facts[id] : NULL;
    id = strings_intern(&script->events, name);
    GROW(script->event_facts, script->event_capacity, id + 1);
    script->event_facts[id] = (struct script_event){add_event_metric(script, name, has_period), 0};
    return &script->event_facts[id];
}

/* The samples of two events with one name cannot be told apart, and measure the same. */
static void declare_event(struct script *script, const char *name)
{
    struct script_event *event = starts_with(name, "dummy") ? NULL : event_of(script, name, true);
    if (event && ++event->copies == 2)
        add_line(pmx->result_info(script->result), "warnings",
                 "perf sampled %s more than once, so its value is the mean.%s", name,
                 is_clock(name)
                     ? " It does that in place of cycles on a host without hardware counters."
                     : "");
}

/* "# key : value" */
static void read_header_line(struct script *script, char *line)
{
    static const char *const kept[] = {"hostname", "os release",  "perf version", "arch",
                                       "cpudesc",  "captured on", "nrcpus online"};
    pmx_value *facts = pmx->result_info(script->result);
    char *value = strstr(line, " : ");
    if (!value)
        return;
    *value = '\0';
    value = trim(value + 3);
    const char *key = trim(line + 1);
    if (same(key, "event") && starts_with(value, "name = ") && strstr(value, ", ")) {
        *strstr(value, ", ") = '\0';
        declare_event(script, value + strlen("name = "));
    }
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (same(key, kept[i]))
            pmx_put_text(pmx_map(facts, "platform_info"), key, value);
    if (!script->imported)
        return;
    if (same(key, "cpudesc"))
        pmx_put_text(facts, "cpu_model", value);
    if (same(key, "cmdline"))
        pmx_put_text(pmx_map(facts, "platform_info"), key, value);
    if (same(key, "sample duration") && strtod(value, NULL) > 0)
        pmx_put_number(facts, "elapsed_sec", strtod(value, NULL) / 1e3);
}

/* ---- Samples -------------------------------------------------------------------------------- */

static bool in_kernel(const struct script *script, const struct script_frame *frame)
{
    return frame->address >= FIRST_KERNEL_ADDRESS ||
           starts_with(strings_at(&script->texts, frame->module), "[kernel");
}

static uint32_t add_script_frame(struct script *script, const struct script_frame *from)
{
    struct pmx_frame frame = {
        .size = sizeof frame,
        .flags = from->inlined ? PMX_FRAME_INLINED : 0,
        .function = strings_at(&script->texts, from->symbol),
        .module = strings_at(&script->texts, from->module),
        .file = strings_at(&script->texts, from->file),
        .line = from->line,
    };
    AUTO_FREE char *made_up = NULL;
    if (in_kernel(script, from)) {
        if (script->hide_kernel || !from->symbol)
            frame = (struct pmx_frame){.size = sizeof frame, .function = "[kernel]"};
        frame.module = "[kernel]";
    } else if (!from->symbol && *frame.module == '[') {
        frame.function = frame.module;
    } else if (!from->symbol) {
        made_up = xasprintf("[%s]", from->module ? base_name(frame.module) : "unknown");
        frame.function = made_up;
    }
    return pmx->add_frame(script->result, &frame);
}

static uint32_t add_script_stack(struct script *script)
{
    uint32_t stack = 0;
    if (script->too_deep || !script->depth) {
        struct pmx_frame root = {.size = sizeof root,
                                 .function = script->depth ? "[truncated]" : "[unknown]"};
        stack = pmx->add_stack(script->result, 0, pmx->add_frame(script->result, &root));
    }
    for (size_t i = script->depth; i--;) {
        struct script_frame *frame = &script->frames[i];
        const struct script_frame *caller = i + 1 < script->depth ? frame + 1 : NULL;
        /* perf also calls a function inlined when its symbol is an alias or a clone. */
        frame->inlined = frame->inlined && caller && caller->address == frame->address;
        if (frame->inlined)
            frame->module = caller->module;
        if (caller && in_kernel(script, caller) && in_kernel(script, frame) &&
            (script->hide_kernel || (!frame->symbol && !caller->symbol)))
            continue;
        stack = pmx->add_stack(script->result, stack, add_script_frame(script, frame));
    }
    return stack;
}

static void end_sample(struct script *script)
{
    if (script->in_sample && script->wanted && script->known) {
        script->known--;
    } else if (script->in_sample && script->wanted) {
        script->sample.stack = add_script_stack(script);
        pmx->add_sample(script->result, &script->sample);
        script->samples++;
        script->unnamed +=
            !script->depth || (!script->frames->symbol && !in_kernel(script, script->frames));
    }
    script->in_sample = script->too_deep = false;
    script->depth = 0;
}

static bool read_frame(struct script *script, char *text)
{
    struct frame_line line;
    if (!parse_frame_line(text, &line))
        return false;
    script->too_deep = script->depth == MAX_STACK_DEPTH;
    if (script->too_deep)
        return true;
    GROW(script->frames, script->frames_capacity, script->depth + 1);
    script->frames[script->depth++] = (struct script_frame){
        .address = line.address,
        .symbol = strings_intern(&script->texts, line.symbol),
        .module = strings_intern(&script->texts, line.module),
        .inlined = line.inlined,
    };
    return true;
}

/* "FILE:LINE" of the frame above. Where perf has none, it prints "??:0" or "MODULE[ADDRESS]". */
static void read_source_line(struct script *script, char *text)
{
    if (!script->depth || script->too_deep)
        return;
    struct script_frame *frame = &script->frames[script->depth - 1];
    frame->inlined |= ends_with(text, " (inlined)");
    char *colon = strrchr(text, ':');
    uint32_t line = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
    if (!line || starts_with(text, "??"))
        return;
    *colon = '\0';
    frame->file = strings_intern(&script->texts, text);
    frame->line = line;
}

static void begin_sample(struct script *script, const struct head_line *head)
{
    struct process *process = process_of(script, head->pid);
    if (head->pid == head->tid || !process->name)
        process->name = strings_intern(&script->texts, head->comm);
    const struct script_event *event = event_of(script, head->event, head->period >= 0);
    script->in_sample = true;
    script->wanted = event && !process->is_stub;
    if (!script->wanted)
        return;
    struct pmx_labels labels = {
        .size = sizeof labels,
        .pid = head->pid,
        .tid = head->tid,
        .process = strings_at(&script->texts, process->name),
        .thread = head->comm,
    };
    script->sample = (struct pmx_sample){
        .size = sizeof script->sample,
        .labels = pmx->add_labels(script->result, &labels),
        .metric = event->metric,
        .value = head->period < 0 ? 1 : head->period / (is_clock(head->event) ? 1e9 : 1),
        .count = 1,
    };
    if (event->copies > 1)
        script->sample.value /= event->copies;
    read_frame(script, head->rest);
}

/* ---- Other records -------------------------------------------------------------------------- */

/* "[exec: ]NAME:PID/TID" */
static void read_comm(struct script *script, char *text)
{
    char *ids = strrchr(text, ':');
    unsigned pid, tid;
    if (!ids || ids - text > LONGEST_COMM || sscanf(ids, ":%9u/%9u", &pid, &tid) != 2 || pid != tid)
        return;
    *ids = '\0';
    bool exec = starts_with(text, "exec: ");
    struct process *process = process_of(script, pid);
    process->name = strings_intern(&script->texts, exec ? text + strlen("exec: ") : text);
    if (script->under_stub && !script->stub_pid)
        script->stub_pid = pid;
    if (exec || pid == script->stub_pid)
        process->is_stub = pid == script->stub_pid;
}

static void read_record(struct script *script, const struct head_line *head)
{
    unsigned child, parent;
    if (same(head->event, "PERF_RECORD_COMM")) {
        read_comm(script, head->rest);
    } else if (same(head->event, "PERF_RECORD_FORK") &&
               sscanf(head->rest, "%9u:%*9u):(%9u", &child, &parent) == 2) {
        struct process inherited = *process_of(script, parent);
        inherited.pid = child;
        *process_of(script, child) = inherited;
    } else if (same(head->event, "PERF_RECORD_LOST") && starts_with(head->rest, "lost ")) {
        script->lost += (double)strtoull(head->rest + strlen("lost "), NULL, 10);
    }
}

bool script_add_line(struct script *script, char *line)
{
    struct head_line head;
    if (!line[strspn(line, " \t")]) {
        end_sample(script);
    } else if (*line == '\t') {
        return script->in_sample && read_frame(script, line);
    } else if (parse_head_line(line, &head)) {
        end_sample(script);
        if (starts_with(head.event, "PERF_RECORD_"))
            read_record(script, &head);
        else
            begin_sample(script, &head);
    } else if (*line == '#') {
        read_header_line(script, line);
    } else if (!script->in_sample || !starts_with(line, "  ")) {
        return false;
    } else if (line[2] != ' ' || !read_frame(script, line)) {
        read_source_line(script, line + 2);
    }
    return true;
}

void script_restart(struct script *script)
{
    script->wanted = false;
    end_sample(script);
    script->known = script->samples;
    script->stub_pid = 0;
    script->lost = 0;
    records_free(&script->processes);
    for (uint32_t id = 1; id <= script->events.count; id++)
        script->event_facts[id].copies = 0;
}

void script_finish(struct script *script)
{
    pmx_value *facts = pmx->result_info(script->result);
    end_sample(script);
    if (script->lost > 0) {
        pmx_put_number(pmx_map(facts, "metrics"), "lost_samples", script->lost);
        add_line(facts, "warnings",
                 "perf lost %.0f records, so the totals are too low. Lower frequency_hz, or raise "
                 "the option mmap_pages.",
                 script->lost);
    }
    if (script->events.count == MAX_EVENTS)
        add_line(facts, "warnings", "Only the first %d events are kept.", MAX_EVENTS);
    if (script->unnamed > 0.5 * (double)script->samples)
        add_line(facts, "notes", "Most samples have no function name: %s.",
                 script->imported ? "perf found no symbols. Import the file on the host where it "
                                    "was recorded, with the same binaries, built with -g"
                                  : "the code has no symbols. Build with -g and do not strip");
}

void script_free(struct script *script)
{
    strings_free(&script->texts);
    strings_free(&script->events);
    strings_free(&script->metric_names);
    records_free(&script->processes);
    free(script->event_facts);
    free(script->frames);
}
