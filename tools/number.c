/* printf and strtod would take most of a large report's time, so they get only the rare cases. */
#include "tools/number.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"

enum {
    EXACT_DIGITS = 15
};

static const double POWERS[EXACT_DIGITS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

static int decimals_for(double size)
{
    int decimals = 6;

    while (size * POWERS[decimals] < 1e9)
        decimals++;
    while (decimals && size * POWERS[decimals] >= 2e15)
        decimals--;
    return decimals;
}

struct shown number_format(double value)
{
    double size = fabs(value);
    struct shown out = {""};
    char digits[24];
    char *const end = digits + sizeof digits;
    char *first = end;

    if (!isfinite(value))
        return out;
    if (size >= 1e18 || (size < 1e-5 && size > 0)) {
        str_format(out.text, sizeof out.text, "%.10g", value);
        return out;
    }
    uint64_t rest = (uint64_t)size;
    int decimals = (double)rest == size ? 0 : decimals_for(size);
    rest = (uint64_t)llrint(size * POWERS[decimals]);
    for (; decimals && rest % 10 == 0; decimals--)
        rest /= 10;
    for (int place = 0; rest || place <= decimals; place++, rest /= 10) {
        if (place == decimals && decimals)
            *--first = '.';
        *--first = (char)('0' + rest % 10);
    }
    if (value < 0)
        *--first = '-';
    memcpy(out.text, first, (size_t)(end - first));
    return out;
}

/* NULL unless there is a digit. Too many of them overflow `*number`, which then goes unused. */
static const char *scan_digits(const char *text, uint64_t *number)
{
    const char *next = text;

    for (; *next >= '0' && *next <= '9'; next++)
        *number = *number * 10 + (uint64_t)(*next - '0');
    return next == text ? NULL : next;
}

const char *number_scan(const char *text, double *value)
{
    const char *first = text + (*text == '-');
    uint64_t digits = 0;
    const char *point = scan_digits(first, &digits);

    if (!point || (*first == '0' && point > first + 1))
        return NULL;
    const char *end = *point == '.' ? scan_digits(point + 1, &digits) : point;
    if (!end)
        return NULL;
    if (*end == 'e' || *end == 'E') {
        end = scan_digits(end + 1 + (end[1] == '+' || end[1] == '-'), &digits);
    } else if (end - first <= EXACT_DIGITS) {
        /* Both are exact, so their quotient is the nearest double. */
        *value = (double)digits / POWERS[end == point ? 0 : end - point - 1];
        *value = first == text ? *value : -*value;
        return end;
    }
    *value = strtod(text, NULL);
    return end;
}

bool number_parse(const char *text, double *value)
{
    const char *rest = number_scan(text, value);

    return rest && !*rest && isfinite(*value);
}
