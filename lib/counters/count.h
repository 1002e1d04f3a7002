/* One event's count for one task. */
#ifndef SMETER_COUNTERS_COUNT_H
#define SMETER_COUNTERS_COUNT_H

#include <math.h>
#include <stdbool.h>

struct count {
    double value;   /* NAN: not measured */
    double running; /* the share of the time that the event was counting; NAN where hidden */
    bool scaled;    /* extrapolated from that share */
};

#define COUNT_MISSING ((struct count){NAN, NAN, false})

#endif
