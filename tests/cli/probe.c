/* A plugin whose operations the cli has never heard of. */
#include <profmux/value.h>

#include <string.h>

#define JSON(...) #__VA_ARGS__

/* Replies with the given JSON, to be shown in that view. */
#define SHOWN_AS(view)                                                                             \
    "{\"name\": \"as_" view "\", \"view\": \"" view                                                \
    "\", \"summary\": \"Show a view\", \"params\":"                                                \
    " [{\"name\": \"json_text\", \"type\": \"string\", \"positional\": true}]},"

/* clang-format off */
static const char manifest[] = "{\"operations\": ["
    SHOWN_AS("timeline") SHOWN_AS("history") SHOWN_AS("annotate") SHOWN_AS("comparison")
    SHOWN_AS("stored")
    JSON(
    {"name": "echo_params", "command": "echo", "summary": "Give the parameters back",
     "description": "See `report_hotspots`, and set `dry_run`.",
     "example": "profmux echo first --count 3",
     "params": [
        {"name": "first", "type": "string", "positional": true, "required": true},
        {"name": "count", "type": "integer", "short": "n", "aliases": ["times"], "maximum": 9,
         "help": "How many."},
        {"name": "weight", "type": "number", "plural": "weights"},
        {"name": "weights", "type": "number", "list": true},
        {"name": "note", "type": "string", "short": "t"},
        {"name": "dry_run", "type": "boolean", "short": "d"},
        {"name": "shade", "type": "string", "choices": ["light", "dark"]},
        {"name": "helper", "type": "command"},
        {"name": "command", "type": "command"}]},
    {"name": "answer", "summary": "Reply with the given JSON",
     "params": [{"name": "json_text", "type": "string", "positional": true}]},
    {"name": "linger", "summary": "Report progress until cancelled", "params": []})
    "]}";
/* clang-format on */

static void put_members(pmx_value *reply, const pmx_value *members)
{
    PMX_EACH (member, members)
        pmx_put_copy(reply, pmx->value_key(member), member);
}

static int operate(const char *operation, const pmx_value *params, pmx_value *reply)
{
    if (!strcmp(operation, "linger")) {
        while (!pmx->process_wait(NULL, -1, 0.1))
            pmx->progress(0.5, "lingering\033[2J");
        return pmx->fail(PMX_CANCELLED, "Run it again.", "linger was cancelled");
    }
    const char *json = pmx_text(params, "json_text", NULL);
    pmx_value *members = json ? pmx->value_parse(json, strlen(json)) : pmx->value_copy(params);
    put_members(reply, members);
    pmx->value_free(members);
    return PMX_OK;
}

static const struct pmx_plugin plugin = {
    PMX_PLUGIN_HEAD,  .kind = PMX_EXTENSION, .name = "probe",
    .version = "1.0", .manifest = manifest,  .operate = operate,
};
PMX_PLUGIN(plugin)
