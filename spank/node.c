/* What happens outside a step: when slurmd starts, and when a job has left the node. */
#include <stdlib.h>

#include "spank/plugin.h"
#include "spank/state_dir.h"

void node_starting(void)
{
    char pattern[NAME_MAX];
    struct error err;
    const struct config *config = settings_config(&err);

    if (!config) {
        slurm_error("smeter: nothing will be measured: %s", err.text);
        return;
    }
    if (config->warnings.length)
        slurm_error("smeter: %.*s", (int)config->warnings.length - 1, config->warnings.data);
    str_format(pattern, sizeof pattern, STATE_CORES_FILE, "*");
    state_dir_remove(config, pattern);
}

void node_job_ended(spank_t spank)
{
    const char *node = getenv("SLURMD_NODENAME");
    char pattern[NAME_MAX];
    struct error unused;
    struct job job;
    uint32_t job_id;
    const struct config *config = settings_config(&unused);

    if (!config || spank_get_item(spank, S_JOB_ID, &job_id))
        return;
    job_set_ids(&job, job_id, 0);
    str_format(pattern, sizeof pattern, STATE_JOB_FILES, job.id, node ? node : "*", "*");
    state_dir_remove(config, pattern);
}
