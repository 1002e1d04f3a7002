#include "tools/report/job_energy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/report/collect.h"

struct span {
    const char *node;
    const cJSON *energy;
    double start, end, joules;
};

static int by_node_and_start(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    int order = strcmp(a->node, b->node);

    if (order)
        return order;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->end < b->end) - (a->end > b->end);
}

static struct span span_of(const cJSON *record)
{
    const cJSON *energy = json_get(record, "energy");
    double start = fmax(0, json_number(record, "started_unix_s"));

    return (struct span){record_job_field(record, "node"), energy, start,
                         start + fmax(0, json_number(record, "elapsed_s")),
                         json_number(energy, "total_j")};
}

static void add_span(struct job_energy *job, const struct span *span, double counted_until)
{
    const char *scope = json_string(span->energy, "scope");
    double share = 1;

    if (span->start < counted_until) {
        share = (span->end - counted_until) / (span->end - span->start);
        job->is_prorated = true;
    }
    job->energy_j += job->scope && strcmp(job->scope, scope) != 0 ? NAN : share * span->joules;
    job->is_estimate |= cJSON_IsTrue(json_get(span->energy, "estimated"));
    job->scope = scope;
}

struct job_energy job_energy(cJSON *const *records, size_t count)
{
    struct job_energy job = {0};
    struct span *spans = calloc(count, sizeof *spans);
    double counted_until = -INFINITY;

    if (!spans)
        return (struct job_energy){.energy_j = NAN};
    for (size_t i = 0; i < count; i++)
        spans[i] = span_of(records[i]);
    qsort(spans, count, sizeof *spans, by_node_and_start);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && strcmp(spans[i].node, spans[i - 1].node) != 0)
            counted_until = -INFINITY;
        if (spans[i].end <= counted_until)
            continue;
        if (isnan(spans[i].joules)) {
            job.is_partial = true;
        } else {
            add_span(&job, &spans[i], counted_until);
            counted_until = spans[i].end;
        }
    }
    free(spans);
    job.energy_j = job.scope ? job.energy_j : NAN;
    return job;
}
