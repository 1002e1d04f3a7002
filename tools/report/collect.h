/* Finding and loading the records below result directories. */
#ifndef SMETER_TOOLS_REPORT_COLLECT_H
#define SMETER_TOOLS_REPORT_COLLECT_H

#include "lib/result/json.h"

struct records {
    cJSON **items; /* ordered by job, restart, step and node */
    size_t count, capacity;
    size_t damaged; /* each was named on stderr */
};

/* Each path is a directory, searched to any depth, or a record. Returns an exit status. */
int records_collect(struct records *records, char *const *paths, size_t path_count);
void records_free(struct records *records);

/* A field of the record's "job". */
const char *record_job_field(const cJSON *record, const char *field);

bool records_share_job(const cJSON *a, const cJSON *b);
bool records_share_step(const cJSON *a, const cJSON *b);

#endif
