#include "tools/batch/matrices.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/cli.h"
#include "tools/memory.h"
#include "tools/path.h"
#include "tools/plan/plan.h"

enum {
    /* Of a larger file, the login node reads only the header. */
    MAX_CHECKED_BYTES = 256 << 10
};

struct search {
    const struct words *patterns;
    size_t root_length;
    struct words paths;
};

static bool ends_like(const char *path, const char *ending)
{
    size_t length = strlen(path);

    return length > strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}

static bool is_market_name(const char *path)
{
    return ends_like(path, ".mtx") || ends_like(path, ".mtx.gz");
}

/* The path's length without .gz and one ending more. */
static int stem_length(const char *path)
{
    const char *base = path_base(path);
    size_t length = strlen(base) - (ends_like(base, ".gz") ? strlen(".gz") : 0);
    const char *dot = memrchr(base, '.', length);

    return (int)((dot && dot > base ? dot : base + length) - path);
}

static bool is_wanted(const struct search *search, const FTSENT *entry)
{
    for (size_t i = 0; i < search->patterns->count; i++)
        if (fnmatch(search->patterns->items[i], entry->fts_name, 0) == 0 ||
            fnmatch(search->patterns->items[i], entry->fts_path + search->root_length, 0) == 0)
            return true;
    return !search->patterns->count && is_market_name(entry->fts_name);
}

static int walk(struct search *search, char *root, struct error *err)
{
    FTS *tree = fts_open((char *const[]){root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    int status = tree ? 0 : FAIL(err, "cannot read '%s': %s", root, strerror(errno));

    for (FTSENT *entry; status == 0 && (entry = fts_read(tree));) {
        int type = entry->fts_info;
        bool is_unreadable = type == FTS_DNR || type == FTS_ERR || type == FTS_NS;

        /* Also the ._NAME.mtx that a Mac leaves beside each file. */
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_level == 0 && (is_unreadable || type == FTS_SLNONE))
            status = FAIL(err, "cannot read '%s': %s", root, strerror(entry->fts_errno));
        else if (is_unreadable)
            cli_say("skipped %s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if ((type == FTS_F || type == FTS_SLNONE) && is_wanted(search, entry))
            words_add(&search->paths, entry->fts_path);
        if (search->paths.count > PLAN_MAX_RUNS)
            status = FAIL(err, "'%s' holds more than the limit of %d files", root, PLAN_MAX_RUNS);
    }
    if (tree)
        fts_close(tree);
    return status;
}

static bool has_file(const struct search *search, const char *stem, int length, const char *ending)
{
    char *path = must_format("%.*s%s", length, stem, ending);
    bool is_there = words_find(&search->paths, path);

    free(path);
    return is_there;
}

/* SuiteSparse puts NAME_b, NAME_x, NAME_coord and more beside NAME, as the same kind of file. */
static bool is_companion(const struct search *search, const char *path,
                         const struct market_shape *shape, struct error *why)
{
    int length = stem_length(path);
    const char *base = path_base(path);
    bool is_odd = shape->is_array || shape->rows != shape->cols;

    for (const char *bar = path + length; (bar = memrchr(base, '_', (size_t)(bar - base)));) {
        int owner = (int)(bar - path);
        int name = (int)(bar - base);
        char suffix[8];
        bool is_short = str_format(suffix, sizeof suffix, "%.*s", length - owner - 1, bar + 1);
        bool is_side = is_short && (strcmp(suffix, "b") == 0 || strcmp(suffix, "rhs") == 0);
        bool in_its_folder = base - path > name + 1 && base[-name - 2] == '/' &&
                             strncmp(base - name - 1, base, (size_t)name) == 0;

        if ((is_side || (is_odd && (in_its_folder || (is_short && strcmp(suffix, "x") == 0)))) &&
            (has_file(search, path, owner, ".mtx") || has_file(search, path, owner, ".mtx.gz"))) {
            error_set(why, "%s: %s %.*s", path,
                      is_side ? "the right-hand side of" : "data that goes with", name, base);
            return true;
        }
    }
    if (shape->cols == 1 && shape->rows > 1)
        error_set(why, "%s: a vector, such as a right-hand side", path);
    return shape->cols == 1 && shape->rows > 1;
}

static bool inspect(const struct search *search, struct matrix_file *file, struct error *why)
{
    const char *path = file->path;
    struct stat info;
    bool is_small = stat(path, &info) == 0 && info.st_size <= MAX_CHECKED_BYTES;

    file->has_shape = market_read_shape(path, &file->shape, why) == 0;
    if (!file->has_shape)
        return !is_market_name(path);
    if (ends_like(path, ".gz") && has_file(search, path, (int)(strlen(path) - strlen(".gz")), "")) {
        error_set(why, "%s: it is there unpacked too", path);
        return false;
    }
    return !is_companion(search, path, &file->shape, why) &&
           (!is_small || market_check(path, &file->shape, why) == 0);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(struct matrix_file *const *)a)->name, (*(struct matrix_file *const *)b)->name);
}

static void name_by_path(struct matrix_file *file, size_t root_length, bool with_ending)
{
    const char *below = file->path + root_length;

    free(file->name);
    file->name = must_format("%.*s", with_ending ? INT_MAX : stem_length(below), below);
    for (char *slash = file->name; (slash = strchr(slash, '/'));)
        *slash = with_ending ? '+' : '-';
}

static void tell_namesakes_apart(struct matrices *matrices, size_t root_length, bool with_ending)
{
    struct matrix_file **sorted = must_alloc(matrices->count, sizeof(struct matrix_file *));

    for (size_t i = 0; i < matrices->count; i++)
        sorted[i] = &matrices->items[i];
    qsort(sorted, matrices->count, sizeof(struct matrix_file *), compare_names);
    for (size_t first = 0, end; first < matrices->count; first = end) {
        for (end = first + 1;
             end < matrices->count && !compare_names(sorted + first, sorted + end);)
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++)
            name_by_path(sorted[i], root_length, with_ending);
    }
    free(sorted);
}

int matrices_find(struct matrices *matrices, const char *dir, const struct words *patterns,
                  struct error *err)
{
    char *root = path_absolute(dir);
    struct stat info;
    bool is_one_file = stat(root, &info) == 0 && S_ISREG(info.st_mode);
    size_t root_length = is_one_file ? (size_t)(path_base(root) - root) : strlen(root) + !!root[1];
    struct search search = {patterns, root_length, {0}};
    int status = walk(&search, root, err);

    *matrices = (struct matrices){0};
    words_sort(&search.paths);
    for (size_t i = 0; status == 0 && i < search.paths.count; i++) {
        struct matrix_file file = {.path = search.paths.items[i]};
        const char *base = path_base(file.path);
        struct error why;

        if (!inspect(&search, &file, &why)) {
            bool is_below = strncmp(why.text, file.path, root_length) == 0;
            cli_say("skipped %s", why.text + (is_below ? root_length : 0));
            continue;
        }
        file.name = must_format("%.*s", stem_length(base), base);
        file.path = must_copy(file.path);
        *APPEND(matrices->items, matrices->count) = file;
    }
    tell_namesakes_apart(matrices, root_length, false);
    tell_namesakes_apart(matrices, root_length, true);
    if (status == 0 && !matrices->count)
        status = FAIL(err, "no matrix to run in '%s'; %s", dir,
                      patterns->count ? "check --glob"
                                      : "name a directory with .mtx files, or give --glob");
    words_free(&search.paths);
    free(root);
    return status;
}

void matrices_free(struct matrices *matrices)
{
    for (size_t i = 0; i < matrices->count; i++) {
        free(matrices->items[i].path);
        free(matrices->items[i].name);
    }
    free(matrices->items);
}
