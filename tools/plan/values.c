#include "tools/plan/values.h"

#include <fcntl.h>
#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/session/tags.h"
#include "lib/util/file.h"
#include "tools/memory.h"

enum {
    MAX_REGEX_BYTES = 1024,
    MAX_REGEX_ITEMS = 2048,
    /* The search can take time with the square of a line's length. */
    MAX_LINE_BYTES = 4096,
    MAX_BROKEN_OBJECTS = 64
};

void values_read_output(const char *dir, const char *name, struct text *output)
{
    char *path = must_format("%s/%s", dir, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_cut = fd >= 0 && lseek(fd, -MAX_SEARCHED_BYTES, SEEK_END) > 0;

    if (fd >= 0)
        file_read_all(fd, MAX_SEARCHED_BYTES, output);
    for (size_t i = 0; i < output->length; i++) {
        is_cut &= output->data[i] != '\n';
        if (is_cut || !output->data[i])
            output->data[i] = ' ';
    }
    file_close(&fd);
    free(path);
}

cJSON *values_find_object(const char *output)
{
    const char *end = output + strlen(output);
    unsigned broken = 0;
    cJSON *last = NULL;

    for (const char *next = output; *next && broken < MAX_BROKEN_OBJECTS;) {
        next += strspn(next, " \t\r\n");
        const char *stop = next;
        cJSON *object =
            *next == '{' ? cJSON_ParseWithLengthOpts(next, (size_t)(end - next), &stop, 0) : NULL;

        if (object) {
            cJSON_Delete(last);
            last = object;
        }
        /* Only attempts that got beyond their line can add up to much work. */
        broken += !object && stop > strchrnul(next, '\n');
        next = strchrnul(object ? stop : next, '\n');
    }
    return last;
}

static void set_value(cJSON *values, const char *name, double value)
{
    struct text valid = {0};

    text_add_utf8(&valid, name);
    cJSON_DeleteItemFromObjectCaseSensitive(values, text_str(&valid));
    if (isfinite(value) && valid.length && cJSON_GetArraySize(values) < MAX_VALUES)
        must(cJSON_AddNumberToObject(values, text_str(&valid), value));
    text_free(&valid);
}

static void add_below(cJSON *values, const char *prefix, const cJSON *object)
{
    const cJSON *member;

    cJSON_ArrayForEach(member, object) {
        char name[2 * MAX_TAG_KEY];

        if (!str_format(name, sizeof name, "%s%s%s", prefix, *prefix ? "." : "", member->string))
            continue;
        if (cJSON_IsNumber(member))
            set_value(values, name, member->valuedouble);
        else if (cJSON_IsObject(member))
            add_below(values, name, member);
    }
}

void values_add_members(cJSON *values, const cJSON *object)
{
    add_below(values, "", object);
}

/* Nearly everyone writes \d, which POSIX lacks. */
static void translate(const char *regex, struct text *out)
{
    bool in_brackets = false;

    for (const char *c = regex; *c; c++) {
        if (c[0] == '\\' && c[1] == 'd') {
            text_add(out, in_brackets ? "0-9" : "[0-9]");
            c++;
        } else if (c[0] == '\\' && c[1] && !in_brackets) {
            text_add_bytes(out, c++, 2);
        } else {
            in_brackets = *c == '[' || (in_brackets && (*c != ']' || c[-1] == ':'));
            text_add_bytes(out, c, 1);
        }
    }
}

/* The bracket that closes such as [^])] or [[:digit:]]; or else the one that opens it. */
static const char *end_of_set(const char *open)
{
    const char *c = open + 1 + (open[1] == '^');

    for (c += *c == ']'; *c && *c != ']'; c++)
        if (str_starts(c, "[:") && strstr(c, ":]"))
            c = strstr(c, ":]") + 1;
    return *c ? c : open;
}

/* regcomp writes out each + and {N,M}, so a few nested ones would take all memory. */
static double count_items(const char **next, bool is_group)
{
    double before = 0, last = 0;

    while (**next && !(is_group && **next == ')')) {
        const char *c = (*next)++;

        if (*c == '{') {
            char *rest;
            double least = (double)strtoul(c + 1, &rest, 10);
            double most = *rest == ',' ? (double)strtoul(rest + 1, &rest, 10) : 0;

            last *= fmax(least + 1, most);
            *next = rest + (*rest == '}');
        } else if (strchr("+*?", *c)) {
            last *= *c == '+' ? 2 : 1;
        } else {
            before += last;
            last = *c == '(' ? 1 + count_items(next, true) : 1;
            if (*c == '[')
                *next = end_of_set(c) + 1;
            else if ((*c == '(' || *c == '\\') && **next)
                ++*next;
        }
    }
    return before + last;
}

static int compile(const char *pattern, char name[MAX_TAG_KEY + 1], regex_t *regex,
                   struct error *err)
{
    int length = (int)strcspn(pattern, "=");
    struct text posix = {0};
    char why[128];

    if (!pattern[length] || !str_format(name, MAX_TAG_KEY + 1, "%.*s", length, pattern) ||
        !str_is_word(name, "_.-") || strlen(pattern) > MAX_REGEX_BYTES)
        return FAIL(err,
                    "'%.80s' is not NAME=REGEX, with a NAME of letters, digits, _ . and -, and "
                    "up to %d bytes",
                    pattern, MAX_REGEX_BYTES);
    if (count_items(&(const char *){pattern + length + 1}, false) > MAX_REGEX_ITEMS)
        return FAIL(err,
                    "the pattern for %s has over %d items once its repeats are written out; use * "
                    "in place of large counts",
                    name, MAX_REGEX_ITEMS);
    translate(pattern + length + 1, &posix);
    int code = regcomp(regex, text_str(&posix), REG_EXTENDED);
    text_free(&posix);
    if (code == 0)
        return 0;
    regerror(code, regex, why, sizeof why);
    return FAIL(err,
                "the pattern for %s: %s; write a POSIX extended one, such as 'time: ([0-9.]+)'",
                name, why);
}

int values_check_pattern(const char *pattern, struct error *err)
{
    char name[MAX_TAG_KEY + 1];
    regex_t regex;

    if (compile(pattern, name, &regex, err) < 0)
        return -1;
    regfree(&regex);
    return 0;
}

/* All of the match must be the number: "1,234" is not taken for 1. */
static double number_in(const regex_t *regex, char *line)
{
    regmatch_t groups[2];
    char *end;

    if (regexec(regex, line, COUNT_OF(groups), groups, 0) != 0)
        return NAN;
    regmatch_t match = groups[regex->re_nsub ? 1 : 0];
    if (match.rm_so < 0)
        return NAN;
    line[match.rm_eo] = '\0';
    char *number = str_trim(line + match.rm_so);
    char *fortran_exponent = strpbrk(number, "dD");
    if (fortran_exponent && !strpbrk(number, "xX"))
        *fortran_exponent = 'e';
    double value = strtod(number, &end);
    return end > number && (!*end || strcmp(end, ".") == 0) ? value : NAN;
}

bool values_add_match(cJSON *values, const char *pattern, const char *output)
{
    char name[MAX_TAG_KEY + 1];
    double value = NAN;
    struct error unused;
    regex_t regex;

    if (compile(pattern, name, &regex, &unused) < 0)
        return false;
    for (const char *end = output + strlen(output); end > output && !isfinite(value);) {
        const char *start = end;
        char line[MAX_LINE_BYTES];

        while (start > output && start[-1] != '\n' && start[-1] != '\r')
            start--;
        if (str_format(line, sizeof line, "%.*s", (int)(end - start), start))
            value = number_in(&regex, line);
        end = start - (start > output);
    }
    regfree(&regex);
    if (isfinite(value))
        set_value(values, name, value);
    return isfinite(value);
}
