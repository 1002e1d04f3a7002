/*
 * smeter-slurm-query: asks the controller what SPANK does not say. It is a program of its own so
 * that a slow controller, or a fatal() inside libslurm, cannot reach slurmstepd or the monitor.
 */
#include <slurm/slurm.h>
#include <stdio.h>
#include <string.h>

/* The cores that S_JOB_ALLOC_CORES counts in, less those kept for the system. */
static int print_cores(char *node)
{
    node_info_msg_t *reply = NULL;

    if (slurm_load_node_single(&reply, node, SHOW_ALL) != SLURM_SUCCESS || reply->record_count != 1)
        return 1;
    const node_info_t *info = reply->node_array;
    printf("%d\n", info->sockets * info->cores - info->core_spec_cnt);
    slurm_free_node_info_msg(reply);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3 || strcmp(argv[1], "cores") != 0) {
        fputs("smeter-slurm-query is started by smeter's monitor, not by hand\n", stderr);
        return 2;
    }
    slurm_init(NULL);
    return print_cores(argv[2]);
}
