/* nvprof's metrics in terms of ncu's, scaled to nvprof's units. */
#ifndef SMETER_TOOLS_SWEEP_METRICS_H
#define SMETER_TOOLS_SWEEP_METRICS_H

#include "lib/result/json.h"
#include "tools/words.h"

/* Adds those of ncu's metrics that give this one, each once. False if there are none. */
bool metric_add_ncu_names(const char *metric, struct words *names);

/* From a kernel's figures: the one of that name, or else its formula's value, or else NAN. */
double metric_value(const char *metric, const cJSON *figures);

#endif
