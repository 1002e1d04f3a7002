/* From a config and the options to a plan, with a run for each part. */
#ifndef SMETER_TOOLS_SHARD_JOB_H
#define SMETER_TOOLS_SHARD_JOB_H

#include "tools/plan/options.h"

/* In the worker's command. */
#define JOB_CONFIG "{config}"
#define JOB_DIR "{dir}"
#define JOB_PART "{part}"

struct job {
    struct plan_options options;
    const char *path;
    struct words command;
    const char *list, *cost; /* NULL for Tensile's config */
    const char *merge;       /* may be NULL */
    struct words gpus;       /* as typed */
    unsigned parts;          /* 0 for one a GPU */
};

/* Prints, and returns an exit status. */
int job_run(struct job *job);

#endif
