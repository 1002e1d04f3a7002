#include "tools/suggest.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_COMPARED = 64,
    MAX_LISTED_BYTES = 320
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool is_alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Characters added, dropped, changed or swapped with a neighbour. */
static size_t distance(const char *a, const char *b)
{
    size_t cost[MAX_COMPARED + 1][MAX_COMPARED + 1];
    size_t rows = strnlen(a, MAX_COMPARED);
    size_t columns = strnlen(b, MAX_COMPARED);

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j)
                best = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                             cost[i - 1][j - 1] + !is_alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && is_alike(a[i - 1], b[j - 2]) && is_alike(a[i - 2], b[j - 1]))
                best = least(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

const char *suggest_nearest(const char *typed, const struct words *names)
{
    size_t nearest_distance = 2 + strlen(typed) / 6;
    const char *nearest = NULL;

    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        size_t apart = strlen(typed) > 2 && str_starts(name, typed) ? 1 : distance(typed, name);

        if (apart < nearest_distance) {
            nearest = name;
            nearest_distance = apart;
        }
    }
    return nearest;
}

struct error suggest(const char *typed, const struct words *names)
{
    const char *nearest = suggest_nearest(typed, names);
    struct text list = {0};
    struct error advice;

    for (size_t i = 0; i < names->count; i++) {
        if (list.length < MAX_LISTED_BYTES)
            text_join(&list, ", ", names->items[i]);
        else if (i + 1 == names->count)
            text_add(&list, ", ...");
    }
    if (nearest)
        error_set(&advice, "did you mean '%s'?", nearest);
    else
        error_set(&advice, "%s%s", list.length ? "use one of " : "there is none", text_str(&list));
    text_free(&list);
    return advice;
}
