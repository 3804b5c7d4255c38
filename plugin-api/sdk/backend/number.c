#include <profmux/sdk/number.h>

#include <profmux/sdk/text.h>

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
#define LONGEST_NUMBER 400

/* The digits of a number, with one byte for each mark between them: '.', ',' or ' '. */
struct digits {
    char text[LONGEST_NUMBER + 1];
    size_t length;
};

/* The length of a mark that only ever groups digits, if three of them follow it; else 0. */
static size_t group_mark(const char *text)
{
    static const char *const marks[] = {" ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (*text == *marks[i] && starts_with(text, marks[i]) &&
            strspn(text + strlen(marks[i]), DIGITS) == 3)
            return strlen(marks[i]);
    return 0;
}

static const char *scan_digits(const char *text, struct digits *digits)
{
    size_t length = 0;
    for (size_t skip; length < LONGEST_NUMBER; text += skip) {
        skip = 1;
        if (isdigit((unsigned char)*text) ||
            ((*text == '.' || *text == ',') && isdigit((unsigned char)text[1])))
            digits->text[length++] = *text;
        else if (length && (skip = group_mark(text)))
            digits->text[length++] = ' ';
        else
            break;
    }
    digits->text[length] = '\0';
    digits->length = length;
    return text;
}

/* Whether `text` up to `end` is digits in groups of three, or of two and three as in India. */
static bool is_well_grouped(const char *text, const char *end)
{
    size_t first = strspn(text, DIGITS);
    if (text + first == end)
        return true;
    if (!first || first > 3 || *text == '0')
        return false;
    char mark = text[first];
    for (text += first; text < end;) {
        size_t group = strspn(text + 1, DIGITS);
        if (*text != mark)
            return false;
        text += 1 + group;
        if (group != 3 && (group != 2 || mark != ',' || text == end))
            return false;
    }
    return true;
}

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

enum number_kind read_number(const char *text, char mark, struct number *number)
{
    char plain[LONGEST_NUMBER + 16], *to = plain;
    text += strspn(text, " \t");
    size_t sign = starts_with(text, "\u2212") ? 3 : *text == '-' || *text == '+';
    if (sign && *text != '+')
        *to++ = '-';
    struct digits digits;
    text = scan_digits(text + sign, &digits);
    if (!digits.length || digits.length == LONGEST_NUMBER)
        return NOT_A_NUMBER;

    size_t exponent = 0;
    if (*text == 'e' || *text == 'E') {
        size_t start = 1 + (text[1] == '-' || text[1] == '+'), count = strspn(text + start, DIGITS);
        exponent = count && count <= 4 ? start + count : 0;
    }

    /* Only the last mark can be the decimal one. */
    const char *end = digits.text + digits.length, *last = end;
    while (last > digits.text && isdigit((unsigned char)last[-1]))
        last--;
    last = last > digits.text && last[-1] != ' ' ? last - 1 : NULL;
    bool whole = (!last || !exponent) && is_well_grouped(digits.text, end);
    bool fraction =
        last && strchr(digits.text, *last) == last && is_well_grouped(digits.text, last);
    if (!whole && !fraction)
        return NOT_A_NUMBER;
    bool ambiguous = whole && fraction;
    if (ambiguous)
        fraction = mark == *last;

    for (const char *from = digits.text; from < end; from++)
        if (isdigit((unsigned char)*from))
            *to++ = *from;
        else if (fraction && from == last)
            *to++ = '.';
    memcpy(to, text, exponent);
    to[exponent] = '\0';
    text += exponent;
    number->rest = text + (starts_with(text, "\u00a0") ? 2 : strspn(text, " \t"));
    number->mark = 0;
    if (last && !ambiguous)
        number->mark = (char)(fraction ? *last : other_mark(*last));
    if (!parse_number(plain, &number->value))
        return NOT_A_NUMBER;
    return ambiguous && !mark ? AMBIGUOUS_NUMBER : NUMBER;
}
