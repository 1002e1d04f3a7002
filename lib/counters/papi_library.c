#include "lib/counters/papi_library.h"

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <string.h>

#include "lib/util/text.h"
#include "lib/util/trust.h"

/* libpfm's pfm_perf_encode_arg_t and constants; PAPI installs do not all have its headers. */
struct pfm_encoding {
    struct perf_event_attr *attr;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
};

enum {
    PFM_USER_AND_KERNEL = 0x9,
    PFM_PERF_EVENT_EXTENDED = 2,
    X86_ANY_THREAD_BIT = 1 << 21
};

static int (*pfm_encode)(const char *name, int levels, int interface, void *encoding);

static int open_library(struct papi *papi, struct error *why)
{
    char name[512];

    str_format(name, sizeof name, SMETER_PAPI_DIR "libpapi.so.%d.%d",
               PAPI_VERSION_MAJOR(PAPI_VERSION), PAPI_VERSION_MINOR(PAPI_VERSION));
    if (trust_check_if_root(name, why) < 0)
        return FAIL(why, "PAPI cannot be loaded: %s", why->text);
    void *library = dlopen(name, RTLD_LAZY);
    if (!library)
        return FAIL(why, "PAPI cannot be loaded: %s", dlerror());
#define PAPI_BIND(function)                                                                        \
    if (!(*(void **)&papi->function = dlsym(library, "PAPI_" #function)))                          \
        return FAIL(why, "%s lacks PAPI_" #function, name);
    PAPI_FUNCTIONS(PAPI_BIND)
#undef PAPI_BIND
    *(void **)&pfm_encode = dlsym(library, "pfm_get_os_event_encoding");
    return 0;
}

static int initialise(struct papi *papi, struct error *why)
{
    int status = papi->library_init(PAPI_VER_CURRENT);

    if (status != PAPI_VER_CURRENT)
        return FAIL(why, "PAPI did not start: %s", papi->strerror(status));
    int version = papi->get_opt(PAPI_LIB_VERSION, NULL);
    str_format(papi->version, sizeof papi->version, "%d.%d.%d", PAPI_VERSION_MAJOR(version),
               PAPI_VERSION_MINOR(version), PAPI_VERSION_REVISION(version));
    papi->component = papi->get_component_index("perf_event");
    const PAPI_component_info_t *cpu = papi->get_component_info(papi->component);
    if (!cpu)
        return FAIL(why, "this PAPI has no perf_event component");
    if (cpu->disabled)
        return FAIL(why, "PAPI has turned its counters off: %s", cpu->disabled_reason);
    papi->counts_kernel = cpu->available_domains & PAPI_DOM_KERNEL;
    papi->multiplex_init();
    return 0;
}

const struct papi *papi_load(struct error *why)
{
    static struct papi papi;
    static struct error failure;
    static bool tried, works;

    if (!tried)
        works = open_library(&papi, &failure) == 0 && initialise(&papi, &failure) == 0;
    tried = true;
    *why = failure;
    return works ? &papi : NULL;
}

/*
 * Root opens the event on the user's behalf, so the kernel's own limits do not apply. A name can
 * ask for a whole CPU, the sibling hyperthread, a kernel tracepoint or sampling interrupts.
 */
static int check_native(const char *name, struct error *why)
{
    /* libpfm's idea of the structure may be longer than our headers'. */
    union {
        struct perf_event_attr attr;
        char room[512];
    } event = {.room = {0}};
    struct pfm_encoding encoding = {.attr = &event.attr, .size = sizeof encoding, .cpu = -1};
    const struct perf_event_attr *attr = &event.attr;

    if (!pfm_encode || pfm_encode(name, PFM_USER_AND_KERNEL, PFM_PERF_EVENT_EXTENDED, &encoding))
        return FAIL(why, "libpfm cannot encode this event; see `smeter list --native`");
    bool beyond = encoding.cpu >= 0 || attr->type == PERF_TYPE_TRACEPOINT ||
                  attr->type == PERF_TYPE_BREAKPOINT || attr->sample_period || attr->precise_ip ||
                  attr->exclusive;
#if defined(__x86_64__) || defined(__i386__)
    beyond |= attr->type >= PERF_TYPE_RAW && (attr->config & X86_ANY_THREAD_BIT);
#endif
    return beyond ? FAIL(why, "only plain counts of the job's own tasks are allowed") : 0;
}

int papi_resolve(const struct papi *papi, const char *name, int *code, struct error *why)
{
    PAPI_event_info_t info;

    if (papi->event_name_to_code(name, code) != PAPI_OK)
        return FAIL(why, "PAPI knows no such event on this CPU; see `smeter list`");
    if (papi->get_event_component(*code) != papi->component)
        return FAIL(why, "only the CPU core's events can be counted for one task");
    if (!IS_PRESET(*code))
        return check_native(name, why);
    if (papi->get_event_info(*code, &info) != PAPI_OK || info.count == 0)
        return FAIL(why, "PAPI does not have this preset on this CPU");
    return 0;
}
