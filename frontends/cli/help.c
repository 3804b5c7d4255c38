#include "frontends/cli/help.h"

#include "frontends/cli/prose.h"
#include "frontends/cli/request.h"
#include "frontends/cli/syntax.h"
#include "frontends/cli/table.h"
#include "frontends/cli/view.h"

#define PIPED_WIDTH 100

static struct table entries(void)
{
    struct table table = {.indent = 2};
    table_column(&table, NULL, 0);
    table_column(&table, NULL, WRAP);
    return table;
}

static void add_entry(struct table *table, const char *name, const char *text)
{
    table_cell(table, CYAN, name);
    table_cell(table, PLAIN, text);
}

static void print_entries(const char *title, struct table *table)
{
    if (table->cell_count)
        print_title(title);
    table_print(table);
}

static void add_param_help(struct buf *buf, const pmx_value *operation, const pmx_value *param)
{
    add_respelled(buf, pmx_text(param, "help", ""), operation, spell_for_shell);
    const pmx_value *choices = pmx_get(param, "choices"), *preset = pmx_get(param, "default");
    if (choices) {
        buf_join(buf, " ", "One of: ");
        add_inline(buf, choices);
        buf_putc(buf, '.');
    }
    if (pmx_flag(param, "clamp") && pmx_get(param, "maximum")) {
        buf_join(buf, " ", "At most ");
        add_inline(buf, pmx_get(param, "maximum"));
        buf_putc(buf, '.');
    }
    if (preset && (!has_type(param, "boolean") || pmx_flag(param, "default"))) {
        buf_join(buf, " ", "Default: ");
        add_inline(buf, preset);
        buf_putc(buf, '.');
    }
    if (takes_several(param) || plural_of(operation, param))
        buf_join(buf, " ", "May be repeated.");
    AUTO_WORDS struct words flags = {0};
    add_flags(&flags, param);
    for (size_t i = 1; i < flags.count; i++)
        buf_printf(buf, " Also %s.", flags.items[i]);
    if (pmx_flag(param, "refused"))
        buf_join(buf, " ", "The policy forbids it.");
}

static void add_spelling(struct buf *buf, const pmx_value *operation, const pmx_value *param)
{
    AUTO_FREE char *placeholder = placeholder_for(param);
    AUTO_FREE char *flag = flag_for(pmx_text(param, "name", ""));
    if (param == program_param(operation))
        buf_puts(buf, "-- PROGRAM...");
    else if (pmx_flag(param, "positional"))
        buf_printf(buf, "%s%s", placeholder, takes_several(param) ? "..." : "");
    else if (has_type(param, "boolean"))
        buf_printf(buf, "%s%s", flag, pmx_flag(param, "default") ? "=false" : "");
    else
        buf_printf(buf, "%s %s", flag, placeholder);
}

static void add_to_usage(struct buf *usage, const pmx_value *operation, const pmx_value *param)
{
    bool required = pmx_flag(param, "required");
    buf_puts(usage, required ? " " : " [");
    add_spelling(usage, operation, param);
    buf_puts(usage, required ? "" : "]");
}

static void print_usage(const pmx_value *operation)
{
    const pmx_value *program = program_param(operation);
    AUTO_BUF struct buf usage = {0};
    buf_printf(&usage, "profmux %s [OPTIONS]", command_name(operation));
    PMX_EACH (param, pmx_get(operation, "params"))
        if (param != program && (pmx_flag(param, "positional") || pmx_flag(param, "required")))
            add_to_usage(&usage, operation, param);
    if (program)
        add_to_usage(&usage, operation, program);
    put_labelled(&out, BOLD, "Usage", usage.data);
}

static void add_global_options(struct table *table)
{
    for (const struct global_option *option = global_options; option->flag; option++) {
        AUTO_BUF struct buf name = {0};
        buf_puts(&name, option->flag);
        if (option->value)
            buf_join(&name, " ", option->value);
        add_entry(table, name.data, option->help);
    }
}

static void print_params(const pmx_value *operation)
{
    struct table arguments = entries(), everyday = entries(), others = entries();
    PMX_EACH (param, pmx_get(operation, "params")) {
        AUTO_FREE char *flag = flag_for(pmx_text(param, "name", ""));
        if (global_option(flag))
            continue;
        AUTO_BUF struct buf name = {0};
        AUTO_BUF struct buf help = {0};
        if (pmx_text(param, "short", NULL))
            buf_printf(&name, "-%s, ", pmx_text(param, "short", ""));
        add_spelling(&name, operation, param);
        add_param_help(&help, operation, param);
        bool comes_first = is_everyday(operation, param) && !pmx_flag(param, "refused");
        struct table *options = comes_first ? &everyday : &others;
        add_entry(is_bare(operation, param) ? &arguments : options, name.data, buf_text(&help));
    }
    add_global_options(others.cell_count ? &others : &everyday);
    print_entries("Arguments:", &arguments);
    print_entries("Options:", &everyday);
    print_entries("More options:", &others);
}

static void print_example(const char *example)
{
    print_title("Example:");
    put(&out, PLAIN, "  %s", example);
    put_newline(&out);
}

static void print_command_help(const pmx_value *operation)
{
    print_usage(operation);
    AUTO_BUF struct buf about = {0};
    if (pmx_text(operation, "summary", NULL))
        buf_printf(&about, "%s. ", pmx_text(operation, "summary", ""));
    add_respelled(&about, pmx_text(operation, "description", ""), operation, spell_for_shell);
    if (about.length) {
        stream_gap(&out);
        put_wrapped(&out, PLAIN, 0, trim(about.data));
    }
    print_params(operation);
    if (pmx_text(operation, "example", NULL))
        print_example(pmx_text(operation, "example", ""));
}

/* Those that measure come first: a new user starts there. */
static void print_commands(void)
{
    struct table measuring = entries(), reporting = entries(), others = entries();
    PMX_EACH (operation, pmx->describe(NULL)) {
        struct table *group = &others;
        if (pmx_flag(operation, "measures"))
            group = &measuring;
        else if (list_find(pmx_get(operation, "params"), "type", "result") ||
                 find_parameter(operation, "label"))
            group = &reporting;
        add_entry(group, command_name(operation), pmx_text(operation, "summary", ""));
    }
    print_entries("Measure:", &measuring);
    print_entries("Work with results:", &reporting);
    print_entries("Other commands:", &others);
}

static void print_overview(void)
{
    put_labelled(&out, BOLD, "Usage", "profmux COMMAND [OPTIONS] [-- PROGRAM...]");
    print_commands();
    struct table table = entries();
    AUTO_VALUE pmx_value *frontends = plugins_of_kind("frontend");
    PMX_EACH (frontend, frontends)
        add_entry(&table, pmx_text(frontend, "name", ""), pmx_text(frontend, "summary", ""));
    print_entries("Frontends (profmux serve NAME, or profmux NAME):", &table);
    table = entries();
    add_global_options(&table);
    add_entry(&table, "-h, --help", "Show this, or a command's options and an example.");
    add_entry(&table, "--version", "Show the version.");
    print_entries("Options:", &table);
    print_example("profmux profile -- ./app input.dat");
}

void print_help(const pmx_value *operation, bool json)
{
    if (!out.width)
        out.width = PIPED_WIDTH;
    if (json && operation) {
        put_json(&out, operation);
    } else if (json) {
        AUTO_VALUE pmx_value *all = pmx_new_map();
        pmx_put_copy(all, "operations", pmx->describe(NULL));
        put_json(&out, all);
    } else if (operation) {
        print_command_help(operation);
    } else {
        print_overview();
    }
}

void print_version(bool json)
{
    AUTO_VALUE pmx_value *version = pmx_new_map();
    pmx_put_text(version, "version", pmx->version);
    put_printf(version, "abi", "%d.%d", pmx->abi_major, pmx->abi_minor);
    if (json) {
        put_json(&out, version);
        return;
    }
    put(&out, PLAIN, "profmux %s (plugin ABI %s)", pmx->version, pmx_text(version, "abi", ""));
    put_newline(&out);
}
