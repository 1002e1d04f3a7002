#include "lib/util/process.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/sysroot.h"
#include "lib/util/text.h"

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    PARENT_FIELD = 4,
    FLAGS_FIELD = 9,
    FORKED_WITHOUT_EXEC = 0x40
};

bool process_file(pid_t pid, const char *name, char *out, size_t size)
{
    char dir[32];

    str_format(dir, sizeof dir, "/proc/%d", (int)pid);
    return attribute_string(dir, name, out, size);
}

bool process_read(pid_t pid, struct process *process)
{
    uint64_t fields[FLAGS_FIELD + 1];
    char stat[1024];

    if (!process_file(pid, "stat", stat, sizeof stat))
        return false;
    /* The name comes first, and may hold anything. */
    char *next = strrchr(stat, ')');
    if (!next || strlen(next) < 4)
        return false;
    next += 3;
    for (int field = PARENT_FIELD; field <= FLAGS_FIELD; field++)
        fields[field] = strtoull(next, &next, 10);
    process->parent = (pid_t)fields[PARENT_FIELD];
    process->has_execed = !(fields[FLAGS_FIELD] & FORKED_WITHOUT_EXEC);
    return true;
}
