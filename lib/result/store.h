/*
 * Writes one node's record and trace from a thread of its own, so that a file system that hangs
 * delays neither the sampling nor the job.
 */
#ifndef SMETER_RESULT_STORE_H
#define SMETER_RESULT_STORE_H

#include "lib/util/text.h"

struct store;

/*
 * Starts to prepare DIR/STEM.json; one that is already there is renamed, never lost. A `dir_fd`
 * other than -1 is that directory, already open, and now belongs to the store. A `trace_header`
 * other than NULL also starts DIR/STEM.csv. Returns NULL when out of memory or threads.
 */
struct store *store_open(const char *dir, int dir_fd, const char *stem, const char *trace_header);

/* Both empty the text and return at once. A newer record replaces one that still waits. */
void store_put_record(struct store *store, struct text *record, bool durable);
void store_append_trace(struct store *store, struct text *rows);

/* Waits for all that was handed over. Fails if the directory or the last record did. */
int store_wait(struct store *store, double deadline, struct error *err);

/* Whether any trace rows could not be kept. */
bool store_lost_trace(struct store *store);

/* A writer that is still busy is not waited for; if it ever finishes, it frees the store. */
void store_close(struct store *store);

#endif
