#include "lib/counters/perf_event.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/util/process.h"
#include "lib/util/sysroot.h"

int perf_event_open(struct perf_event_attr *attr, pid_t pid, int cpu)
{
    attr->size = sizeof *attr;
    return (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int perf_event_attach(const struct generic_event *event, pid_t pid, bool user_only)
{
    struct perf_event_attr attr = {
        .type = event->type,
        .config = event->config,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .exclude_kernel = user_only,
        .exclude_hv = user_only,
    };

    return perf_event_open(&attr, pid, -1);
}

int perf_event_anchor(const struct generic_event *event, pid_t pid)
{
    struct perf_event_attr attr = {
        .type = event->type,
        .config = event->config,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };

    return perf_event_open(&attr, pid, -1);
}

struct count perf_event_scale(uint64_t raw, uint64_t enabled_ns, uint64_t running_ns)
{
    if (running_ns == 0)
        return COUNT_MISSING;
    if (running_ns >= enabled_ns)
        return (struct count){.value = (double)raw, .running = 1};
    double running = (double)running_ns / (double)enabled_ns;
    return (struct count){
        .value = round((double)raw / running), .running = running, .scaled = true};
}

struct count perf_event_read(int fd)
{
    uint64_t fields[3];

    if (read(fd, fields, sizeof fields) != sizeof fields)
        return COUNT_MISSING;
    struct count count = perf_event_scale(fields[0], fields[1], fields[2]);
    count.kernel = (struct kernel_count){fields[0], fields[1], fields[2]};
    return count;
}

static void explain_refusal(const char *fs_root, struct error *why)
{
    char level[16];

    sysroot_read_proc(fs_root, "sys/kernel/perf_event_paranoid", level, sizeof level);
    error_set(why,
              "not permitted, as kernel.perf_event_paranoid is %s%s have an "
              "administrator run `sysctl kernel.perf_event_paranoid=1`",
              *level ? level : "unknown",
              process_is_in_user_namespace() ? " and " USER_NAMESPACE_CAUSE ";"
                                             : "; use srun --perf, or");
}

void perf_event_explain(int cause, const char *fs_root, struct error *why)
{
    if (cause == EACCES || cause == EPERM)
        explain_refusal(fs_root, why);
    else if (cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV || cause == EINVAL)
        error_set(why, "this CPU has no such counter (most virtual machines have none)");
    else
        error_set(why, "perf_event_open failed: %s", strerror(cause));
}
