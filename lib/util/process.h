/* A live process, which is in the real /proc whatever machine the sensors replay. */
#ifndef SMETER_UTIL_PROCESS_H
#define SMETER_UTIL_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct process {
    char state; /* as ps shows it */
    pid_t parent;
    bool has_execed; /* since it was forked */
};

bool process_read(pid_t pid, struct process *process);

/* Stopped by a signal, or frozen in a cgroup below `fs_root`: Slurm suspends in either way. */
bool process_is_suspended(pid_t pid, const char *fs_root);

/* The text of /proc/PID/NAME. */
bool process_file(pid_t pid, const char *name, char *out, size_t size);

#endif
