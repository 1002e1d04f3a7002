/* Counting a generic event through perf_event_open. */
#ifndef SMETER_COUNTERS_PERF_EVENT_H
#define SMETER_COUNTERS_PERF_EVENT_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "lib/counters/count.h"
#include "lib/counters/generic.h"
#include "lib/util/error.h"

/* The bare system call, close-on-exec. */
int perf_event_open(struct perf_event_attr *attr, pid_t pid, int cpu);

/* Counts `pid` and its future threads and children from its next exec on. Returns a descriptor. */
int perf_event_attach(const struct generic_event *event, pid_t pid, bool user_only);

/*
 * An event that never counts and is not inherited. Without one, the kernel may swap the events of
 * `pid` for its child's, and after two children have called exec, its own exec may start nothing.
 */
int perf_event_anchor(const struct generic_event *event, pid_t pid);

struct count perf_event_read(int fd);

/* Scales a raw count up to the time that the event was enabled. */
struct count perf_event_scale(uint64_t raw, uint64_t enabled_ns, uint64_t running_ns);

/* Says why opening an event failed with `cause`, and the fix. */
void perf_event_explain(int cause, const char *fs_root, struct error *why);

#endif
