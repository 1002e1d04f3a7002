/* The records of one step, or of any of its nodes, added up. */
#ifndef SMETER_RESULT_STEP_H
#define SMETER_RESULT_STEP_H

#include "lib/result/step_gpus.h"

#define STEP_PARTS                                                                                 \
    {                                                                                              \
        "cpu_j", "dram_j", "gpu_j", "node_j"                                                       \
    }

enum {
    STEP_GPU_PART = 2,
    STEP_PART_COUNT = 4
};

/* A sum is NAN unless every record has the figure: part of a sum would pass for the whole. */
struct step {
    char job[48], id[24], state[16];
    unsigned nodes, nodes_expected;
    unsigned tasks, tasks_failed;
    double elapsed_s; /* the longest node's */
    double peak_rss_bytes;
    bool peak_rss_is_exact;

    char scope[32];
    bool mixes_scopes, is_estimate;
    unsigned nodes_with_energy;
    double energy_j, part_j[STEP_PART_COUNT];
    double mean_w, idle_w, above_idle_j;
    double node_peak_w; /* the highest of any one node */
    double share_j;     /* with the whole energy of nodes that were not shared */
    bool is_shared;

    struct step_gpus gpus;

    cJSON *counters; /* name -> {value, unit} */
    cJSON *formulas;
    cJSON *notes; /* [{code, about, text, node, nodes}]: the first node and how many */
};

void step_init(struct step *step);
void step_add(struct step *step, const cJSON *record);
void step_free(struct step *step);

/* A metric, computed from the summed counters; NAN if an input is missing. */
double step_metric(const struct step *step, const char *formula);

/* Whether a reader of the figures should be shown the note, and not only find it in the record. */
bool step_note_matters(const cJSON *note);

#endif
