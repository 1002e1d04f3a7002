/*
 * Slurm listens on the address of the host's name. Where that is not a loopback address, the
 * private cluster preloads this, so that nothing of it can be reached from the network.
 */
#include <stdio.h>
#include <unistd.h>

int gethostname(char *name, size_t len)
{
    snprintf(name, len, "localhost");
    return 0;
}
