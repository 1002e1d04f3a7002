/* A live process, which is in the real /proc whatever machine the sensors replay. */
#ifndef SMETER_UTIL_PROCESS_H
#define SMETER_UTIL_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct process {
    pid_t parent;
    bool has_execed; /* since it was forked */
};

bool process_read(pid_t pid, struct process *process);

/* The text of /proc/PID/NAME. */
bool process_file(pid_t pid, const char *name, char *out, size_t size);

#endif
