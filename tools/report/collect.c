#include "tools/report/collect.h"

#include <errno.h>
#include <fts.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/result/record.h"
#include "tools/cli.h"

const char *record_job_field(const cJSON *record, const char *field)
{
    return json_string(json_get(record, "job"), field);
}

static int compare_field(const cJSON *a, const cJSON *b, const char *field)
{
    return strverscmp(record_job_field(a, field), record_job_field(b, field));
}

static int compare_numbers(double a, double b)
{
    return (fmax(a, 0) > fmax(b, 0)) - (fmax(a, 0) < fmax(b, 0));
}

static int compare_steps(const cJSON *a, const cJSON *b)
{
    int order = compare_field(a, b, "id");

    if (!order)
        order = compare_numbers(json_number(json_get(a, "job"), "restart_count"),
                                json_number(json_get(b, "job"), "restart_count"));
    /* A batch or interactive step comes before the numbered ones that it holds. */
    if (!order)
        order = (*record_job_field(a, "step") <= '9') - (*record_job_field(b, "step") <= '9');
    return order ? order : compare_field(a, b, "step");
}

static int compare_records(const void *left, const void *right)
{
    const cJSON *a = *(cJSON *const *)left;
    const cJSON *b = *(cJSON *const *)right;
    int order = compare_steps(a, b);

    if (!order)
        order = compare_field(a, b, "node");
    return order ? order
                 : compare_numbers(json_number(a, "started_unix_s"),
                                   json_number(b, "started_unix_s"));
}

bool records_share_job(const cJSON *a, const cJSON *b)
{
    return compare_field(a, b, "id") == 0;
}

bool records_share_step(const cJSON *a, const cJSON *b)
{
    return compare_steps(a, b) == 0;
}

static void add_file(struct records *records, const char *path)
{
    struct error err;
    cJSON *record = record_load(path, &err);

    if (record && records->count == records->capacity) {
        size_t capacity = 2 * records->capacity + 64;
        cJSON **items = realloc(records->items, capacity * sizeof(cJSON *));
        records->items = items ? items : records->items;
        records->capacity = items ? capacity : records->capacity;
        error_set(&err, "%s: out of memory", path);
    }
    if (record && records->count < records->capacity) {
        records->items[records->count++] = record;
        return;
    }
    cJSON_Delete(record);
    cli_error("%s", err.text);
    records->damaged++;
}

/* Other JSON files may lie in a result directory, but not in a step's: JOB.STEP. */
static bool is_in_step_dir(const FTSENT *entry)
{
    const char *dir = entry->fts_parent->fts_name;

    return entry->fts_level <= 1 || strchr(dir, '.');
}

static int walk(struct records *records, char *path)
{
    char *const paths[] = {path, NULL};
    FTS *tree = fts_open(paths, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    int status = tree ? EXIT_DONE : cli_error("cannot read '%s': %s", path, strerror(errno));

    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        bool is_file = entry->fts_info == FTS_F || entry->fts_info == FTS_SL;

        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
            cli_error("cannot read '%s': %s", entry->fts_path, strerror(entry->fts_errno));
            records->damaged++;
            status = entry->fts_level == 0 ? EXIT_BAD_INPUT : status;
        } else if (is_file && (entry->fts_level == 0 ||
                               (record_is_file_name(entry->fts_name) && is_in_step_dir(entry)))) {
            add_file(records, entry->fts_path);
        }
    }
    if (tree)
        fts_close(tree);
    return status;
}

/* A directory that is named twice, or copied, must not count twice. */
static void drop_repeats(struct records *records)
{
    size_t kept = 0;

    for (size_t i = 0; i < records->count; i++) {
        if (kept && compare_records(&records->items[kept - 1], &records->items[i]) == 0)
            cJSON_Delete(records->items[i]);
        else
            records->items[kept++] = records->items[i];
    }
    records->count = kept;
}

int records_collect(struct records *records, char *const *paths, size_t path_count)
{
    for (size_t i = 0; i < path_count; i++)
        if (walk(records, paths[i]) != EXIT_DONE)
            return EXIT_BAD_INPUT;
    if (!records->count)
        return cli_error("no records in '%s'; name a directory that srun --perf --power or `smeter "
                         "run` made",
                         paths[0]);
    qsort(records->items, records->count, sizeof(cJSON *), compare_records);
    drop_repeats(records);
    return records->damaged ? EXIT_SOME_FAILED : EXIT_DONE;
}

void records_free(struct records *records)
{
    for (size_t i = 0; i < records->count; i++)
        cJSON_Delete(records->items[i]);
    free(records->items);
}
