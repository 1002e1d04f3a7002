/* The GPU lines of gres.conf that apply to one node. Slurm has no call that gives them. */
#ifndef SMETER_QUERY_GRES_CONF_H
#define SMETER_QUERY_GRES_CONF_H

#include "lib/util/text.h"

enum {
    MAX_GRES_FILES = 256,
    GRES_TYPE_SIZE = 128
};

struct gres_conf {
    char
        detect[32]; /* AutoDetect in lower case; "off" if not set, "unknown" if a file is missing */
    bool names_cores;
    size_t file_count;
    struct gres_file {
        char type[GRES_TYPE_SIZE];
        char path[512];
        bool is_used;
    } files[MAX_GRES_FILES];
};

/* From beside $SLURM_CONF, which slurmd sets also on a configless node. */
void gres_conf_read(struct gres_conf *conf, const char *node);

#endif
