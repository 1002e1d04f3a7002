/* The one place that knows which energy domains overlap, and so which may be added. */
#ifndef SMETER_SENSORS_TOTAL_H
#define SMETER_SENSORS_TOTAL_H

#include "lib/sensors/sensor.h"

struct total {
    bool stands_for_kind[MAX_CHANNELS]; /* its kind's sum is made of these */
    bool in_total[MAX_CHANNELS];
    char scope[24]; /* such as "cpu+dram" or "node"; empty when there is no total */
    bool is_estimate;
};

/* Chooses among the channels that are `usable`; NULL means all. */
void total_choose(const struct sensor_set *set, const bool *usable, struct total *total);

/* Whether another sensor gives the figure that this channel would. */
bool total_has_substitute(const struct sensor_set *set, const struct total *total, size_t index);

const char *domain_kind_name(enum domain_kind kind);

#endif
