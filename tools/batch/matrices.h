/* The matrices below a directory. */
#ifndef SMETER_TOOLS_BATCH_MATRICES_H
#define SMETER_TOOLS_BATCH_MATRICES_H

#include "tools/matrix/market.h"
#include "tools/words.h"

struct matrix_file {
    char *path;     /* absolute */
    char *name;     /* its stem; with its folders where two have the same */
    bool has_shape; /* false for a file of another format, which a pattern has chosen */
    struct market_shape shape;
};

struct matrices {
    struct matrix_file *items;
    size_t count;
};

/*
 * Finds *.mtx and *.mtx.gz, or the files whose name or path below `dir` matches one of `patterns`,
 * in the order of their paths. Says which it skips, and why. Call matrices_free in any case.
 */
int matrices_find(struct matrices *matrices, const char *dir, const struct words *patterns,
                  struct error *err);
void matrices_free(struct matrices *matrices);

#endif
