/*
 * PAPI, loaded on first use. Loading and starting it costs more than all the rest of a launch,
 * and most requests name only generic events. Use it from one thread.
 */
#ifndef SMETER_COUNTERS_PAPI_LIBRARY_H
#define SMETER_COUNTERS_PAPI_LIBRARY_H

#include <papi.h>
#include <stdbool.h>

#include "lib/util/error.h"

#define PAPI_FUNCTIONS(X)                                                                          \
    X(add_event)                                                                                   \
    X(assign_eventset_component)                                                                   \
    X(attach)                                                                                      \
    X(cleanup_eventset)                                                                            \
    X(create_eventset)                                                                             \
    X(destroy_eventset)                                                                            \
    X(enum_cmp_event)                                                                              \
    X(event_name_to_code)                                                                          \
    X(get_component_index)                                                                         \
    X(get_component_info)                                                                          \
    X(get_event_component)                                                                         \
    X(get_event_info)                                                                              \
    X(get_opt)                                                                                     \
    X(library_init)                                                                                \
    X(multiplex_init)                                                                              \
    X(read)                                                                                        \
    X(set_multiplex)                                                                               \
    X(set_opt)                                                                                     \
    X(start)                                                                                       \
    X(stop)                                                                                        \
    X(strerror)

struct papi {
#define PAPI_MEMBER(name) __typeof__(PAPI_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    PAPI_FUNCTIONS(PAPI_MEMBER)
#undef PAPI_MEMBER
    int component;      /* the CPU's */
    bool counts_kernel; /* whether it lets this process count kernel mode too */
    char version[24];
};

/* NULL, with the reason, when PAPI is missing or has turned its CPU counters off. */
const struct papi *papi_load(struct error *why);

/* Finds a preset or native event, refusing those that would see more than one process. */
int papi_resolve(const struct papi *papi, const char *name, int *code, struct error *why);

#endif
