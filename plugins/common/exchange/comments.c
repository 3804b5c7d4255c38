#include "plugins/common/exchange/comments.h"

#include <profmux/sdk/values.h>

#include <string.h>

/* Every report repeats a result's warnings, so only so many and so much of each are kept. */
#define MAX_WARNINGS 100
#define LONGEST_WARNING 2000

static const char *const origins[] = {"target", "cpu_model"};
static const struct {
    const char *key;
    long most; /* 1 for a flag */
} troubles[] = {{"app_exit_code", 255}, {"app_signal", 255},          {"timed_out", 1},
                {"cancelled", 1},       {"missing_ranks", INT32_MAX}, {SUMMED_RUNS, INT32_MAX}};

void list_trouble_comments(const pmx_value *info, struct words *comments)
{
    PMX_EACH (warning, pmx_get(info, "warnings"))
        if (pmx->value_text(warning))
            words_printf(comments, WARNING_COMMENT "%s", pmx->value_text(warning));
    for (size_t i = 0; i < COUNT_OF(troubles); i++)
        if (pmx_flag(info, troubles[i].key))
            words_printf(comments, "%s: %.0f", troubles[i].key,
                         pmx->value_number(pmx_get(info, troubles[i].key)));
}

void list_origin_comments(const pmx_value *info, struct words *comments)
{
    for (size_t i = 0; i < COUNT_OF(origins); i++)
        if (pmx_text(info, origins[i], NULL))
            words_printf(comments, "%s: %s", origins[i], pmx_text(info, origins[i], ""));
}

static const char *text_under(const char *comment, const char *key)
{
    bool fits = starts_with(comment, key) && starts_with(comment + strlen(key), ": ");
    return fits ? comment + strlen(key) + strlen(": ") : NULL;
}

static void import_warning(pmx_value *info, const char *text)
{
    size_t count = pmx_count(pmx_get(info, "warnings"));
    if (same(text, SYNTHETIC_NOTICE))
        pmx_put_text(info, "mode", "mock");
    else if (count < MAX_WARNINGS)
        add_line(info, "warnings", "%.*s", LONGEST_WARNING, text);
    else if (count == MAX_WARNINGS)
        add_line(info, "warnings", "The file has further warnings.");
}

void import_comment(pmx_result *result, const char *comment)
{
    pmx_value *info = pmx->result_info(result);
    if (starts_with(comment, WARNING_COMMENT))
        import_warning(info, comment + strlen(WARNING_COMMENT));
    for (size_t i = 0; i < COUNT_OF(origins); i++)
        if (text_under(comment, origins[i]))
            pmx_put_text(info, origins[i], text_under(comment, origins[i]));
    for (size_t i = 0; i < COUNT_OF(troubles); i++) {
        const char *text = text_under(comment, troubles[i].key);
        long number = text ? strtol(text, NULL, 10) : 0;
        if (number < 1 || number > troubles[i].most)
            continue;
        if (troubles[i].most == 1)
            pmx_put_flag(info, troubles[i].key, true);
        else
            pmx_put_number(info, troubles[i].key, (double)number);
    }
}
