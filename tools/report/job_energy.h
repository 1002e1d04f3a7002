/* A job's energy. Its steps share each node's meter, so those that overlap must not be added. */
#ifndef SMETER_TOOLS_REPORT_JOB_ENERGY_H
#define SMETER_TOOLS_REPORT_JOB_ENERGY_H

#include "lib/result/json.h"

struct job_energy {
    double energy_j; /* NAN if no step has a figure, or their scopes differ */
    const char *scope;
    bool is_estimate;
    bool is_prorated; /* steps overlapped in part, and the overlap was taken out by time */
    bool is_partial;  /* some step outside the others has no figure */
};

struct job_energy job_energy(cJSON *const *records, size_t count);

#endif
