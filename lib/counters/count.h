/* One event's count for one task. */
#ifndef SMETER_COUNTERS_COUNT_H
#define SMETER_COUNTERS_COUNT_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

struct kernel_count {
    uint64_t raw, enabled_ns, running_ns;
};

struct count {
    double value;   /* NAN: not measured */
    double running; /* the share of the time that the event was counting; NAN where hidden */
    bool scaled;    /* extrapolated from that share */
    struct kernel_count kernel; /* what it was made from; zero for PAPI's */
};

#define COUNT_MISSING ((struct count){.value = NAN, .running = NAN})

/* Intervals between counts, added up; {0} is none. */
struct count_sum {
    struct kernel_count kernel;
    double difference;
    bool scaled;
};

void count_sum_add(struct count_sum *sum, struct count from, struct count to);

/* Where the kernel tells it, scaled by the share of those intervals, not of the whole run. */
struct count count_sum_result(const struct count_sum *sum);

#endif
