#include "frontends/mcp/page.h"

#include "frontends/common/declarations.h"
#include "frontends/common/marked_names.h"
#include "frontends/mcp/call_paths.h"
#include "frontends/mcp/concise.h"
#include "frontends/mcp/fit.h"
#include "frontends/mcp/toolset.h"

#define NOTE_BYTES 600
#define NOTE_ROOM (NOTE_BYTES + 40) /* with `notes` and `truncated` around it */

/* The key of the list that goes on by `offset`, or "". */
static const char *paged_list(const pmx_value *operation)
{
    return pmx_text(pmx_get(operation, "pages"), "list", "");
}

/* Drops the first `skip` entries of the list under `key`, and with `reverse` turns it first. */
static void rearrange(pmx_value *reply, const char *key, bool reverse, double skip)
{
    const pmx_value *list = pmx_get(reply, key);
    if (pmx->value_type(list) != PMX_LIST)
        return;
    size_t count = 0;
    AUTO_FREE const pmx_value **entries = xcalloc(pmx_count(list) + 1, sizeof *entries);
    PMX_EACH (entry, list)
        entries[count++] = entry;
    pmx_value *rest = pmx_new_list();
    for (size_t i = skip < (double)count ? (size_t)skip : count; i < count; i++)
        pmx_put_copy(rest, NULL, entries[reverse ? count - 1 - i : i]);
    pmx->value_put(reply, key, rest);
}

/* The paged list goes last, so that what sums it up is read first. */
static pmx_value *cut_reply(const pmx_value *operation, const pmx_value *whole, size_t limit)
{
    AUTO_VALUE pmx_value *brief = pmx->value_copy(whole);
    PMX_EACH (field, pmx_get(operation, "fields")) {
        pmx_value *member = pmx_get(brief, pmx_text(field, "name", ""));
        if (member && json_size(member) > limit / 4)
            shorten_call_paths(member, pmx_get(field, "fields"));
    }
    const char *list = paged_list(operation);
    pmx->value_put(brief, list, NULL);
    pmx_put_copy(brief, list, pmx_get(whole, list));
    return fit_value(brief, limit);
}

static bool lost_entries(const pmx_value *whole, const pmx_value *page, const char *key)
{
    return pmx_count(pmx_get(page, key)) < pmx_count(pmx_get(whole, key));
}

static void name_cuts(struct buf *note, const pmx_value *whole, const pmx_value *page)
{
    AUTO_BUF struct buf cuts = {0};
    PMX_EACH (member, page) {
        const char *key = pmx->value_key(member);
        const pmx_value *original = pmx_get(whole, key);
        if (json_size(member) == json_size(original))
            continue;
        buf_join(&cuts, "; ", key);
        if (lost_entries(whole, page, key))
            buf_printf(&cuts, " has %zu of %zu entries", pmx_count(member), pmx_count(original));
        else
            buf_puts(&cuts, " is shortened");
    }
    buf_printf(note, "This reply was cut to fit: %s. ",
               cuts.length ? cuts.data : "fields are missing");
}

static void point_to_next_page(struct buf *note, const pmx_value *operation, double offset)
{
    const pmx_value *pages = pmx_get(operation, "pages");
    const char *reader = pmx_text(pages, "with", pmx_text(operation, "name", ""));
    AUTO_BUF struct buf required = {0};
    PMX_EACH (parameter, pmx_get(pmx->describe(reader), "params"))
        if (pmx_flag(parameter, "required"))
            buf_printf(&required, "this %s, ", pmx_text(parameter, "name", ""));
    buf_printf(note, "For the %s ones, call %s%s with %sthe same options and offset=%.0f.",
               pmx_flag(pages, "from_end") ? "earlier" : "next", tool_prefix(), reader,
               buf_text(&required), offset);
    if (pmx_text(pages, "note", NULL))
        buf_join(note, " ", pmx_text(pages, "note", ""));
}

/* Says where the rest of a cut reply is. It never advises measuring again. */
static void point_to_rest(struct buf *note, const pmx_value *operation)
{
    const char *rest = pmx_text(operation, "rest", NULL);
    const char *command = pmx_text(operation, "command", NULL);
    if (rest)
        add_respelled(note, rest, operation, spell_as_tool);
    else if (command && !pmx_flag(operation, "measures"))
        buf_printf(note,
                   "For all of it, run `profmux --json %s` with the same parameters, or raise "
                   "max_reply_bytes in [frontend.mcp].",
                   command);
    else
        buf_puts(note, "For longer replies, raise max_reply_bytes in [frontend.mcp].");
}

static void add_cut_note(pmx_value *page, const pmx_value *whole, const pmx_value *operation,
                         double offset)
{
    AUTO_BUF struct buf note = {0};
    name_cuts(&note, whole, page);
    const char *list = paged_list(operation);
    if (lost_entries(whole, page, list))
        point_to_next_page(&note, operation, offset + (double)pmx_count(pmx_get(page, list)));
    else
        point_to_rest(&note, operation);
    AUTO_VALUE pmx_value *text = pmx->value_new(PMX_STRING, 0, note.data);
    pmx->value_put(pmx_list(page, "notes"), NULL, fit_value(text, NOTE_BYTES));
    pmx_put_flag(page, "truncated", true);
}

pmx_value *reply_page(const pmx_value *operation, const pmx_value *arguments,
                      const pmx_value *reply, size_t limit)
{
    operation = answering_operation(operation, reply);
    const char *list = paged_list(operation);
    double offset = pmx_number(arguments, "offset", 0);
    bool from_end = pmx_flag(pmx_get(operation, "pages"), "from_end");
    AUTO_VALUE pmx_value *whole = rounded_copy(reply);
    respell_messages(whole, operation, spell_as_tool);
    rearrange(whole, list, from_end, tool_adds_offset(operation) ? offset : 0);

    bool cut = json_size(whole) > limit;
    pmx_value *page = cut ? cut_reply(operation, whole, limit - NOTE_ROOM) : pmx->value_copy(whole);
    if (cut)
        add_cut_note(page, whole, operation, offset);
    rearrange(page, list, from_end, 0);
    return page;
}
