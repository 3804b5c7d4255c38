/* The host and its set-up: check, info, plugins, config and selftest. */
#include "frontends/cli/view.h"

static enum style style_of_mode(const char *mode)
{
    if (same(mode, "real"))
        return GREEN;
    return same(mode, "unavailable") ? DIM : YELLOW;
}

void view_check(const pmx_value *params, const pmx_value *reply)
{
    (void)params;
    static const char *const facts[][2] = {
        {"backend", "backend"},           {"mode", "mode"},         {"binary", "tool"},
        {"version", "version"},           {"platform", "platform"}, {"results_dir", "results"},
        {"available_analyses", "configs"}};
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        AUTO_BUF struct buf text = {0};
        add_inline(&text, pmx_get(reply, facts[i][0]));
        table_pair(&table, facts[i][1], text.data);
    }
    table_print(&table);
    stream_gap(&out);
    table_column(&table, "Backend", 0);
    table_column(&table, "Mode", 0);
    table_column(&table, "Reason", WRAP);
    PMX_EACH (backend, pmx_get(reply, "backends")) {
        const char *mode = pmx_text(backend, "mode", NULL);
        table_cell(&table, BOLD, pmx_text(backend, "name", NULL));
        table_cell(&table, style_of_mode(mode), mode);
        table_cell(&table, PLAIN, pmx_text(backend, "reason", NULL));
    }
    table_print(&table);
    if (pmx_count(pmx_get(reply, "policy")))
        print_title("Policy");
    PMX_EACH (rule, pmx_get(reply, "policy"))
        table_pair(&table, "-", pmx->value_text(rule));
    table_print(&table);
}

/* The description goes last, where it can take several lines; any further facts follow it. */
static void print_items(const pmx_value *items)
{
    struct table table = {0};
    table_column(&table, "Name", 0);
    table_column(&table, "Description", WRAP);
    PMX_EACH (item, items) {
        AUTO_BUF struct buf text = {0};
        buf_puts(&text, pmx_text(item, "description", ""));
        PMX_EACH (member, item) {
            const char *key = pmx->value_key(member);
            if (same(key, "name") || same(key, "description") ||
                pmx->value_type(member) == PMX_NULL)
                continue;
            buf_printf(&text, "%s[%s: ", text.length ? " " : "", key);
            add_inline(&text, member);
            buf_putc(&text, ']');
        }
        table_cell(&table, BOLD, pmx_text(item, "name", NULL));
        table_cell(&table, PLAIN, text.data);
    }
    table_print(&table);
}

void view_info(const pmx_value *params, const pmx_value *reply)
{
    if (!pmx_get(params, "list")) {
        print_members(pmx_get(reply, "fields"), 0);
        print_section("Topology", pmx_get(reply, "topology"));
    } else if (pmx_count(pmx_get(reply, "items"))) {
        print_items(pmx_get(reply, "items"));
    } else {
        print_line(PLAIN, "The %s backend lists nothing under %s.", pmx_text(reply, "backend", ""),
                   pmx_text(params, "list", ""));
    }
}

void view_plugins(const pmx_value *params, const pmx_value *reply)
{
    (void)params;
    struct table table = {0};
    table_column(&table, "Plugin", 0);
    table_column(&table, "Kind", 0);
    table_column(&table, "Version", CUT);
    table_column(&table, "ABI", 0);
    table_column(&table, "Summary", WRAP);
    PMX_EACH (plugin, pmx_get(reply, "plugins")) {
        if (*pmx_text(plugin, "error", ""))
            continue;
        table_cell(&table, BOLD, pmx_text(plugin, "name", NULL));
        table_cell(&table, PLAIN, pmx_text(plugin, "kind", NULL));
        table_cell(&table, PLAIN, pmx_text(plugin, "version", NULL));
        table_cell(&table, PLAIN, pmx_text(plugin, "abi", NULL));
        table_cell(&table, PLAIN, pmx_text(plugin, "summary", NULL));
    }
    table_print(&table);
    PMX_EACH (plugin, pmx_get(reply, "plugins")) {
        if (!*pmx_text(plugin, "error", ""))
            continue;
        AUTO_FREE char *text =
            xasprintf("%s\n%s", pmx_text(plugin, "path", ""), pmx_text(plugin, "error", ""));
        stream_gap(&out);
        put_labelled(&out, YELLOW, "skipped", text);
    }
}

void view_config(const pmx_value *params, const pmx_value *reply)
{
    (void)params;
    struct table table = {0};
    const char *section = NULL;
    PMX_EACH (setting, pmx_get(reply, "settings")) {
        if (!same(section, pmx_text(setting, "section", ""))) {
            table_print(&table);
            section = pmx_text(setting, "section", "");
            AUTO_FREE char *title = xasprintf("[%s]", section);
            print_title(title);
            table_column(&table, NULL, 0);
            table_column(&table, NULL, WRAP);
        }
        const char *value = pmx_text(setting, "value", "");
        const char *origin = pmx_text(setting, "origin", "");
        AUTO_FREE char *text = xasprintf("= %s%s; %s", value, *value ? " " : "", origin);
        enum style style = same(origin, "default") ? PLAIN : BOLD;
        table_cell(&table, style, pmx_text(setting, "key", NULL));
        table_cell(&table, style, text);
    }
    table_print(&table);
}

void view_selftest(const pmx_value *params, const pmx_value *reply)
{
    (void)params;
    struct table table = {0};
    table_column(&table, NULL, 0);
    table_column(&table, NULL, 0);
    table_column(&table, NULL, WRAP);
    PMX_EACH (check, pmx_get(reply, "checks")) {
        if (pmx_flag(check, "skipped"))
            table_cell(&table, YELLOW, "skip");
        else if (pmx_flag(check, "passed"))
            table_cell(&table, GREEN, "ok");
        else
            table_cell(&table, RED, "FAIL");
        table_cell(&table, BOLD, pmx_text(check, "name", NULL));
        table_cell(&table, PLAIN, pmx_text(check, "detail", NULL));
    }
    table_print(&table);
    stream_gap(&out);
    if (pmx_flag(reply, "passed"))
        print_line(GREEN, "The self-test passed.");
    else
        print_line(RED, "The self-test failed.");
}
