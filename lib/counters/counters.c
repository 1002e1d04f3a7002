#include "lib/counters/counters.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "lib/counters/papi_set.h"
#include "lib/counters/perf_event.h"
#include "lib/util/file.h"

enum {
    /* What the rest of the process needs, besides one for each task. */
    SPARE_DESCRIPTORS = 32
};

/* A task's slots behind those of its events. */
enum extra {
    /* A task-clock of our own, which shows when the kernel has taken a task's counters away. */
    WITNESS,
    /* Against task prologs. Before Linux 6.2, hardware events are swapped apart from the rest. */
    SOFTWARE_ANCHOR,
    HARDWARE_ANCHOR,
    EXTRA_COUNT
};

struct slot {
    int fd;
    struct count count;
};

struct counters {
    const struct selection *selection;
    const char *fs_root;
    bool routed;
    struct route *routes;
    const struct papi *papi;
    int papi_codes[MAX_EVENTS];
    struct papi_events papi_events;
    size_t task_count;
    int *papi_sets;     /* per task */
    struct slot *slots; /* per task: one for each event, then the extras */
    struct error lost;  /* why a later task could not be given what the first one has */
};

static size_t slots_per_task(const struct counters *c)
{
    return c->selection->event_count + EXTRA_COUNT;
}

static struct slot *slots_of(const struct counters *c, size_t task)
{
    return c->slots + task * slots_per_task(c);
}

static struct slot *extra_of(const struct counters *c, size_t task, enum extra which)
{
    return slots_of(c, task) + c->selection->event_count + which;
}

struct counters *counters_create(const struct selection *selection, size_t task_count,
                                 const char *fs_root)
{
    struct counters *c = calloc(1, sizeof *c);

    if (!c)
        return NULL;
    c->selection = selection;
    c->fs_root = fs_root;
    c->papi_events.codes = c->papi_codes;
    c->routes = calloc(selection->event_count, sizeof *c->routes);
    c->papi_sets = calloc(task_count, sizeof *c->papi_sets);
    c->slots = calloc(task_count * slots_per_task(c), sizeof *c->slots);
    if (!c->routes || !c->papi_sets || !c->slots) {
        counters_destroy(c);
        return NULL;
    }
    c->task_count = task_count;
    for (size_t event = 0; event < selection->event_count; event++)
        error_set(&c->routes[event].why, "no task was started");
    for (size_t task = 0; task < task_count; task++) {
        c->papi_sets[task] = -1;
        for (size_t i = 0; i < slots_per_task(c); i++)
            slots_of(c, task)[i] = (struct slot){-1, COUNT_MISSING};
    }
    return c;
}

void counters_destroy(struct counters *c)
{
    if (!c)
        return;
    for (size_t task = 0; task < c->task_count; task++)
        counters_detach(c, task);
    free(c->routes);
    free(c->papi_sets);
    free(c->slots);
    free(c);
}

/* Keeps the descriptor that proves the route: closing and reopening the first event is slow. */
static void route_to_kernel(struct counters *c, struct route *route, pid_t pid, int *fd)
{
    *fd = perf_event_attach(route->generic, pid, false);
    if (*fd < 0 && (errno == EACCES || errno == EPERM) && !generic_needs_kernel(route->generic)) {
        *fd = perf_event_attach(route->generic, pid, true);
        route->user_only = true;
    }
    if (*fd >= 0)
        route->source = ROUTE_PERF_EVENT;
    else
        perf_event_explain(errno, c->fs_root, &route->why);
}

static bool route_to_papi(struct counters *c, struct route *route, const char *name, pid_t pid)
{
    int *code = &c->papi_codes[c->papi_events.count];
    struct papi_events alone = {code, 1, false};

    c->papi = papi_load(&route->why);
    if (!c->papi || papi_resolve(c->papi, name, code, &route->why) < 0)
        return false;
    if (!c->papi->counts_kernel && generic_needs_kernel(route->generic)) {
        error_set(&route->why, "PAPI counts only user space here");
        return false;
    }
    if (!papi_set_fits(c->papi, &alone, pid, &route->why))
        return false;
    c->papi_events.count++;
    route->source = ROUTE_PAPI;
    route->user_only = !c->papi->counts_kernel;
    return true;
}

static void settle_routes(struct counters *c, size_t task, pid_t pid)
{
    struct error unused;

    for (size_t event = 0; event < c->selection->event_count; event++) {
        const char *name = c->selection->events[event];
        struct route *route = &c->routes[event];

        route->generic = generic_find(name);
        if (!route->generic) {
            route->generic = generic_equivalent(name);
            if (route_to_papi(c, route, name, pid) || !route->generic)
                continue;
            route->fell_back = true;
        }
        route_to_kernel(c, route, pid, &slots_of(c, task)[event].fd);
    }
    if (c->papi_events.count > 1)
        c->papi_events.multiplexed = !papi_set_fits(c->papi, &c->papi_events, pid, &unused);
    c->routed = true;
}

/* Descriptors are handed out lowest first, so the newest shows how many are taken. */
static void leave_descriptors(struct counters *c, size_t task, int newest_fd)
{
    struct rlimit limit;

    if (newest_fd < 0 || getrlimit(RLIMIT_NOFILE, &limit) < 0 ||
        (rlim_t)newest_fd + (c->task_count - task) + SPARE_DESCRIPTORS < limit.rlim_cur)
        return;
    counters_detach(c, task);
    error_set(&c->lost,
              "each event of each task needs a descriptor, and there is a limit of %ju open "
              "files; count fewer events",
              (uintmax_t)limit.rlim_cur);
}

static void anchor(struct counters *c, size_t task, pid_t pid)
{
    const struct route *end = c->routes + c->selection->event_count;

    extra_of(c, task, SOFTWARE_ANCHOR)->fd = perf_event_anchor(generic_find("task-clock"), pid);
    for (const struct route *route = c->routes; route < end; route++) {
        if (route->source == ROUTE_PERF_EVENT && route->generic->type != PERF_TYPE_SOFTWARE) {
            extra_of(c, task, HARDWARE_ANCHOR)->fd = perf_event_anchor(route->generic, pid);
            return;
        }
    }
}

void counters_attach(struct counters *c, size_t task, pid_t pid)
{
    if (!c->routed)
        settle_routes(c, task, pid);
    for (size_t event = 0; event < c->selection->event_count; event++) {
        const struct route *route = &c->routes[event];
        struct slot *slot = &slots_of(c, task)[event];

        if (route->source != ROUTE_PERF_EVENT || slot->fd >= 0)
            continue;
        slot->fd = perf_event_attach(route->generic, pid, route->user_only);
        if (slot->fd < 0)
            perf_event_explain(errno, c->fs_root, &c->lost);
    }
    if (c->papi_events.count)
        c->papi_sets[task] = papi_set_attach(c->papi, &c->papi_events, pid, &c->lost);
    anchor(c, task, pid);
    extra_of(c, task, WITNESS)->fd = perf_event_attach(generic_find("task-clock"), pid, true);
    leave_descriptors(c, task, extra_of(c, task, WITNESS)->fd);
}

void counters_detach(struct counters *c, size_t task)
{
    for (size_t i = 0; i < slots_per_task(c); i++) {
        struct slot *slot = &slots_of(c, task)[i];
        file_close(&slot->fd);
        slot->count = COUNT_MISSING;
    }
    papi_set_destroy(c->papi, c->papi_sets[task]);
    c->papi_sets[task] = -1;
}

void counters_start(struct counters *c)
{
    for (size_t task = 0; task < c->task_count; task++) {
        if (c->papi_sets[task] >= 0 && c->papi->start(c->papi_sets[task]) != PAPI_OK) {
            papi_set_destroy(c->papi, c->papi_sets[task]);
            c->papi_sets[task] = -1;
        }
    }
}

void counters_read(struct counters *c, size_t task)
{
    struct count from_papi[MAX_EVENTS];
    size_t next = 0;

    extra_of(c, task, WITNESS)->count = perf_event_read(extra_of(c, task, WITNESS)->fd);
    papi_set_read(c->papi, &c->papi_events, c->papi_sets[task], from_papi);
    for (size_t event = 0; event < c->selection->event_count; event++) {
        struct slot *slot = &slots_of(c, task)[event];
        if (c->routes[event].source == ROUTE_PAPI)
            slot->count = from_papi[next++];
        else if (slot->fd >= 0)
            slot->count = perf_event_read(slot->fd);
    }
}

const struct route *counters_route(const struct counters *c, size_t event)
{
    return &c->routes[event];
}

struct count counters_count(const struct counters *c, size_t task, size_t event)
{
    return slots_of(c, task)[event].count;
}

double counters_witnessed_s(const struct counters *c, size_t task)
{
    return extra_of(c, task, WITNESS)->count.value / 1e9;
}

const char *counters_papi_version(const struct counters *c)
{
    return c->papi ? c->papi->version : NULL;
}

void counters_note_routes(const struct counters *c, struct notes *notes)
{
    for (size_t event = 0; event < c->selection->event_count; event++) {
        const struct route *route = &c->routes[event];
        const char *name = c->selection->events[event];

        if (route->source == ROUTE_NONE) {
            notes_add_for(notes, NOTE_UNAVAILABLE, ABOUT_COUNTERS, name, "not counted: %s",
                          route->why.text);
            continue;
        }
        if (route->fell_back)
            notes_add_for(notes, NOTE_FALLBACK, ABOUT_COUNTERS, name,
                          "counted through perf_event_open, since %s", route->why.text);
        if (route->user_only && !generic_counts_nanoseconds(route->generic))
            notes_add_for(notes, NOTE_USER_ONLY, ABOUT_COUNTERS, name,
                          "user space only, as kernel.perf_event_paranoid is above 1");
    }
    if (*c->lost.text)
        notes_add(notes, NOTE_UNAVAILABLE, ABOUT_COUNTERS, "some tasks are not counted: %s",
                  c->lost.text);
}

void counters_note_counts(const struct counters *c, struct notes *notes)
{
    for (size_t event = 0; event < c->selection->event_count; event++) {
        const char *name = c->selection->events[event];
        bool scaled = false;
        bool missing = false;

        for (size_t task = 0; task < c->task_count; task++) {
            scaled |= counters_count(c, task, event).scaled;
            missing |= isnan(counters_count(c, task, event).value);
        }
        if (scaled)
            notes_add_for(notes, NOTE_MULTIPLEXED, ABOUT_COUNTERS, name,
                          "scaled up, since the events took turns on the counters");
        if (missing && c->routes[event].source != ROUTE_NONE)
            notes_add_for(notes, NOTE_UNAVAILABLE, ABOUT_COUNTERS, name,
                          "no count for a task that did not start, or where the event may never "
                          "have had a turn on a counter");
    }
}
