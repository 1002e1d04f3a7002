#include "tools/csv/number.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"

#define DIGITS "0123456789"
#define MINUS_SIGN "\xe2\x88\x92"

enum {
    MAX_NUMBER_BYTES = 400,
    EXACT_DIGITS = 15
};

static const char *take_digits(const char *text, uint64_t *value)
{
    for (; *text >= '0' && *text <= '9'; text++)
        *value = *value * 10 + (uint64_t)(*text - '0');
    return text;
}

/* Few digits and a small power of ten are both exact, so one operation rounds as strtod does. */
static bool parse_short(const char *text, int point, double *value)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    uint64_t digits = 0, exponent = 0;
    const char *at = take_digits(text, &digits);
    long count = at - text, scale = 0;

    if ((unsigned char)*at == point) {
        const char *fraction = at + 1;
        at = take_digits(fraction, &digits);
        scale = fraction - at;
        count -= scale;
    }
    if (*at == 'e' && (at[1] == '-' || at[1] == '+')) {
        const char *end = take_digits(at + 2, &exponent);
        if (end - at != 4)
            return false;
        scale += at[1] == '-' ? -(long)exponent : (long)exponent;
        at = end;
    }
    if (*at || count == 0 || count > EXACT_DIGITS || labs(scale) >= (long)COUNT_OF(powers))
        return false;
    *value = scale < 0 ? (double)digits / powers[-scale] : (double)digits * powers[scale];
    return true;
}

/* The bytes of a mark that groups digits and has just three behind it, or 0. */
static size_t group_mark_at(const char *text, char point)
{
    const char *const marks[] = {point == '.' ? "," : ".", " ",           "'", "\xc2\xa0",
                                 "\xe2\x80\xaf",           "\xe2\x80\x99"};

    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (str_starts(text, marks[i]) && strspn(text + strlen(marks[i]), DIGITS) == 3)
            return strlen(marks[i]);
    return 0;
}

/* Rewrites the number as C has it. */
static bool parse_any(const char *text, char point, double *value)
{
    char plain[MAX_NUMBER_BYTES];
    char *to = plain, *end;

    if (strlen(text) >= sizeof plain)
        return false;
    if (*text == '-' || *text == '+') {
        *to++ = *text++;
    } else if (str_starts(text, MINUS_SIGN)) {
        *to++ = '-';
        text += strlen(MINUS_SIGN);
    }
    size_t leading = strspn(text, DIGITS);
    bool may_group = leading >= 1 && leading <= 3 && *text != '0' && !strpbrk(text, "eE");
    to = mempcpy(to, text, leading);
    text += leading;
    for (size_t mark; may_group && (mark = group_mark_at(text, point)); text += mark + 3)
        to = mempcpy(to, text + mark, 3);
    if (*text == point) {
        *to++ = '.';
        text++;
    }
    if (text[strspn(text, DIGITS "eE+-")])
        return false;
    memcpy(to, text, strlen(text) + 1);
    *value = strtod(plain, &end);
    return end > plain && !*end && isfinite(*value);
}

bool csv_parse_number(const char *text, unsigned mark, double *value)
{
    char point = mark == MARK_DOT ? '.' : ',';

    if (parse_short(text, mark == MARK_NONE ? -1 : point, value))
        return true;
    return (mark != MARK_NONE || !strpbrk(text, ".,")) && parse_any(text, point, value);
}

unsigned csv_possible_marks(const char *text)
{
    double value;

    return (csv_parse_number(text, MARK_DOT, &value) ? MARK_DOT : 0) |
           (csv_parse_number(text, MARK_COMMA, &value) ? MARK_COMMA : 0);
}
