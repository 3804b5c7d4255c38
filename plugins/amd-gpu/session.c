#include "plugins/amd-gpu/session.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define MAX_FACTS 200

void session_open(struct session *session, pmx_result *result)
{
    *session = (struct session){.result = result,
                                .info = pmx->result_info(result),
                                .activity = activity_new(),
                                .rules = rules_new(),
                                .occupancies = occupancies_new(),
                                .max_calls = DEFAULT_MAX_CALLS,
                                .pass = 1};
    rules_skip_listed(session->rules, pmx->settings("amd-gpu"));
}

bool session_is_empty(const struct session *session)
{
    for (enum category i = CATEGORY_KERNEL; i <= CATEGORY_MARKER; i++)
        if (activity_has(session->activity, i))
            return false;
    return true;
}

void session_write(struct session *session)
{
    occupancies_write(session->occupancies, session->result);
    rules_write(session->rules, session->result,
                activity_write(session->activity, session->result));
}

void session_close(struct session *session)
{
    activity_free_indirect(&session->activity);
    rules_free_indirect(&session->rules);
    occupancies_free(session->occupancies);
    strings_free(&session->names);
    strings_free(&session->devices);
}

static void note_excluded(struct session *session, const char *list)
{
    AUTO_WORDS struct words functions = {0};
    words_split(&functions, list, ",");
    for (size_t i = 0; i < functions.count; i++)
        rules_filtered(session->rules, functions.items[i]);
}

/* The key is `Device NAME Property`. Only names without blanks end a kernel's name. */
static void note_device(struct session *session, const char *key)
{
    const char *name = key + strlen("Device ");
    AUTO_FREE char *word = xstrndup(name, strcspn(name, " "));
    strings_intern(&session->devices, word);
}

void session_add_fact(struct session *session, const char *line)
{
    AUTO_FREE char *copy = xstrdup(line + strspn(line, "\"# "));
    char *value = strchr(copy, '=');
    if (!value || session->facts++ >= MAX_FACTS)
        return;
    *value++ = '\0';
    /* A spreadsheet pads the line with separators. */
    for (size_t end = strlen(value); end && strchr(",;\t|\" ", value[end - 1]); end--)
        value[end - 1] = '\0';
    const char *key = trim(copy);
    if (ends_with(key, "ExcludedAPIs")) /* after CL or HSA, from CodeXL on */
        note_excluded(session, value);
    if (starts_with(key, "Device "))
        note_device(session, key);
    /* The environment can hold secrets, which do not belong in a report. */
    if (*key && *value && !same(key, "EnvVar"))
        pmx_put_text(pmx_map(session->info, "platform_info"), key, value);
}

/* Where `word` stands in the line as a whole name, the place after it; else NULL. */
static const char *after_word(const char *line, const char *word)
{
    for (const char *at = line; (at = strcasestr(at, word)); at++) {
        const char *end = at + strlen(word);
        if ((at == line || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')) &&
            !(isalnum((unsigned char)*end) || *end == '_'))
            return end;
    }
    return NULL;
}

enum format format_of_header(const char *line, char *separator)
{
    static const struct {
        enum format format;
        const char *first, *second;
    } headers[] = {
        {FORMAT_COUNTERS, "Method", "ExecutionOrder"},
        {FORMAT_COUNTERS, "KernelName", "gpu-id"},
        {FORMAT_COUNTERS, "Kernel_Name", "Counter_Name"},
        {FORMAT_COUNTERS, "Kernel_Name", "GPU_ID"},
        {FORMAT_DEVICE_TRACE, "Kernel_Name", "Start_Timestamp"},
        {FORMAT_DEVICE_TRACE, "Direction", "Start_Timestamp"},
        {FORMAT_API_TRACE, "Function", "Start_Timestamp"},
        {FORMAT_STATS, "Name", "TotalDurationNs"},
        {FORMAT_OCCUPANCY, "Kernel Name", "Number of VGPR used"},
    };
    for (size_t i = 0; i < COUNT_OF(headers) && line[strspn(line, "\" ")] != '#'; i++) {
        const char *first = after_word(line, headers[i].first);
        const char *second = first ? after_word(line, headers[i].second) : NULL;
        if (!second)
            continue;
        const char *end = first < second ? first : second;
        *separator = end[strspn(end, "\" ")];
        if (*separator == '\t' || ispunct((unsigned char)*separator))
            return headers[i].format;
    }
    return FORMAT_NONE;
}

int session_open_table(struct session *session, struct csv_file *csv, const char *path)
{
    csv_open(csv, path);
    for (const char *line; (line = text_next(&csv->text));) {
        char separator;
        if (format_of_header(line, &separator)) {
            csv->separator = separator;
            csv_split(csv, line);
            return csv->text.status;
        }
        session_add_fact(session, line);
    }
    return text_fail(&csv->text, IMPORT_ORIGINAL, "there is no header row");
}

bool session_skips_row(struct session *session, const char *name)
{
    bool added = !*name || same(name, "Total") || same(name, "TOTAL");
    if (added)
        add_line(session->info, "warnings",
                 "rows that have no name, or the name Total, are left out");
    return added;
}

char *tidy_name(char *name)
{
    static const char *const escapes[][2] = {{"&nbsp;", " "}, {"&comma;", ","}, {"&#44;", ","}};
    static const char *const suffixes[] = {" [clone .kd]", ".kd"};
    char *to = name;
    for (const char *from = name; *from;) {
        size_t i = *from == '&' ? 0 : COUNT_OF(escapes);
        while (i < COUNT_OF(escapes) && !starts_with(from, escapes[i][0]))
            i++;
        *to++ = *(i < COUNT_OF(escapes) ? escapes[i][1] : from);
        from += i < COUNT_OF(escapes) ? strlen(escapes[i][0]) : 1;
    }
    *to = '\0';
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (ends_with(name, suffixes[i]))
            name[strlen(name) - strlen(suffixes[i])] = '\0';
    return name;
}

bool parse_unsigned(const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}
