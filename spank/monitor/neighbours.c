/* How much of the node is the job's, and whether other jobs are on it. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "lib/util/file.h"
#include "lib/util/install.h"
#include "lib/util/parse.h"
#include "spank/monitor/monitor.h"
#include "spank/state_dir.h"

enum {
    CORES_KEPT_S = 3600,
    FAILURE_KEPT_S = 60,
    MAX_OTHER_JOBS = 1024
};

static const double QUERY_WAIT_S = 1;

static bool read_kept_cores(int state_fd, const char *name, uint64_t *cores)
{
    int fd = openat(state_fd, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    char content[24];
    struct stat info;
    bool is_fresh = fd >= 0 && fstat(fd, &info) == 0 &&
                    file_pread_string(fd, content, sizeof content) == 0 &&
                    parse_unsigned(content, cores) &&
                    time(NULL) - info.st_mtime < (*cores ? CORES_KEPT_S : FAILURE_KEPT_S);

    file_close(&fd);
    return is_fresh;
}

/*
 * Slurm's cores need not be the hardware's: a node declared with only CPUs= has one a thread. The
 * answer is kept, so that the controller hears from a node once an hour and not once a step.
 */
void neighbours_find_node_cores(struct order *order, int state_fd)
{
    char name[NAME_MAX + 1];
    char program[PATH_MAX];
    const char *const argv[] = {program, "cores", order->job.node, NULL};
    struct text answer = {0};
    struct error unused;
    uint64_t cores = 0;

    str_format(name, sizeof name, STATE_CORES_FILE, order->job.node);
    if (state_fd < 0 || !read_kept_cores(state_fd, name, &cores)) {
        install_path(SMETER_LIBEXEC_DIR "/smeter-slurm-query", program);
        if (child_capture(argv, QUERY_WAIT_S, &answer, &unused) != 0 ||
            !scan_unsigned(text_str(&answer), &cores))
            cores = 0;
        text_free(&answer);
        text_add(&answer, "%u\n", (unsigned)cores);
        if (state_fd >= 0)
            file_replace(state_fd, name, &answer, false);
        text_free(&answer);
    }
    order->job.node_cores = (unsigned)cores;
}

/* Each running step has a socket NODE_JOB.STEP in the spool directory. */
static bool job_of_socket(const char *name, const char *node, uint64_t *job)
{
    if (!str_starts(name, node) || name[strlen(node)] != '_')
        return false;
    const char *rest = scan_unsigned(name + strlen(node) + 1, job);
    return rest && *rest == '.';
}

void neighbours_count(void *context)
{
    struct order *order = context;
    uint64_t jobs[MAX_OTHER_JOBS + 1];
    unsigned count = 1;

    if (!order->spool || !parse_unsigned(order->job.id, &jobs[0]))
        return;
    rewinddir(order->spool);
    for (const struct dirent *entry; count < COUNT_OF(jobs) && (entry = readdir(order->spool));) {
        bool is_new = job_of_socket(entry->d_name, order->job.node, &jobs[count]);
        for (unsigned i = 0; i < count && is_new; i++)
            is_new = jobs[i] != jobs[count];
        count += is_new;
    }
    if (count - 1 > order->job.other_jobs)
        order->job.other_jobs = count - 1;
}
