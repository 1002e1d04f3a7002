#include "lib/result/step.h"

#include <math.h>
#include <string.h>

#include "lib/counters/formula.h"
#include "lib/result/notes.h"

void step_init(struct step *step)
{
    *step = (struct step){
        .elapsed_s = NAN,
        .peak_rss_bytes = NAN,
        .peak_rss_is_exact = true,
        .node_peak_w = NAN,
        .counters = cJSON_CreateObject(),
        .notes = cJSON_CreateArray(),
    };
}

void step_free(struct step *step)
{
    cJSON_Delete(step->counters);
    cJSON_Delete(step->formulas);
    cJSON_Delete(step->notes);
}

static size_t badness(const char *state)
{
    static const char *const states[] = {"", "completed", "failed", "signalled", "incomplete"};

    for (size_t i = 0; i < COUNT_OF(states); i++)
        if (strcmp(state, states[i]) == 0)
            return i;
    return COUNT_OF(states);
}

/* cJSON holds NAN well enough in memory; these objects are never printed. */
static void add_to(cJSON *object, const char *key, double value)
{
    cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);

    if (!item)
        item = cJSON_AddNumberToObject(object, key, 0);
    if (item)
        item->valuedouble += value;
}

static void add_counters(struct step *step, const cJSON *counters)
{
    const cJSON *counter;
    cJSON *sum;

    cJSON_ArrayForEach(counter, counters) {
        if (json_get(step->counters, counter->string))
            continue;
        sum = cJSON_AddObjectToObject(step->counters, counter->string);
        add_to(sum, "value", step->tasks ? NAN : 0);
        json_add_string(sum, "unit", json_string(counter, "unit"));
    }
    cJSON_ArrayForEach(sum, step->counters)
        add_to(sum, "value", json_number(json_get(counters, sum->string), "value"));
}

static void add_task(struct step *step, const cJSON *task)
{
    double rss = json_number(task, "peak_rss_bytes");

    add_counters(step, json_object(task, "counters"));
    step->tasks++;
    step->tasks_failed += json_number(task, "exit_code") > 0 || json_number(task, "signal") > 0;
    if (rss > step->peak_rss_bytes || (isnan(step->peak_rss_bytes) && !isnan(rss))) {
        step->peak_rss_bytes = rss;
        step->peak_rss_is_exact = cJSON_IsTrue(json_get(task, "peak_rss_exact"));
    }
}

static void add_energy(struct step *step, const cJSON *energy)
{
    static const char *const parts[] = STEP_PARTS;
    double total_j = json_number(energy, "total_j");
    double share_j = json_number(energy, "job_share_estimate_j");
    const char *scope = json_string(energy, "scope");

    if (!isnan(total_j)) {
        if (step->nodes_with_energy++ == 0)
            STR_COPY(step->scope, scope);
        step->mixes_scopes |= strcmp(step->scope, scope) != 0;
    }
    double unless_mixed = step->mixes_scopes ? NAN : 0;
    step->is_estimate |= cJSON_IsTrue(json_get(energy, "estimated"));
    step->is_shared |= !isnan(share_j);
    step->energy_j += total_j + unless_mixed;
    step->share_j += (isnan(share_j) ? total_j : share_j) + unless_mixed;
    step->mean_w += json_number(energy, "mean_w") + unless_mixed;
    step->idle_w += json_number(json_get(energy, "baseline"), "idle_w") + unless_mixed;
    step->above_idle_j += json_number(energy, "above_idle_j") + unless_mixed;
    step->node_peak_w = fmax(step->node_peak_w, json_number(energy, "peak_w")) + unless_mixed;
    for (size_t i = 0; i < STEP_PART_COUNT; i++)
        step->part_j[i] += json_number(energy, parts[i]);
}

static bool is_same(const cJSON *a, const cJSON *b, const char *key)
{
    return strcmp(json_string(a, key), json_string(b, key)) == 0;
}

static void add_note(struct step *step, const cJSON *note, const char *node)
{
    cJSON *known;

    cJSON_ArrayForEach(known, step->notes)
        if (is_same(known, note, "code") && is_same(known, note, "text"))
            break;
    if (!known) {
        known = json_append_object(step->notes);
        json_add_string(known, "code", json_string(note, "code"));
        json_add_string(known, "about", json_string(note, "about"));
        json_add_string(known, "text", json_string(note, "text"));
        json_add_string(known, "node", node);
    }
    add_to(known, "nodes", 1);
}

void step_add(struct step *step, const cJSON *record)
{
    const cJSON *job = json_get(record, "job");
    const char *state = *json_string(record, "state") ? json_string(record, "state") : "incomplete";
    double expected = json_number(job, "node_count");
    const cJSON *item;

    if (step->nodes++ == 0) {
        STR_COPY(step->job, json_string(job, "id"));
        STR_COPY(step->id, json_string(job, "step"));
    }
    if (!cJSON_GetArraySize(step->formulas) && json_object(record, "formulas")) {
        cJSON_Delete(step->formulas);
        step->formulas = cJSON_Duplicate(json_get(record, "formulas"), true);
    }
    if (expected > step->nodes_expected && expected < 1e9)
        step->nodes_expected = (unsigned)expected;
    if (badness(state) > badness(step->state))
        STR_COPY(step->state, state);
    step->elapsed_s = fmax(step->elapsed_s, json_number(record, "elapsed_s"));
    cJSON_ArrayForEach(item, json_get(record, "tasks"))
        add_task(step, item);
    add_energy(step, json_get(record, "energy"));
    cJSON_ArrayForEach(item, json_get(record, "gpus"))
        step_gpus_add(&step->gpus, item);
    cJSON_ArrayForEach(item, json_get(record, "notes"))
        add_note(step, item, json_string(job, "node"));
}

static bool look_up(const char *name, const void *context, double *value)
{
    const struct step *step = context;

    *value = strcmp(name, FORMULA_ELAPSED) == 0
                 ? step->elapsed_s
                 : json_number(json_get(step->counters, name), "value");
    return true;
}

double step_metric(const struct step *step, const char *formula)
{
    struct error unused;
    double value;

    return formula && formula_evaluate(formula, look_up, step, &value, &unused) == 0 ? value : NAN;
}

bool step_note_matters(const cJSON *note)
{
    const char *code = json_string(note, "code");

    return strcmp(code, NOTE_NOT_MEASURED) != 0 && strcmp(code, NOTE_SAMPLED) != 0;
}
