/* smeter report: a table of steps, with a row for each node of a step that has several. */
#include <math.h>
#include <string.h>

#include "lib/result/notes.h"
#include "lib/result/step.h"
#include "lib/result/summary.h"
#include "lib/result/units.h"
#include "tools/cli.h"
#include "tools/report/collect.h"
#include "tools/report/job_energy.h"
#include "tools/table.h"

struct report {
    struct table *table;
    cJSON *footnotes; /* strings; a row refers to one by its place */
};

static void print_help(void)
{
    puts("Usage: smeter report [--config=FILE] DIR...\n\n"
         "Prints a table of the records in result directories: a row for each step, for each\n"
         "node of a step that has several, and for each job that has several steps.\n\n"
         "Example: smeter report smeter-4711");
}

static void add_footnote(struct report *report, const char *text, struct text *numbers)
{
    const cJSON *known;
    int number = 1;

    cJSON_ArrayForEach(known, report->footnotes) {
        if (strcmp(known->valuestring, text) == 0)
            break;
        number++;
    }
    if (!known)
        json_add_string(report->footnotes, NULL, text);
    text_add(numbers, "%s%d", numbers->length ? "," : "", number);
}

static void set_notes(struct report *report, const struct step *step, bool is_whole_step)
{
    struct text numbers = {0};
    struct error missing;
    const cJSON *note;

    cJSON_ArrayForEach(note, step->notes)
        if (step_note_matters(note))
            add_footnote(report, json_string(note, "text"), &numbers);
    if (step->mixes_scopes)
        add_footnote(report, "no total, as the nodes' meters cover unlike parts", &numbers);
    if (is_whole_step && step->nodes < step->nodes_expected) {
        error_set(&missing, "only %u of the step's %u nodes left a record", step->nodes,
                  step->nodes_expected);
        add_footnote(report, missing.text, &numbers);
    }
    table_set(report->table, "NOTES", ALIGN_LEFT, text_str(&numbers));
    text_free(&numbers);
}

static void set_figure(struct report *report, const char *heading, struct shown figure)
{
    table_set(report->table, heading, ALIGN_RIGHT, figure.text);
}

static void set_counters(struct report *report, const struct step *step)
{
    const cJSON *item;

    cJSON_ArrayForEach(item, step->counters) {
        double value = json_number(item, "value");
        bool is_time = strcmp(json_string(item, "unit"), "ns") == 0;
        set_figure(report, item->string, is_time ? show_seconds(value / 1e9) : show_count(value));
    }
    cJSON_ArrayForEach(item, step->formulas)
        set_figure(report, item->string,
                   show_number(step_metric(step, cJSON_GetStringValue(item))));
}

static void set_tags(struct report *report, const cJSON *record)
{
    const cJSON *tags = json_object(record, "tags");
    struct text list = {0};
    const cJSON *tag;

    cJSON_ArrayForEach(tag, tags)
        if (cJSON_IsString(tag))
            text_add(&list, "%s%s=%s", list.length ? " " : "", tag->string, tag->valuestring);
    table_set(report->table, "TAGS", ALIGN_LEFT, text_str(&list));
    text_free(&list);
}

static void add_row(struct report *report, cJSON *const *records, size_t count, bool is_whole_step)
{
    struct table *table = report->table;
    struct step step;
    char text[128];

    step_init(&step);
    for (size_t i = 0; i < count; i++)
        step_add(&step, records[i]);
    table_add_row(table);
    if (is_whole_step) {
        str_format(text, sizeof text, "%s.%s", step.job, step.id);
        table_set(table, "STEP", ALIGN_LEFT, text);
        set_tags(report, records[0]);
    }
    str_format(text, sizeof text, "%zu nodes", count);
    table_set(table, "NODE", ALIGN_LEFT, count > 1 ? text : record_job_field(records[0], "node"));
    table_set(table, "STATE", ALIGN_LEFT, step.state);
    set_figure(report, "TASKS", show_count(step.tasks));
    set_figure(report, "TIME", show_seconds(step.elapsed_s));
    set_figure(report, "ENERGY", show_si(step.energy_j, "J"));
    table_set(table, "SCOPE", ALIGN_LEFT, isnan(step.energy_j) ? "-" : step.scope);
    set_figure(report, "POWER", show_si(step.mean_w, "W"));
    set_figure(report, "ABOVE IDLE", show_si(step.above_idle_j, "J"));
    set_figure(report, "GPU ENERGY", show_si(step.part_j[STEP_GPU_PART], "J"));
    set_figure(report, "GPU MHZ", show_count(round(mean_value(step.gpus.core_mhz))));
    set_notes(report, &step, is_whole_step);
    set_counters(report, &step);
    step_free(&step);
}

static void add_job_row(struct report *report, cJSON *const *records, size_t count)
{
    struct job_energy job = job_energy(records, count);
    struct text numbers = {0};

    if (isnan(job.energy_j))
        return;
    table_add_row(report->table);
    table_set(report->table, "STEP", ALIGN_LEFT, record_job_field(records[0], "id"));
    table_set(report->table, "NODE", ALIGN_LEFT, "whole job");
    set_figure(report, "ENERGY", show_si(job.energy_j, "J"));
    table_set(report->table, "SCOPE", ALIGN_LEFT, job.scope);
    add_footnote(report, "the measured steps, each moment of a node once; their notes apply",
                 &numbers);
    if (job.is_prorated)
        add_footnote(report, "an estimate: steps overlapped in part, and were split by time",
                     &numbers);
    if (job.is_partial)
        add_footnote(report, "too low: some steps have no energy figure", &numbers);
    table_set(report->table, "NOTES", ALIGN_LEFT, text_str(&numbers));
    text_free(&numbers);
}

static size_t run_length(cJSON *const *records, size_t count,
                         bool (*belong_together)(const cJSON *, const cJSON *))
{
    size_t length = 1;

    while (length < count && belong_together(records[0], records[length]))
        length++;
    return length;
}

static void add_job(struct report *report, cJSON *const *records, size_t count)
{
    size_t nodes = 0;

    for (size_t first = 0; first < count; first += nodes) {
        nodes = run_length(records + first, count - first, records_share_step);
        add_row(report, records + first, nodes, true);
        for (size_t i = 0; i < nodes && nodes > 1; i++)
            add_row(report, records + first + i, 1, false);
    }
    if (nodes < count)
        add_job_row(report, records, count);
}

static void print_report(const struct records *records)
{
    struct report report = {table_create(), cJSON_CreateArray()};
    struct text footnotes = {0};
    const cJSON *footnote;
    int number = 0;

    table_add_column(report.table, "STEP", ALIGN_LEFT);
    for (size_t first = 0, length; first < records->count; first += length) {
        length = run_length(records->items + first, records->count - first, records_share_job);
        add_job(&report, records->items + first, length);
    }
    table_print(report.table, "", stdout);
    cJSON_ArrayForEach(footnote, report.footnotes) {
        char label[16];
        str_format(label, sizeof label, "note %d", ++number);
        summary_line(&footnotes, label, footnote->valuestring);
    }
    printf("%s%s", number ? "\n" : "", text_str(&footnotes));
    text_free(&footnotes);
    cJSON_Delete(report.footnotes);
    table_destroy(report.table);
}

int command_report(int argc, char **argv)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'}, {"help", no_argument, NULL, 'h'}, {0}};
    struct records records = {0};

    /* Every command takes --config, so that scripts can always pass it; no key bears on a table. */
    for (int option; (option = cli_next_option(argc, argv, ":h", options)) != -1;) {
        if (option == 'h')
            print_help();
        if (option != 'c')
            return option == 'h' ? EXIT_DONE : EXIT_BAD_INPUT;
    }
    if (optind == argc)
        return cli_error("no directory to report on; write `smeter report DIR...`");
    int status = records_collect(&records, argv + optind, (size_t)(argc - optind));
    if (status != EXIT_BAD_INPUT)
        print_report(&records);
    records_free(&records);
    return status;
}
