#include "tools/report/hosts.h"

#include <limits.h>
#include <string.h>

#include "lib/util/parse.h"

/* Adds the names that are `prefix` and then the entry at `rest`; returns that entry's end. */
static const char *expand_entry(const char *prefix, const char *rest, struct words *names)
{
    int literal = (int)strcspn(rest, "[,");
    char name[NAME_MAX + 1];
    const char *end = NULL;
    uint64_t first = 0;
    uint64_t last;

    if (rest[literal] != '[') {
        if (names->count >= HOSTS_MAX ||
            !str_format(name, sizeof name, "%s%.*s", prefix, literal, rest))
            return NULL;
        words_add(names, name);
        return rest + literal;
    }
    const char *closer = strchr(rest, ']');
    for (const char *range = rest + literal + 1; closer && range < closer; range++) {
        int digits = (int)strspn(range, "0123456789");

        range = scan_unsigned(range, &first);
        last = first;
        if (range && *range == '-')
            range = scan_unsigned(range + 1, &last);
        if (!range || (*range != ',' && range != closer) || last - first >= HOSTS_MAX)
            return NULL;
        for (uint64_t i = 0; i <= last - first; i++)
            if (!str_format(name, sizeof name, "%s%.*s%0*llu", prefix, literal, rest, digits,
                            (unsigned long long)first + i) ||
                !(end = expand_entry(name, closer + 1, names)))
                return NULL;
    }
    return end;
}

bool hosts_expand(const char *list, struct words *names)
{
    while (list && *list) {
        list = expand_entry("", list, names);
        if (list && *list == ',')
            list++;
    }
    return list != NULL;
}
