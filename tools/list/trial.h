/* Trying this machine's hardware with the very code that a measurement uses. */
#ifndef SMETER_TOOLS_LIST_TRIAL_H
#define SMETER_TOOLS_LIST_TRIAL_H

#include "lib/counters/counters.h"
#include "lib/sensors/sampler.h"

/* Long enough for a counter that steps ten times a second to move. */
#define SENSOR_TRIAL_S 0.25

struct sensor_trial {
    struct sensor_set *set;
    struct sampler *sampler;
    struct energy energy;
    struct total total;
};

struct sensor_trial *trial_sensors(const struct config *config);
void trial_sensors_end(struct sensor_trial *trial);

/* How the event would be counted for this process. */
struct route trial_event(const char *name, const struct config *config);

/* NULL if the driver does not answer. */
struct gpu_inventory *trial_gpus(const struct config *config);

#endif
