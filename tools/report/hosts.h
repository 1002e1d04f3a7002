/* Slurm's lists of hosts, such as n[01-03,07],gpu5. */
#ifndef SMETER_TOOLS_REPORT_HOSTS_H
#define SMETER_TOOLS_REPORT_HOSTS_H

#include "tools/words.h"

enum {
    HOSTS_MAX = 200000
};

/* Adds each name. False if the list is malformed, or has more than HOSTS_MAX. */
bool hosts_expand(const char *list, struct words *names);

#endif
