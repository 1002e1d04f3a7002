#include "tools/matrix/real.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <strings.h>

#include "lib/util/text.h"

enum {
    MAX_CHARACTERS = 1000,
    MAX_EXPONENT = 100000,
    EXACT_DIGITS = 19, /* fit in 64 bits */
    EXACT_POWER = 27   /* and so does 5 to this power */
};

__extension__ typedef unsigned __int128 uint128;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *add_digits(const char *text, uint64_t *digits)
{
    uint64_t sum = *digits;

    for (; is_digit(*text); text++)
        sum = sum * 10 + (uint64_t)(*text - '0');
    *digits = sum;
    return text;
}

/* Fortran leaves the letter out of an exponent with a sign and three digits. */
static const char *scan_exponent(const char *text, int *exponent)
{
    char letter = (char)(*text | 0x20);
    bool has_letter = letter == 'e' || letter == 'd' || letter == 'q';
    const char *sign = text + has_letter;
    const char *first = sign + (*sign == '+' || *sign == '-');
    const char *end = first;
    int size = 0;

    for (; is_digit(*end); end++)
        size = size < MAX_EXPONENT ? size * 10 + (*end - '0') : size;
    if (has_letter ? end == first : end != first + 3)
        return text;
    *exponent = *sign == '-' ? -size : size;
    return end;
}

static uint64_t power_of_five(int exponent)
{
    uint64_t power = 1;

    for (uint64_t base = 5; exponent; exponent >>= 1, base *= base)
        power *= exponent & 1 ? base : 1;
    return power;
}

/* digits * 10^exponent in integers, so that the conversion to double is the only rounding. */
static double scale_exactly(uint64_t digits, int exponent)
{
    uint64_t five = power_of_five(abs(exponent));

    if (exponent >= 0)
        return (double)((uint128)digits * five) * (double)(1 << exponent);
    int digits_shift = __builtin_clzll(digits), five_shift = __builtin_clzll(five);
    uint128 dividend = (uint128)(digits << digits_shift) << 62;
    uint64_t divisor = five << five_shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    /* The last of its 62 or 63 bits stands for the remainder, which breaks a tie. */
    quotient |= (uint128)quotient * divisor != dividend;
    return ldexp((double)(int64_t)quotient, exponent - 62 - digits_shift + five_shift);
}

static const char *scan_special(const char *text, double *value)
{
    *value = (*text | 0x20) == 'n' ? NAN : INFINITY;
    if (strncasecmp(text, "infinity", 8) == 0)
        return text + 8;
    return strncasecmp(text, "inf", 3) == 0 || strncasecmp(text, "nan", 3) == 0 ? text + 3 : NULL;
}

static const char *scan_magnitude(const char *text, double *value)
{
    uint64_t digits = 0;
    int exponent = 0;
    const char *point = add_digits(text, &digits);
    const char *end = *point == '.' ? add_digits(point + 1, &digits) : point;
    long decimals = end > point ? end - point - 1 : 0;
    long count = (point - text) + decimals;

    if (count == 0)
        return scan_special(text, value);
    const char *rest = scan_exponent(end, &exponent);
    for (const char *lead = text; count > EXACT_DIGITS && (*lead == '0' || *lead == '.'); lead++)
        count -= *lead == '0';
    if (count <= EXACT_DIGITS && labs(exponent - decimals) <= EXACT_POWER) {
        *value = digits ? scale_exactly(digits, (int)(exponent - decimals)) : 0;
        return rest;
    }
    if (end - text > MAX_CHARACTERS)
        return NULL;
    char plain[MAX_CHARACTERS + 16];
    str_format(plain, sizeof plain, "%.*se%d", (int)(end - text), text, exponent);
    *value = strtod(plain, NULL);
    return isinf(*value) ? NULL : rest;
}

const char *scan_real(const char *text, double *value)
{
    bool negative = *text == '-';
    const char *rest = scan_magnitude(text + (negative || *text == '+'), value);

    *value = copysign(*value, 0.5 - negative);
    return rest;
}
