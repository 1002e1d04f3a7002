/* The counters of a step's tasks: which back end serves each event, and the counts. */
#ifndef SMETER_COUNTERS_COUNTERS_H
#define SMETER_COUNTERS_COUNTERS_H

#include <sys/types.h>

#include "lib/counters/count.h"
#include "lib/counters/generic.h"
#include "lib/counters/selection.h"
#include "lib/result/notes.h"

enum counter_source {
    ROUTE_NONE,
    ROUTE_PERF_EVENT,
    ROUTE_PAPI
};

/* How one event is counted. */
struct route {
    enum counter_source source;
    const struct generic_event *generic; /* its equivalent, if it has one */
    bool user_only;
    bool fell_back;   /* meant for PAPI, which could not */
    struct error why; /* why it is not counted, or fell back */
};

struct counters;

/* `selection` and `fs_root` must outlive the result. */
struct counters *counters_create(const struct selection *selection, size_t task_count,
                                 const char *fs_root);
void counters_destroy(struct counters *counters);

/* The process must not have called exec yet. The first call settles the routes. */
void counters_attach(struct counters *counters, size_t task, pid_t pid);

/* Gives up on a task, whose counts are then missing. */
void counters_detach(struct counters *counters, size_t task);

/* Call just before the tasks are let go. */
void counters_start(struct counters *counters);

/* Brings a task's counts up to date. */
void counters_read(struct counters *counters, size_t task);

const struct route *counters_route(const struct counters *counters, size_t event);
struct count counters_count(const struct counters *counters, size_t task, size_t event);

/* The CPU time that the task's counters were there for; NAN if unknown. */
double counters_witnessed_s(const struct counters *counters, size_t task);

/* NULL unless PAPI was needed. */
const char *counters_papi_version(const struct counters *counters);

/* What is known before the run: events that cannot be counted, and fallbacks. */
void counters_note_routes(const struct counters *counters, struct notes *notes);

/* What only the counts show: scaling, and events that never ran. */
void counters_note_counts(const struct counters *counters, struct notes *notes);

#endif
