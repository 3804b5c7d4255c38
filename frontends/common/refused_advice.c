#include "frontends/common/refused_advice.h"

#include "frontends/common/declarations.h"
#include <profmux/sdk/values.h>

#include <string.h>

#define SENTENCE_BREAK ". "
#define NO_REMEDY "The policy forbids the usual remedy; `check` shows its rules."

static bool is_refused(const char *name)
{
    if (!pmx_count(pmx_get(pmx->settings("policy"), "rules")))
        return false;
    PMX_EACH (operation, pmx->describe(NULL))
        if (pmx_flag(find_parameter(operation, name), "refused"))
            return true;
    return false;
}

/* Where the sentence first marks a refused parameter, as `name` or `name=value`; or NULL. */
static const char *first_refused(const char *sentence)
{
    for (const char *mark = strchr(sentence, '`'); mark; mark = strchr(mark + 1, '`')) {
        size_t length = strcspn(mark + 1, "`= ");
        AUTO_FREE char *name = xstrndup(mark + 1, length);
        if (length && strspn(mark + 1 + length, "`=") && is_refused(name))
            return mark;
    }
    return NULL;
}

/* The length of the clauses that come before the one with `mark`. */
static size_t earlier_clauses(const char *sentence, const char *mark)
{
    for (const char *at = mark; at > sentence; at--)
        if (starts_with(at, ": ") || starts_with(at, "; ") || starts_with(at, ", or "))
            return (size_t)(at - sentence);
    return 0;
}

/* A note opens with a fact, which must stay whatever it names. */
static void add_sentence(struct buf *kept, char *sentence, bool opens_note)
{
    const char *mark = first_refused(sentence);
    size_t allowed = mark ? earlier_clauses(sentence, mark) : 0;
    if (!mark || (opens_note && !allowed)) {
        buf_join(kept, " ", sentence);
    } else if (allowed) {
        sentence[allowed] = '\0';
        buf_join(kept, " ", sentence);
        buf_putc(kept, '.');
    }
}

/* Later lines quote what a tool or a program printed, and are left alone. Yours to free. */
static char *without_refused_advice(const char *text, bool is_note)
{
    const char *quotation = strchrnul(text, '\n');
    struct buf kept = {0};
    for (const char *start = text; start < quotation;) {
        const char *next = strstr(start, SENTENCE_BREAK);
        const char *end = next && next < quotation ? next + 1 : quotation;
        AUTO_FREE char *sentence = xstrndup(start, (size_t)(end - start));
        add_sentence(&kept, sentence, is_note && start == text);
        start = end + (end < quotation);
    }
    buf_puts(&kept, quotation);
    return buf_take(&kept);
}

static void amend_hint(pmx_value *error)
{
    const char *hint = pmx_text(error, "hint", "");
    if (!first_refused(hint))
        return;
    AUTO_FREE char *kept = without_refused_advice(hint, false);
    pmx_put_text(error, "hint", *kept ? kept : NO_REMEDY);
}

static void amend_notes(pmx_value *reply, const char *key)
{
    AUTO_VALUE pmx_value *amended = pmx_new_list();
    bool changed = false;
    PMX_EACH (note, pmx_get(reply, key)) {
        const char *text = pmx->value_text(note);
        if (text && first_refused(text)) {
            AUTO_FREE char *kept = without_refused_advice(text, true);
            pmx_put_text(amended, NULL, kept);
            changed = true;
        } else {
            pmx_put_copy(amended, NULL, note);
        }
    }
    if (changed)
        pmx_put_copy(reply, key, amended);
}

void drop_refused_advice(pmx_value *answer)
{
    amend_hint(answer);
    amend_hint(pmx_get(answer, "error")); /* that of work which was waited for */
    amend_notes(answer, "notes");
    amend_notes(answer, "warnings");
}
