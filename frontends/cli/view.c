#include "frontends/cli/view.h"

#include "frontends/common/declarations.h"

void print_title(const char *title)
{
    stream_gap(&out);
    put_wrapped(&out, BOLD, 0, title);
}

void print_line(enum style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    put_wrapped(&out, style, 0, text);
}

void print_row_range(const pmx_value *params, const pmx_value *reply)
{
    double shown = (double)pmx_count(pmx_get(reply, "rows"));
    double total = pmx_number(reply, "row_count_total", shown);
    double offset = pmx_number(params, "offset", 0);
    if (shown == 0 && total > 0)
        print_line(PLAIN, "There are only %.0f rows: lower --offset.", total);
    else if (shown == 0)
        print_line(PLAIN, "No rows.");
    else if (shown < total)
        print_line(DIM, "Rows %.0f-%.0f of %.0f; --top-n and --offset show others.", offset + 1,
                   offset + shown, total);
}

/* An operation's declaration names its view. */
static view *view_of(const pmx_value *operation)
{
    static const struct {
        const char *name;
        view *print;
    } views[] = {
        {"annotate", view_annotate}, {"callers", view_callers},
        {"check", view_check},       {"comparison", view_comparison},
        {"config", view_config},     {"delete", view_delete},
        {"export", view_export},     {"history", view_history},
        {"hotspots", view_hotspots}, {"info", view_info},
        {"list", view_list},         {"plugins", view_plugins},
        {"profile", view_profile},   {"raw", view_raw},
        {"selftest", view_selftest}, {"source", view_source},
        {"stored", view_stored},     {"summary", view_summary},
        {"timeline", view_timeline},
    };
    for (size_t i = 0; i < COUNT_OF(views); i++)
        if (same(views[i].name, pmx_text(operation, "view", NULL)))
            return views[i].print;
    return view_generic;
}

/* A report repeats its result's warnings as notes; one that is printed as a warning is left out. */
void print_notes(struct stream *stream, const pmx_value *reply)
{
    bool first = true;
    PMX_EACH (item, pmx_get(reply, "notes")) {
        const char *note = pmx->value_text(item);
        if (!note || list_has(pmx_get(reply, "warnings"), note))
            continue;
        if (first)
            stream_gap(stream);
        first = false;
        put_labelled(stream, CYAN, "note", note);
    }
}

void view_reply(const pmx_value *operation, const pmx_value *params, const pmx_value *reply)
{
    const char *id = pmx_text(reply, "result_id", NULL), *state = pmx_text(reply, "state", NULL);
    view *print = view_of(answering_operation(operation, reply));
    stream_gap(&out);
    if (id && same(state, "running"))
        print_line(PLAIN, "%s is running. For its result: profmux wait %s", id, id);
    else if (awaited_work_failed(operation, reply) && !pmx_get(reply, "verdict"))
        print_line(PLAIN, "%s has failed.", id ? id : "The work");
    else
        print(params, reply);
    /* The vendor's report may be on its way to a file. */
    print_notes(print == view_raw ? &err : &out, reply);
}
