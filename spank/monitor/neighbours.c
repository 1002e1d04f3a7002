/* How much of the node is the job's, and whether other jobs are on it. */
#include <string.h>

#include "lib/config/state_dir.h"
#include "lib/util/file.h"
#include "lib/util/parse.h"
#include "spank/monitor/monitor.h"

enum {
    CORES_KEPT_S = 3600,
    CORES_WAIT_S = 2,
    MAX_OTHER_JOBS = 1024,
    MAX_SOCKET_LIST_BYTES = 16 << 20
};

/*
 * Slurm's cores need not be the hardware's: a node declared with only CPUs= has one a thread. The
 * answer is kept, so that the controller hears from a node once an hour and not once a step.
 */
void neighbours_find_node_cores(struct order *order, int state_fd)
{
    const char *const question[3] = {"cores", order->job.node};
    char name[NAME_MAX + 1];
    struct text answer = {0};
    uint64_t cores;

    str_format(name, sizeof name, STATE_CORES_FILE, order->job.node);
    if (query_slurm(state_fd, name, CORES_KEPT_S, question, CORES_WAIT_S, &answer) == 0 &&
        scan_unsigned(text_str(&answer), &cores))
        order->job.node_cores = (unsigned)cores;
    text_free(&answer);
}

/* Each running step listens on a socket NODE_JOB.STEP in the spool directory. */
static bool job_of_socket(const char *name, const char *node, uint64_t *job)
{
    if (!str_starts(name, node) || name[strlen(node)] != '_')
        return false;
    const char *rest = scan_unsigned(name + strlen(node) + 1, job);
    return rest && *rest == '.';
}

/* A slurmstepd that was killed leaves its socket's file behind, for good. */
static bool is_listening(const char *name, struct text *sockets)
{
    char ending[NAME_MAX + 3];

    if (!sockets->length)
        file_load("/proc/net/unix", MAX_SOCKET_LIST_BYTES, sockets);
    str_format(ending, sizeof ending, "/%s\n", name);
    return !sockets->length || strstr(text_str(sockets), ending);
}

void neighbours_count(void *context)
{
    struct order *order = context;
    uint64_t jobs[MAX_OTHER_JOBS + 1];
    struct text sockets = {0};
    unsigned count = 1;

    if (!order->spool || !parse_unsigned(order->job.id, &jobs[0]))
        return;
    rewinddir(order->spool);
    for (const struct dirent *entry; count < COUNT_OF(jobs) && (entry = readdir(order->spool));) {
        bool is_new = job_of_socket(entry->d_name, order->job.node, &jobs[count]);
        for (unsigned i = 0; i < count && is_new; i++)
            is_new = jobs[i] != jobs[count];
        count += is_new && is_listening(entry->d_name, &sockets);
    }
    if (count - 1 > order->job.other_jobs)
        order->job.other_jobs = count - 1;
    text_free(&sockets);
}
