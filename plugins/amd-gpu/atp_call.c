#include "plugins/amd-gpu/atp_call.h"

#include <profmux/sdk/text.h>

#include <string.h>

#define MAX_ARGUMENTS 24

struct arguments {
    char *items[MAX_ARGUMENTS];
    size_t count;
};

static struct arguments split_arguments(char *text)
{
    struct arguments arguments = {{text}, 1};
    for (bool quoted = false; *text; text++) {
        quoted ^= *text == '"';
        if (*text == ';' && !quoted && arguments.count < MAX_ARGUMENTS) {
            *text = '\0';
            arguments.items[arguments.count++] = text + 1;
        }
    }
    for (size_t i = 0; i < arguments.count; i++)
        arguments.items[i] = trim(arguments.items[i]);
    return arguments;
}

/* From 0, or from the end for -1 and so on. */
static const char *argument(const struct arguments *arguments, long place)
{
    size_t index = place < 0 ? arguments->count + (size_t)place : (size_t)place;
    return index < arguments->count ? arguments->items[index] : "";
}

static bool any_argument_has(const struct arguments *arguments, const char *word)
{
    for (size_t i = 0; i < arguments->count; i++)
        if (strstr(arguments->items[i], word))
            return true;
    return false;
}

uint64_t parse_handle(const char *text)
{
    return strtoull(text + (*text == '['), NULL, 16);
}

/* A function that returns an object shows its status, if the program asked, as its last argument.
 */
static const char *status_of(const char *returned, struct arguments *arguments)
{
    if (starts_with(returned, "CL_") || starts_with(returned, "HSA_STATUS_") || *returned == '-')
        return returned;
    char *last = arguments->items[arguments->count - 1];
    last += *last == '[';
    last[strcspn(last, "]")] = '\0';
    if (starts_with(last, "CL_"))
        return last;
    return parse_handle(returned) ? "CL_SUCCESS" : "NULL";
}

static void read_opencl_call(struct atp_call *entry, const char *returned,
                             struct arguments *arguments)
{
    struct api_call *call = &entry->call;
    bool returns_status = starts_with(returned, "CL_") || *returned == '-';
    if (*returned && !starts_with(call->name, "clGetExtensionFunctionAddress"))
        entry->result = status_of(returned, arguments);
    if (entry->result && !same(entry->result, "CL_SUCCESS"))
        call->failure = entry->result;
    call->object = parse_handle(argument(arguments, same(call->name, "clSVMFree")));

    if (starts_with(call->name, "clEnqueue")) {
        if (!same(call->name, "clEnqueueWaitForEvents"))
            call->made = parse_handle(argument(arguments, returns_status ? -1 : -2));
        call->blocking = any_argument_has(arguments, "CL_TRUE");
    } else if (entry->result && !returns_status) {
        call->made = parse_handle(returned);
        call->out_of_order = any_argument_has(arguments, "OUT_OF_ORDER");
        if (same(call->name, "clCreateBuffer"))
            call->bytes = strtoull(argument(arguments, 2), NULL, 10);
    } else if (same(call->name, "clCreateKernelsInProgram")) {
        entry->many_made = argument(arguments, 2);
    } else if (same(call->name, "clWaitForEvents")) {
        call->object = same(argument(arguments, 0), "1") ? parse_handle(argument(arguments, 1)) : 0;
    } else if (same(call->name, "clGetEventInfo")) {
        call->polls = any_argument_has(arguments, "EXECUTION_STATUS");
    }
}

bool parse_atp_call(char *line, struct atp_call *entry)
{
    *entry = (struct atp_call){0};
    char *open = strstr(line, " ("), *close = strrchr(line, ')');
    if (!open || !close || close < open)
        return false;
    *open = *close = '\0';
    char *name = strrchr(line, '=');
    if (name)
        *name++ = '\0';
    const char *returned = name ? trim(line) : "";
    entry->call.name = trim(name ? name : line);

    char *comment =
        ends_with(trim(open + 2), "consecutive calls*/") ? strrchr(open + 2, ' ') : NULL;
    while (comment && comment > open + 2 && !starts_with(comment, "/*"))
        comment--;
    if (comment && starts_with(comment, "/*")) {
        entry->call.count = (uint32_t)strtoul(comment + 2, NULL, 10);
        *comment = '\0';
    }
    struct arguments arguments = split_arguments(open + 2);
    if (starts_with(entry->call.name, "cl"))
        read_opencl_call(entry, returned, &arguments);
    else if (starts_with(returned, "HSA_STATUS_"))
        entry->result = returned;
    if (starts_with(returned, "HSA_STATUS_ERROR"))
        entry->call.failure = returned;
    return true;
}
