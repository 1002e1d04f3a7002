/* Questions to Slurm, through its commands: the tools are not tied to one release. */
#ifndef SMETER_TOOLS_PLAN_SLURM_H
#define SMETER_TOOLS_PLAN_SLURM_H

#include "tools/plan/plan.h"

/* Runs a command from PATH and collects stdout. Fails with its stderr if its status is not 0. */
int slurm_ask(const struct words *argv, struct text *answer, struct error *err);

/* Adds each name of a list such as "oasis[00-39],login1". Needs no Slurm. */
int slurm_expand_nodes(const char *list, struct words *nodes, struct error *err);

/* Adds all nodes of the partition that the sbatch options choose, or of the default one. */
int slurm_partition_nodes(const struct words *sbatch, struct words *nodes, struct error *err);

#endif
