#include <profmux/sdk/text.h>

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define LONGEST_SUGGESTED_WORD 64

bool same(const char *a, const char *b)
{
    return a && b && !strcmp(a, b);
}

const char *env_text(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && !strcmp(text + length - tail, suffix);
}

char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

const char *base_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/' || *path == '\\')
            name = path + 1;
    return name;
}

bool parse_number(const char *text, double *number)
{
    if (!*text || text[strspn(text, "0123456789+-.eE")])
        return false;
    char *end;
    *number = strtod(text, &end);
    return !*end && isfinite(*number);
}

void buf_number(struct buf *buf, double number)
{
    char text[40];
    if (fabs(number) < 1e18 && number == (double)(long long)number) {
        snprintf(text, sizeof text, "%lld", (long long)number);
    } else {
        for (int digits = 15; digits <= 17; digits++) {
            snprintf(text, sizeof text, "%.*g", digits, number);
            if (strtod(text, NULL) == number)
                break;
        }
    }
    buf_puts(buf, text);
}

static bool read_cpu(const char **text, size_t *cpu)
{
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *cpu = strtoul(*text, &end, 10);
    *text = end + strspn(end, " \n");
    return true;
}

bool parse_cpu_list(const char *text, bool *chosen, size_t limit)
{
    do {
        size_t first, last;
        if (!read_cpu(&text, &first))
            return false;
        last = first;
        if (*text == '-') {
            text++;
            if (!read_cpu(&text, &last))
                return false;
        }
        if (last < first || last >= limit)
            return false;
        while (first <= last)
            chosen[first++] = true;
    } while (*text++ == ',');
    return text[-1] == '\0';
}

size_t bom_length(const char *text)
{
    return starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
}

size_t utf8_decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)text;
    uint32_t value = *at;
    size_t length = 1;
    if (value >= 0x80) {
        if (value < 0xc0 || value >= 0xf8)
            return 0;
        length = 2;
        if (value >= 0xe0)
            length = value >= 0xf0 ? 4 : 3;
        value &= 0x7fU >> length;
    }
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (at[i] & 0x3fU);
    }
    if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    if (code)
        *code = value;
    return length;
}

const char *take_shell_word(const char *text, struct buf *word, char *syntax)
{
    char quote = '\0';
    for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
        if (syntax && !*syntax && !quote && strchr("<>|&;", *text))
            *syntax = *text;
        bool escapes =
            *text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\$`", text[1])));
        if (escapes)
            buf_putc(word, *++text);
        else if (*text == quote)
            quote = '\0';
        else if (!quote && (*text == '"' || *text == '\''))
            quote = *text;
        else
            buf_putc(word, *text);
    }
    return quote ? NULL : text;
}

void buf_quoted(struct buf *buf, const char *word)
{
    bool plain = *word;
    for (const char *at = word; *at; at++)
        plain = plain && (isalnum((unsigned char)*at) || strchr("_-+=/.,:@%", *at));
    if (plain) {
        buf_puts(buf, word);
        return;
    }
    buf_putc(buf, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buf_puts(buf, "'\\'");
        buf_putc(buf, *word);
    }
    buf_putc(buf, '\'');
}

void buf_csv_text(struct buf *buf, const char *text, char separator)
{
    const char *first = text + strspn(text, " ");
    bool formula = *first && strchr("=+-@\t\r\n", *first);
    /* Any usual separator is quoted: a spreadsheet may split at another one than ours. */
    bool quote = formula || strpbrk(text, "\",;\t\r\n") || strchr(text, separator);
    if (quote)
        buf_putc(buf, '"');
    if (formula)
        buf_putc(buf, '\'');
    for (; *text; text++) {
        if (*text == '"')
            buf_putc(buf, '"');
        buf_putc(buf, *text);
    }
    if (quote)
        buf_putc(buf, '"');
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b) ||
           (strchr("-_", a) && strchr("-_", b));
}

/* Insertions, deletions, replacements and swaps of neighbours count one each. */
static size_t edit_distance(const char *a, size_t rows, const char *b, size_t columns)
{
    size_t cost[LONGEST_SUGGESTED_WORD + 1][LONGEST_SUGGESTED_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                cost[i][j] = smaller(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
    size_t typed = strlen(nearest->word), length = strlen(candidate);
    if (typed > LONGEST_SUGGESTED_WORD || length > LONGEST_SUGGESTED_WORD)
        return;
    size_t distance = edit_distance(nearest->word, typed, candidate, length);
    bool near = distance <= 1 + typed / 4 || (typed >= 3 && strcasestr(candidate, nearest->word));
    if (near && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
