/* state_dir: the few things that outlive a step on its node. Only root writes there. */
#ifndef SMETER_SPANK_STATE_DIR_H
#define SMETER_SPANK_STATE_DIR_H

#include "lib/config/config.h"

/* A node's name is in each file's, since several slurmd can share one machine. */
#define STATE_CORES_FILE "node.%s.cores" /* node */
#define STATE_JOB_FILES "job.%s.%s.%s"   /* job, node, what */

/* Opens the directory, making it if needed. Refuses one that others can change. */
int state_dir_open(const struct config *config, struct error *err);

/* Removes the files whose names match a glob pattern. */
void state_dir_remove(const struct config *config, const char *pattern);

#endif
