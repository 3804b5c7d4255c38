/* Text files, CSV rows and numbers. */
#include "tests/unit.h"
#include <profmux/sdk/csv_file.h>
#include <profmux/sdk/number.h>

#include <math.h>
#include <string.h>

#define BYTES(text) text, sizeof(text) - 1

static const char *last_error(void)
{
    return pmx_text(pmx->error(), "message", "");
}

static const struct {
    const char *bytes;
    size_t length;
    const char *lines;
} encodings[] = {
    {BYTES("\xef\xbb\xbfx\r\n\r\ny\rz"), "x\n\ny\nz\n"},
    {BYTES("x\r\r\ny\n\x1a"), "x\ny\n\n"},
    {BYTES("\xff\xfex\0\xe9\0\r\0\n\0"), "x\u00e9\n"},
    {BYTES("\xfe\xff\0x\xd8\x3d\xde\x00"), "x\U0001f600\n"},
    {BYTES("x\0y\0\n\0"), "xy\n"},
    {BYTES("\xff\xfe\0\0x\0\0\0"), "x\n"},
    {BYTES("gr\xc3 gr\u00f6\u00dfe\n"), "gr\xc3 gr\u00f6\u00dfe\n"},
    {BYTES("sep=;\nx\n"), "x\n"},
    {BYTES("text\nthen\0binary\n"), "text\n"},
    {BYTES(""), ""},
};

START_TEST(encodings_and_line_breaks)
{
    AUTO_FREE char *lines = decode_head(encodings[_i].bytes, encodings[_i].length);
    ck_assert_str_eq(lines, encodings[_i].lines);
}

static const struct {
    const char *bytes, *line;
} saved[] = {
    {"na\u00efve;a 1", "na\u00efve;a 1"},
    {"gr\xf6\xdf"
     "e",
     "gr\u00f6\u00dfe"},
    {"Jos\xe9 \x93x\x94 \x80", "Jos\u00e9 \u201cx\u201d \u20ac"},
};

START_TEST(a_saved_file_may_leave_ascii_late)
{
    char path[] = "/tmp/profmux-text-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    for (int i = 0; i < 20000; i++)
        fputs("1,2,3\n", file);
    fputs(saved[_i].bytes, file);
    fclose(file);
    AUTO_TEXT struct text_file text = {0};
    text_open(&text, path);
    remove(path);
    const char *line;
    while ((line = text_next(&text)) && !text.unended)
        ck_assert_str_eq(line, "1,2,3");
    ck_assert_pstr_eq(line, saved[_i].line);
}

/* The reader takes 64 KiB at a time. */
START_TEST(a_line_break_or_character_may_span_two_reads)
{
    AUTO_BUF struct buf bytes = {0};
    for (int i = 0; i < 32764 + _i; i++)
        buf_add(&bytes, "x", 2);
    buf_add(&bytes, BYTES("\x3d\xd8\x00\xde\r\0\n\0y\0"));
    AUTO_FREE char *lines = decode_head(bytes.data, bytes.length);
    ck_assert_str_eq(lines + 32764 + _i, "\U0001f600\ny\n");
}

START_TEST(a_line_past_the_limit_is_refused)
{
    AUTO_FREE char *bytes = memset(xmalloc(MAX_LINE_BYTES + 1), 'x', MAX_LINE_BYTES + 1);
    AUTO_TEXT struct text_file text = {0};
    ck_assert_int_eq(text_open_bytes(&text, "big", bytes, MAX_LINE_BYTES + 1), PMX_BAD_INPUT);
    ck_assert_str_eq(last_error(), "big, line 1: the line is longer than 4 MiB");
}

static const struct {
    const char *text, *cells; /* cells end in '|', rows in '/' */
} tables[] = {
    {"a,\"b,\"\"c\"\"\", d ,,\n,,\n\ne\n", "a|b,\"c\"|d|/e|/"},
    {"F,\"T\" (s),M\n\"f(a, b)\" (NO INFO),1\n", "F|T (s)|M|/f(a, b) (NO INFO)|1|/"},
    {"F,\"\"\"T\"\" (s)\"\n", "F|T (s)|/"},
    {"a,\" \"\"b\"\"\",\"\"\"c\"\"\"\n", "a|b|\"c\"|/"},
    {"1,app \"x\" \"y\"\n2,z\n", "1|app \"x\" \"y\"|/2|z|/"},
    {"title\n\nname;time\nf(a, b);1,5\n", "title|/name|time|/f(a, b)|1,5|/"},
    {"a\t\tc\nf(a, b)\t1\t\n", "a||c|/f(a, b)|1|/"},
    {"size,n\n{1; 2; 3},4\n", "size|n|/{1; 2; 3}|4|/"},
    {"sep=;\na,b;c\nd,e\n", "a,b|c|/d,e|/"},
    {"\"two\nlines\",x\n", "two\nlines|x|/"},
};

START_TEST(rows)
{
    AUTO_CSV struct csv_file csv = {0};
    AUTO_BUF struct buf cells = {0};
    csv_open_bytes(&csv, "t", tables[_i].text, strlen(tables[_i].text));
    while (csv_next(&csv)) {
        for (size_t i = 0; i < csv.count; i++)
            buf_printf(&cells, "%s|", csv_cell(&csv, i));
        buf_putc(&cells, '/');
    }
    ck_assert_int_eq(csv.text.status, PMX_OK);
    ck_assert_str_eq(buf_text(&cells), tables[_i].cells);
}

static const struct {
    const char *text, *error;
    double value; /* of the first row's second cell */
} readings[] = {
    {"a,1.234\n", NULL, 1.234},
    {"a;1.234\nb;0,5\n", NULL, 1234},
    {"a;1.234\nb;0.5\n", NULL, 1.234},
    {"a,\"1,234\"\nb,2.5\n", NULL, 1234},
    {"a,\"1,234\"\nb,\"2,5\"\n", NULL, 1.234},
    {"a;1,234\nversion;5.0\nb;0,5\nc;0,25\nd;1,5\n", NULL, 1.234},
    {"a,12.5%\n", NULL, 12.5},
    {"a;1,234\n", "t, line 1: '1,234' is ambiguous", 0},
    {"\n\na,1x\n", "t, line 3: '1x' is not a number", 0},
    {"a,1\nb", "t, line 2: the file is cut short", 0},
    {"a,1\nb,2,3\n", "t, line 2: the row has 3 cells, and its header 2", 0},
    {"a,1\n\"b,2\n", "t, line 2: the file is cut short: it ends inside a quoted cell", 0},
    {"a,1\n\"b,2\n\"c\",3\n", "t, line 2: a quote is never closed", 0},
};

START_TEST(numbers_in_a_file)
{
    AUTO_CSV struct csv_file csv = {0};
    double first = NAN, value;
    csv_open_bytes(&csv, "t", readings[_i].text, strlen(readings[_i].text));
    while (csv_next(&csv) && !csv_check_width(&csv, 2) && !csv_number(&csv, 1, &value))
        first = isnan(first) ? value : first;
    ck_assert_int_eq(csv.text.status, readings[_i].error ? PMX_BAD_INPUT : PMX_OK);
    if (readings[_i].error)
        ck_assert_msg(starts_with(last_error(), readings[_i].error), "%s", last_error());
    else
        ck_assert_double_eq(first, readings[_i].value);
}

static const struct {
    const char *text;
    enum number_kind kind;
    double value;
    const char *rest;
} numbers[] = {
    {"1234.5", NUMBER, 1234.5, ""},
    {"1,234.5", NUMBER, 1234.5, ""},
    {"1.234,5", NUMBER, 1234.5, ""},
    {"1\u202f234,567", NUMBER, 1234.567, ""},
    {"1'234.5 MB", NUMBER, 1234.5, "MB"},
    {"12,34,567", NUMBER, 1234567, ""},
    {"1.234.567", NUMBER, 1234567, ""},
    {"0,125s", NUMBER, 0.125, "s"},
    {"1234,567", NUMBER, 1234.567, ""},
    {"\u22129,080E-07", NUMBER, -9.08e-7, ""},
    {".5", NUMBER, 0.5, ""},
    {"0x10", NUMBER, 0, "x10"},
    {.text = "1,234", .kind = AMBIGUOUS_NUMBER},
    {.text = "5.0.1479"},
    {.text = "1,2,3"},
    {.text = "1e999"},
    {.text = "-"},
};

START_TEST(spellings_of_numbers)
{
    struct number number;
    ck_assert_int_eq(read_number(numbers[_i].text, 0, &number), numbers[_i].kind);
    if (numbers[_i].kind == NUMBER) {
        ck_assert_double_eq(number.value, numbers[_i].value);
        ck_assert_str_eq(number.rest, numbers[_i].rest);
    }
}

Suite *unit_suite(void)
{
    Suite *suite = suite_create("reading");
    TCase *cases = tcase_create("reading");
    tcase_set_timeout(cases, 120);
    tcase_add_loop_test(cases, encodings_and_line_breaks, 0, COUNT_OF(encodings));
    tcase_add_loop_test(cases, a_line_break_or_character_may_span_two_reads, 0, 5);
    tcase_add_loop_test(cases, a_saved_file_may_leave_ascii_late, 0, COUNT_OF(saved));
    tcase_add_test(cases, a_line_past_the_limit_is_refused);
    tcase_add_loop_test(cases, rows, 0, COUNT_OF(tables));
    tcase_add_loop_test(cases, numbers_in_a_file, 0, COUNT_OF(readings));
    tcase_add_loop_test(cases, spellings_of_numbers, 0, COUNT_OF(numbers));
    suite_add_tcase(suite, cases);
    return suite;
}
