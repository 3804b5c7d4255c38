#include "plugins/perf/script.h"

#include "plugins/perf/script_line.h"

#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define FIRST_KERNEL_ADDRESS 0xff00000000000000ULL
#define MAX_KNOWN_FRAMES 1000000
#define FIRST_MOMENT_SEC 1e-9 /* as 0 is an unknown time */

/* Its texts are ids in `script->texts`. */
struct script_frame {
    uint64_t address;
    int64_t symbol_offset;
    uint32_t symbol, module, file, line;
    uint32_t inlined, follows_call;
};

struct known_frame {
    struct script_frame printed;
    uint32_t address_space; /* this ends the key */
    uint32_t id;            /* in the result */
};

struct process {
    uint32_t pid;
    uint32_t name, address_space;
    bool is_stub; /* the stub, or its child before the exec of the program */
};

static struct process *process_of(struct script *script, uint32_t pid)
{
    if (!script->processes.item_size)
        script->processes = RECORDS(struct process, sizeof pid);
    return records_at(&script->processes, records_intern(&script->processes, &pid));
}

/* ---- The header ----------------------------------------------------------------------------- */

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
    if (same(key, "event"))
        events_declare(&script->events, value, script->result);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (same(key, kept[i]))
            pmx_put_text(pmx_map(facts, "platform_info"), key, value);
    if (!script->imported)
        return;
    if (same(key, "cpudesc"))
        pmx_put_text(facts, "cpu_model", value);
    if (same(key, "cmdline"))
        pmx_put_text(pmx_map(facts, "platform_info"), key, value);
    if (same(key, "cmdline") && strstr(value, " -- ") && !script->command)
        script->command = xstrdup(strstr(value, " -- ") + strlen(" -- "));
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
    if (script->binaries && from->module && !in_kernel(script, from))
        binaries_locate(script->binaries,
                        (struct printed_address){from->address, from->symbol_offset,
                                                 script->address_space, from->follows_call},
                        &frame);
    return pmx->add_frame(script->result, &frame);
}

/* Looking into a binary is slow, so the answer is cached. */
static uint32_t frame_id(struct script *script, const struct script_frame *from)
{
    if (!script->binaries || script->known_frames.count > MAX_KNOWN_FRAMES)
        return add_script_frame(script, from);
    if (!script->known_frames.item_size)
        script->known_frames = RECORDS(struct known_frame, offsetof(struct known_frame, id));
    struct known_frame key = {.printed = *from, .address_space = script->address_space};
    struct known_frame *known =
        records_at(&script->known_frames, records_intern(&script->known_frames, &key));
    if (!known->id)
        known->id = add_script_frame(script, from);
    return known->id;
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
        /* Below the kernel's frames stands the instruction that it interrupted. */
        frame->follows_call = i && !in_kernel(script, frame - 1);
        stack = pmx->add_stack(script->result, stack, frame_id(script, frame));
    }
    return stack;
}

static void end_sample(struct script *script)
{
    if (script->in_sample && script->wanted) {
        script->sample.stack = add_script_stack(script);
        pmx->add_sample(script->result, &script->sample);
        script->samples++;
        script->unnamed +=
            !script->depth || (!script->frames->symbol && !in_kernel(script, script->frames));
    }
    script->in_sample = script->too_deep = script->frame_in_head = false;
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
        .symbol_offset = line.symbol_offset,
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

/* The recorded command, for a process of its program's name; else NULL. */
static const char *command_of(const struct script *script, const char *process)
{
    if (!script->command || !*process)
        return NULL;
    AUTO_FREE char *program = xstrndup(script->command, strcspn(script->command, " "));
    return starts_with(base_name(program), process) ? script->command : NULL;
}

static void begin_sample(struct script *script, const struct head_line *head)
{
    struct process *process = process_of(script, head->pid);
    if (head->pid == head->tid || !process->name)
        process->name = strings_intern(&script->texts, head->comm);
    script->sample = (struct pmx_sample){.size = sizeof script->sample, .count = 1};
    script->in_sample = true;
    script->wanted = events_measure(&script->events, head->event, head->period, script->result,
                                    &script->sample) &&
                     !process->is_stub;
    if (!script->wanted)
        return;
    struct pmx_labels labels = {
        .size = sizeof labels,
        .pid = head->pid,
        .tid = head->tid,
        .process = strings_at(&script->texts, process->name),
        .thread = head->comm,
        .command = command_of(script, strings_at(&script->texts, process->name)),
    };
    script->sample.labels = pmx->add_labels(script->result, &labels);
    if (head->time > 0 && head->time < 0x1p53) {
        if (!script->start_time)
            script->start_time = head->time;
        script->sample.from_sec = script->sample.to_sec =
            fmax(head->time - script->start_time, FIRST_MOMENT_SEC);
    }
    script->address_space = process->address_space;
    script->frame_in_head = read_frame(script, head->rest);
}

/* What follows the event of a sample with a stack is other data, however much it looks like a
 * frame. */
static bool read_stack_frame(struct script *script, char *line)
{
    if (script->frame_in_head)
        script->depth = 0;
    script->frame_in_head = false;
    return read_frame(script, line);
}

/* ---- Other records -------------------------------------------------------------------------- */

/* "[exec: ]NAME:PID/TID" */
static void read_comm(struct script *script, char *text, double time)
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
    if (exec)
        process->address_space = ++script->address_spaces;
    if (exec && !process->is_stub && !script->start_time && time > 0)
        script->start_time = time;
}

static void read_record(struct script *script, const struct head_line *head)
{
    unsigned child, parent;
    char *rest = trim(head->rest);
    if (same(head->event, "PERF_RECORD_COMM")) {
        read_comm(script, rest, head->time);
    } else if (starts_with(head->event, "PERF_RECORD_MMAP") && script->binaries &&
               sscanf(rest, "%9u/", &child) == 1) {
        struct process *process = process_of(script, child);
        if (!process->address_space)
            process->address_space = ++script->address_spaces;
        binaries_add_mapping(script->binaries, process->address_space, rest);
    } else if (same(head->event, "PERF_RECORD_FORK") &&
               sscanf(rest, "%9u:%*9u):(%9u", &child, &parent) == 2) {
        struct process inherited = *process_of(script, parent);
        inherited.pid = child;
        *process_of(script, child) = inherited;
    } else if (same(head->event, "PERF_RECORD_LOST") && starts_with(rest, "lost ")) {
        script->lost += (double)strtoull(rest + strlen("lost "), NULL, 10);
    }
}

static bool parse_head(struct script *script, char *line, struct head_line *head)
{
    if (script->bare)
        return *line != '#' && (!script->in_sample || find_address_column(line)) &&
               parse_bare_head_line(line, &script->bare_line, head);
    return parse_head_line(line, head) ||
           (script->any_fields && parse_sparse_head_line(line, head));
}

void script_preview_line(struct script *script, char *line)
{
    struct head_line head;
    if (*line != '\t' && parse_head(script, line, &head) &&
        !starts_with(head.event, "PERF_RECORD_"))
        events_announce(&script->events, head.event);
}

bool script_add_line(struct script *script, char *line)
{
    struct head_line head;
    if (!line[strspn(line, " \t")]) {
        end_sample(script);
    } else if (*line == '\t') {
        if (script->bare && !script->in_sample &&
            parse_bare_head_line("", &script->bare_line, &head))
            begin_sample(script, &head); /* with no field but its frames */
        return script->in_sample && read_stack_frame(script, line);
    } else if (parse_head(script, line, &head)) {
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

void script_finish(struct script *script)
{
    pmx_value *facts = pmx->result_info(script->result);
    end_sample(script);
    if (script->lost > 0) {
        pmx_put_number(pmx_map(facts, "metrics"), "lost_samples", script->lost);
        add_line(
            facts, "warnings",
            "perf lost %.0f records, so the totals are too low. Lower `frequency_hz`, or raise "
            "the option mmap_pages.",
            script->lost);
    }
    events_finish(&script->events, script->result);
    if (script->binaries)
        binaries_keep_code(script->binaries, script->result);
    if (script->unnamed > 0.5 * (double)script->samples)
        add_line(facts, "notes", "Most samples have no function name: %s.",
                 script->imported ? "perf found no symbols. Import the file on the host where it "
                                    "was recorded, with the same binaries, built with -g"
                                  : "the code has no symbols. Build with -g and do not strip");
}

void script_free(struct script *script)
{
    strings_free(&script->texts);
    buf_free(&script->bare_line);
    events_free(&script->events);
    binaries_free(script->binaries);
    records_free(&script->processes);
    records_free(&script->known_frames);
    free(script->command);
    free(script->frames);
}
