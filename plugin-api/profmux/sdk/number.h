/* Numbers as tools and spreadsheets write them, in any locale: 1234.5, 1,234.5, 1.234,5, 1 234,5,
 * 1'234.5, 9,08E-07. */
#ifndef PROFMUX_SDK_NUMBER_H
#define PROFMUX_SDK_NUMBER_H

enum number_kind {
    NOT_A_NUMBER,
    NUMBER,
    AMBIGUOUS_NUMBER /* 1,234 or 1.234, while the decimal mark is unknown */
};

struct number {
    double value;
    const char *rest; /* what follows it and any blanks, such as a unit; "" for nothing */
    char mark;        /* the decimal mark that this text proves: '.', ',' or 0 */
};

/* Reads the number at the start of `text`. `mark` ('.', ',' or 0) only settles ambiguous ones. */
enum number_kind read_number(const char *text, char mark, struct number *number);

#endif
