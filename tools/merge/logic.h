/* One of Tensile's logic files: which solution is the fastest for each size. */
#ifndef SMETER_TOOLS_MERGE_LOGIC_H
#define SMETER_TOOLS_MERGE_LOGIC_H

#include "tools/merge/tree.h"

/* The items of the file's list. Those from LOGIC_TILES on may be absent. */
enum {
    LOGIC_VERSION,
    LOGIC_SCHEDULE,
    LOGIC_ARCHITECTURE,
    LOGIC_DEVICES,
    LOGIC_PROBLEM_TYPE,
    LOGIC_SOLUTIONS,
    LOGIC_INDEX_ORDER,
    LOGIC_TABLE,  /* [size, [solution's position, performance]] */
    LOGIC_RANGES, /* [threshold, child], where a child is such a list or a position */
    LOGIC_TILES,  /* {LOGIC_TILES_KEY: [position, ...]} */
    LOGIC_METRIC,
    LOGIC_FP16_VARIANT,
    LOGIC_DISTANCE,
    LOGIC_FP16_ROUNDING
};

#define LOGIC_TILES_KEY "TileSelectionIndices"

struct logic {
    const char *path;
    const struct node *root;
};

/* Whether the file has that shape, and each position names a solution. The rest relies on it. */
int logic_check(const struct logic *logic, struct error *err);

/* Whether two files are for one architecture and problem type, and measured alike. */
int logic_check_pair(const struct logic *first, const struct logic *other, struct error *err);

/* An item that is a list, or an empty list. For LOGIC_TILES it is the list of positions. */
const struct node *logic_list(const struct logic *logic, size_t item);

/* Of an entry of the table. Higher is better. */
double logic_performance(const struct node *entry);

#endif
