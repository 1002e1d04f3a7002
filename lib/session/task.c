#include "lib/session/task.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/util/file.h"
#include "lib/util/parse.h"
#include "lib/util/sysroot.h"

enum {
    FORKED_WITHOUT_EXEC = 0x40, /* PF_FORKNOEXEC in /proc/PID/stat */
    STATUS_BYTES = 8192,
    MAX_DESCENDANTS = 64,
    LAUNCHER_GROWTH_KIB = 1024
};

/* A live process is always in the real /proc, whatever machine the sensors replay. */
static bool read_proc(pid_t pid, const char *name, char *out, size_t size)
{
    char dir[32];

    str_format(dir, sizeof dir, "/proc/%d", (int)pid);
    return attribute_string(dir, name, out, size);
}

static bool read_stat(pid_t pid, pid_t *parent, bool *has_execed)
{
    char stat[512];

    if (!read_proc(pid, "stat", stat, sizeof stat))
        return false;
    /* After the name: state, parent, group, session, terminal, its group, flags. */
    char *next = strrchr(stat, ')');
    if (!next || strlen(next) < 4)
        return false;
    next += 3;
    *parent = (pid_t)strtol(next, &next, 10);
    for (int skipped = 0; skipped < 4; skipped++)
        strtol(next, &next, 10);
    *has_execed = !(strtoul(next, NULL, 10) & FORKED_WITHOUT_EXEC);
    return true;
}

static double peak_kib(const char *status)
{
    char value[32];
    uint64_t kib;

    proc_field(status, "VmHWM", value, sizeof value);
    return scan_unsigned(value, &kib) ? (double)kib : NAN;
}

void task_init(struct task *task)
{
    *task = (struct task){.pidfd = -1, .umask = -1, .peak_rss_kib = NAN};
}

void task_free(struct task *task)
{
    file_close(&task->pidfd);
    text_free(&task->cpus);
}

void task_watch(struct task *task, unsigned rank, pid_t pid)
{
    task->rank = rank;
    task->pid = pid;
#ifdef SYS_pidfd_open
    task->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
#endif
}

bool task_is_waiting(const struct task *task, pid_t parent)
{
    pid_t actual;
    bool has_execed;

    return read_stat(task->pid, &actual, &has_execed) && actual == parent && !has_execed;
}

void task_inspect(struct task *task)
{
    char status[STATUS_BYTES];
    char value[2048];

    if (!read_proc(task->pid, "status", status, sizeof status))
        return;
    if (proc_field(status, "Cpus_allowed_list", value, sizeof value))
        text_add(&task->cpus, "%s", value);
    if (proc_field(status, "Umask", value, sizeof value))
        task->umask = (int)strtol(value, NULL, 8);
    task->launcher_rss_kib = fmax(0, peak_kib(status));
}

void task_sample_memory(struct task *task)
{
    pid_t queue[MAX_DESCENDANTS] = {task->pid};
    size_t count = 1;
    pid_t parent;

    if (!task->has_execed &&
        !(read_stat(task->pid, &parent, &task->has_execed) && task->has_execed))
        return;
    for (size_t i = 0; i < count; i++) {
        char content[STATUS_BYTES];
        char name[48];
        uint64_t child;

        if (read_proc(queue[i], "status", content, sizeof content))
            task->peak_rss_kib = fmax(task->peak_rss_kib, peak_kib(content));
        str_format(name, sizeof name, "task/%d/children", (int)queue[i]);
        read_proc(queue[i], name, content, sizeof content);
        for (const char *next = content;
             count < MAX_DESCENDANTS && (next = scan_unsigned(next + strspn(next, " "), &child));)
            queue[count++] = (pid_t)child;
    }
}

void task_set_status(struct task *task, int status, long max_rss_kib)
{
    task->status = status;
    task->has_status = true;
    if ((double)max_rss_kib > task->launcher_rss_kib + LAUNCHER_GROWTH_KIB) {
        task->peak_rss_kib = fmax(task->peak_rss_kib, (double)max_rss_kib);
        task->peak_is_exact = true;
    }
}
