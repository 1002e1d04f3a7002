#include "lib/counters/papi_set.h"

#include "lib/counters/selection.h"

/* Without a PMU these calls fail while later ones succeed, and would count the caller instead. */
static int point_at(const struct papi *papi, int set, pid_t pid, bool multiplexed)
{
    PAPI_option_t inherit = {.inherit = {.eventset = set, .inherit = PAPI_INHERIT_ALL}};
    PAPI_option_t domain = {.domain = {.eventset = set, .domain = PAPI_DOM_USER}};
    int status = papi->assign_eventset_component(set, papi->component);

    if (papi->counts_kernel)
        domain.domain.domain |= PAPI_DOM_KERNEL;
    if (status == PAPI_OK)
        status = papi->set_opt(PAPI_DOMAIN, &domain);
    if (status == PAPI_OK)
        status = papi->attach(set, (unsigned long)pid);
    if (status == PAPI_OK)
        status = papi->set_opt(PAPI_INHERIT, &inherit);
    if (status == PAPI_OK && multiplexed)
        status = papi->set_multiplex(set);
    return status;
}

int papi_set_attach(const struct papi *papi, const struct papi_events *events, pid_t pid,
                    struct error *why)
{
    int set = PAPI_NULL;
    int status = papi->create_eventset(&set);

    if (status != PAPI_OK)
        return FAIL(why, "PAPI cannot make an event set: %s", papi->strerror(status));
    status = point_at(papi, set, pid, events->multiplexed);
    if (status != PAPI_OK)
        error_set(why, "PAPI cannot attach to a process here (%s)",
                  status == PAPI_ENOEVNT ? "no hardware counters" : papi->strerror(status));
    for (size_t i = 0; i < events->count && status == PAPI_OK; i++) {
        status = papi->add_event(set, events->codes[i]);
        if (status != PAPI_OK)
            error_set(why, "PAPI cannot count it here: %s", papi->strerror(status));
    }
    if (status == PAPI_OK)
        return set;
    papi_set_destroy(papi, set);
    return -1;
}

bool papi_set_fits(const struct papi *papi, const struct papi_events *events, pid_t pid,
                   struct error *why)
{
    int set = papi_set_attach(papi, events, pid, why);

    papi_set_destroy(papi, set);
    return set >= 0;
}

void papi_set_read(const struct papi *papi, const struct papi_events *events, int set,
                   struct count *counts)
{
    long long values[MAX_EVENTS];
    bool readable = set >= 0 && papi->read(set, values) == PAPI_OK;

    for (size_t i = 0; i < events->count; i++) {
        /*
         * PAPI hides how long a multiplexed event ran, and gives 0 for one that never did. A
         * preset that is the difference of two such events can come out negative.
         */
        if (!readable || values[i] < 0 || (events->multiplexed && values[i] == 0))
            counts[i] = COUNT_MISSING;
        else
            counts[i] = (struct count){.value = (double)values[i],
                                       .running = events->multiplexed ? NAN : 1,
                                       .scaled = events->multiplexed};
    }
}

void papi_set_destroy(const struct papi *papi, int set)
{
    long long values[MAX_EVENTS];

    if (set < 0)
        return;
    papi->stop(set, values);
    papi->cleanup_eventset(set);
    papi->destroy_eventset(&set);
}
