/* A PAPI event set that counts one process with its threads and children. */
#ifndef SMETER_COUNTERS_PAPI_SET_H
#define SMETER_COUNTERS_PAPI_SET_H

#include <sys/types.h>

#include "lib/counters/count.h"
#include "lib/counters/papi_library.h"

struct papi_events {
    int *codes;
    size_t count;
    bool multiplexed;
};

/* Returns the set, stopped; or -1 with the reason. */
int papi_set_attach(const struct papi *papi, const struct papi_events *events, pid_t pid,
                    struct error *why);

/* Whether such a set can be made for `pid`. */
bool papi_set_fits(const struct papi *papi, const struct papi_events *events, pid_t pid,
                   struct error *why);

/* Fills one count per event, in order. */
void papi_set_read(const struct papi *papi, const struct papi_events *events, int set,
                   struct count *counts);

void papi_set_destroy(const struct papi *papi, int set);

#endif
