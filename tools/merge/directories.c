#include "tools/merge/directories.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "lib/util/file.h"
#include "tools/cli.h"
#include "tools/memory.h"
#include "tools/merge/winners.h"
#include "tools/output_file.h"

static bool is_yaml_name(const char *name)
{
    const char *dot = strrchr(name, '.');

    return dot && (strcasecmp(dot, ".yaml") == 0 || strcasecmp(dot, ".yml") == 0);
}

static struct merged_file *file_named(struct merge *merge, const char *name)
{
    for (size_t i = 0; i < merge->count; i++)
        if (strcmp(merge->files[i].name, name) == 0)
            return &merge->files[i];
    struct merged_file *file = APPEND(merge->files, merge->count);
    file->name = must_copy(name);
    return file;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int list_dir(struct merge *merge, const char *dir, struct error *err)
{
    struct dirent **entries;
    struct text others = {0};
    bool has_logic = false;
    int count = scandir(dir, &entries, is_visible, alphasort);

    if (count < 0)
        return FAIL(err, "cannot read the directory '%s': %s", dir,
                    errno == ENOTDIR ? "it is a file; name the directory that holds it"
                                     : strerror(errno));
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        has_logic |= is_yaml_name(name);
        if (is_yaml_name(name))
            words_add_format(&file_named(merge, name)->sources, "%s%s%s", dir,
                             str_ends(dir, "/") ? "" : "/", name);
        else
            text_join(&others, ", ", name);
        free(entries[i]);
    }
    if (others.length)
        words_add_format(&merge->remarks, "left out of '%s', as not .yaml files: %.300s%s", dir,
                         others.data, others.length > 300 ? "..." : "");
    else if (!count)
        words_add_format(&merge->remarks, "'%s' is empty", dir);
    free(entries);
    text_free(&others);
    return has_logic || !merge->needs_each_dir ? 0 : FAIL(err, "no logic file in '%s'", dir);
}

static bool is_listed(const struct node *list, const struct node *item)
{
    for (size_t i = 0; i < list->count; i++)
        if (node_equal(list->items[i], item))
            return true;
    return false;
}

static void remark_on_header(struct merge *merge, const struct logic *first,
                             const struct logic *other)
{
    const struct node *schedule = node_at(other->root, LOGIC_SCHEDULE);
    const struct node *devices = logic_list(other, LOGIC_DEVICES);
    struct text names = {0};

    if (!node_equal(schedule, node_at(first->root, LOGIC_SCHEDULE)))
        text_join(&names, ", ", node_show(schedule).text);
    for (size_t i = 0; i < devices->count && names.length < sizeof(struct error); i++)
        if (!is_listed(logic_list(first, LOGIC_DEVICES), devices->items[i]))
            text_join(&names, ", ", node_show(devices->items[i]).text);
    if (names.length)
        words_add_format(&merge->remarks,
                         "'%s' also names %s; the result has the first file's header", other->path,
                         names.data);
    text_free(&names);
}

/* Leaves the last source's bytes in `content`: a file without a partner is copied as it is. */
static int read_sources(struct tree *tree, struct merged_file *file, struct logic *sources,
                        struct error *err)
{
    for (size_t i = 0; i < file->sources.count; i++) {
        struct logic *source = &sources[i];

        text_free(&file->content);
        source->path = file->sources.items[i];
        if (tree_load_bytes(source->path, &file->content, err) < 0 ||
            !(source->root = tree_parse(tree, source->path, &file->content, err)) ||
            logic_check(source, err) < 0)
            return -1;
    }
    return 0;
}

static int join(struct merge *merge, struct merged_file *file, struct error *err)
{
    size_t count = file->sources.count;
    struct tree *tree = tree_create();
    struct logic *sources = must_alloc(count, sizeof *sources);
    int status = read_sources(tree, file, sources, err);
    struct winners winners = {.merged = sources[0]};

    if (status == 0 && count > 1 &&
        (status = winners_choose(tree, sources, count, &winners, err)) == 0) {
        text_free(&file->content);
        tree_write(winners.merged.root, &file->content);
        for (size_t i = 1; i < count; i++)
            remark_on_header(merge, &sources[0], &sources[i]);
    }
    file->sizes = logic_list(&winners.merged, LOGIC_TABLE)->count;
    file->solutions = logic_list(&winners.merged, LOGIC_SOLUTIONS)->count;
    file->added = winners.added;
    file->improved = winners.improved;
    file->has_losses = winners.losses.count > 0;
    words_add_all(&merge->remarks, &winners.losses);
    words_free(&winners.losses);
    free(sources);
    tree_destroy(tree);
    return status;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct merged_file *)a)->name, ((const struct merged_file *)b)->name);
}

int merge_read(struct merge *merge, const struct words *dirs, struct error *err)
{
    for (size_t i = 0; i < dirs->count; i++)
        if (list_dir(merge, dirs->items[i], err) < 0)
            return -1;
    if (!merge->count)
        return FAIL(err, "no .yaml file in '%s'%s; logic files are in Tensile's 3_LibraryLogic",
                    dirs->items[0], dirs->count > 1 ? " or the other directories" : "");
    qsort(merge->files, merge->count, sizeof *merge->files, compare_names);
    for (size_t i = 0; i < merge->count; i++)
        if (join(merge, &merge->files[i], err) < 0)
            return -1;
    return 0;
}

static bool holds(const char *path, const struct text *content)
{
    struct text bytes = {0};
    bool is_same = file_load(path, content->length, &bytes) == 0 &&
                   bytes.length == content->length &&
                   memcmp(text_str(&bytes), text_str(content), bytes.length) == 0;

    text_free(&bytes);
    return is_same;
}

static int check_target(const struct merged_file *file, const char *path, struct error *err)
{
    struct stat info;
    bool is_source = false;

    if (stat(path, &info) < 0 || holds(path, &file->content))
        return 0;
    for (size_t i = 0; i < file->sources.count; i++)
        is_source |= output_would_replace(path, file->sources.items[i]);
    if (!is_source)
        return FAIL(err, "'%s' exists and is not among the inputs, so what it holds would be lost",
                    path);
    if (file->has_losses && !output_would_replace(path, file->sources.items[0]))
        return FAIL(err, "'%s' would be replaced by a file that lacks range logic of the inputs",
                    path);
    return 0;
}

int merge_check_output(const struct merge *merge, const char *dir, struct error *err)
{
    int status = 0;

    for (size_t i = 0; status == 0 && i < merge->count; i++) {
        char *path = must_format("%s/%s", dir, merge->files[i].name);
        status = check_target(&merge->files[i], path, err);
        free(path);
    }
    return status;
}

int merge_write(const struct merge *merge, const char *dir, struct error *err)
{
    int status = 0;

    if (file_make_dirs(dir, 0777) < 0)
        return FAIL(err, "cannot make the directory '%s': %s", dir, strerror(errno));
    for (size_t i = 0; status == 0 && i < merge->count; i++) {
        const struct text *content = &merge->files[i].content;
        char *path = must_format("%s/%s", dir, merge->files[i].name);
        struct output_file output;

        if (!holds(path, content) && (status = output_open(&output, path, err)) == 0) {
            fwrite(content->data, 1, content->length, output.stream);
            status = output_commit(&output, err);
        }
        free(path);
    }
    return status;
}

void merge_tell(const struct merge *merge)
{
    for (size_t i = 0; i < merge->remarks.count; i++)
        cli_say("%s", merge->remarks.items[i]);
    for (size_t i = 0; i < merge->count; i++) {
        const struct merged_file *file = &merge->files[i];
        struct error how = {"copied"};

        if (file->sources.count > 1)
            error_set(&how, "from %zu files: %zu new, %zu faster", file->sources.count, file->added,
                      file->improved);
        cli_say("%s: %zu size%s (%s), %zu solution%s", file->name, file->sizes,
                file->sizes == 1 ? "" : "s", how.text, file->solutions,
                file->solutions == 1 ? "" : "s");
    }
}

void merge_free(struct merge *merge)
{
    for (size_t i = 0; i < merge->count; i++) {
        free(merge->files[i].name);
        words_free(&merge->files[i].sources);
        text_free(&merge->files[i].content);
    }
    free(merge->files);
    words_free(&merge->remarks);
    *merge = (struct merge){0};
}
