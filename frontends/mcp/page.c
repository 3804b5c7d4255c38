#include "frontends/mcp/page.h"

#include "frontends/mcp/fit.h"
#include "frontends/mcp/toolset.h"
#include <profmux/sdk/values.h>

#define NOTE_BYTES 600
#define NOTE_ROOM (NOTE_BYTES + 40) /* with `notes` and `truncated` around it */
#define PATH_NAMES 12
#define PATH_NAME_BYTES 72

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

/* A call path is read from its inner end, where other lists are cut. */
static void shorten_path(pmx_value *parent, const char *key)
{
    const pmx_value *path = pmx_get(parent, key);
    size_t left = pmx_count(path);
    if (!left)
        return;
    pmx_value *brief = pmx_new_list();
    if (left > PATH_NAMES)
        pmx_put_text(brief, NULL, "[...]");
    PMX_EACH (name, path)
        if (left-- <= PATH_NAMES)
            pmx->value_put(brief, NULL, fit_value(name, PATH_NAME_BYTES));
    pmx->value_put(parent, key, brief);
}

static pmx_value *cut_reply(const pmx_value *whole, size_t limit)
{
    AUTO_VALUE pmx_value *brief = pmx->value_copy(whole);
    PMX_EACH (path, pmx_get(brief, "paths"))
        shorten_path(path, "functions");
    if (json_size(pmx_get(brief, "verdict")) > limit / 4)
        shorten_path(pmx_get(brief, "verdict"), "call_path");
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

/* The rest is never to be had by measuring again. */
static void point_to_rest(struct buf *note, const pmx_value *operation, double offset,
                          const pmx_value *whole, const pmx_value *page)
{
    const struct paging *paging = tool_paging(operation);
    const char *list = paging ? paging->list : "rows", *prefix = tool_prefix();
    const char *result = pmx_text(whole, "result_id", NULL);
    double next = offset + (double)pmx_count(pmx_get(page, list));
    bool pageable = lost_entries(whole, page, list);
    if (pageable && paging)
        buf_printf(note, "For the %s ones, call again with offset=%.0f.",
                   paging->from_end ? "earlier" : "next", next);
    else if (pageable && pmx_get(whole, "baseline_id"))
        buf_printf(
            note,
            "Improvements come last. For the next rows, call %scompare with this baseline_id and "
            "candidate_id, the same options and offset=%.0f.%s",
            prefix, next,
            pmx_get(whole, "pairs")
                ? " It ignores the pairing of runs, so its order may differ: keep this verdict."
                : "");
    else if (pageable && pmx_get(whole, "row_count_total"))
        buf_printf(note,
                   "For the next rows, call %sreport_hotspots with this result_id, the same "
                   "options and offset=%.0f.",
                   prefix, next);
    else if (pmx_text(whole, "text", NULL) && pmx_text(whole, "path", NULL))
        buf_puts(note, "The whole text is in the file that path names.");
    else if (result && pmx_text(whole, "result_dir", NULL))
        buf_printf(note, "All of it is in the folder result_dir, and %sexport writes it to a file.",
                   prefix);
    else if (result && pmx_get(whole, "paths"))
        buf_printf(note, "For every stack in full, call %sexport with format=folded.", prefix);
    else if (result && pmx_get(whole, "top_hotspots"))
        buf_printf(note,
                   "For the functions, call %sreport_hotspots. For whole tables, call %sexport "
                   "with format=html, or run `profmux --json summary %s`.",
                   prefix, prefix, result);
    else
        buf_printf(note,
                   "For all of it, run `profmux --json %s` with the same parameters, or "
                   "raise max_reply_bytes in [frontend.mcp].",
                   pmx_text(operation, "command", pmx_text(operation, "name", "")));
}

pmx_value *reply_page(const pmx_value *operation, const pmx_value *arguments,
                      const pmx_value *reply, size_t limit)
{
    const struct paging *paging = tool_paging(operation);
    double offset = pmx_number(arguments, "offset", 0);
    AUTO_VALUE pmx_value *rest = paging ? pmx->value_copy(reply) : NULL;
    if (paging)
        rearrange(rest, paging->list, paging->from_end, offset);
    const pmx_value *whole = paging ? rest : reply;

    bool cut = json_size(whole) > limit;
    pmx_value *page = cut ? cut_reply(whole, limit - NOTE_ROOM) : pmx->value_copy(whole);
    if (cut) {
        AUTO_BUF struct buf note = {0};
        name_cuts(&note, whole, page);
        point_to_rest(&note, operation, offset, whole, page);
        AUTO_VALUE pmx_value *text = pmx->value_new(PMX_STRING, 0, note.data);
        pmx->value_put(pmx_list(page, "notes"), NULL, fit_value(text, NOTE_BYTES));
        pmx_put_flag(page, "truncated", true);
    }
    if (paging && paging->from_end)
        rearrange(page, paging->list, true, 0);
    return page;
}
