/*
 * What a batch's runs call on their nodes, as `smeter batch FLAG ...`. Stored plans name these
 * flags, so they have to stay. Each returns an exit status.
 */
#ifndef SMETER_TOOLS_BATCH_HOOKS_H
#define SMETER_TOOLS_BATCH_HOOKS_H

/* Prints the tag nnz=N. */
#define HOOK_COUNT_FLAG "--count-nonzeros"
int hook_count_nonzeros(const char *matrix);

/* Writes DIR/STEM.json, the program's result with the try's measurements, and DIR/STEM.output. */
#define HOOK_EXPORT_FLAG "--export-try"
int hook_export_try(const char *try_dir, const char *dir, const char *stem);

#endif
