/* libFuzzer's entry. tests/fuzz/run names the target in $FUZZ_TARGET, and its $FUZZ_SCRATCH. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/targets.h"

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    abort();
}

/* Slurm's own parser of host lists leaks on a malformed range. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libslurm";
}

static const struct fuzz_target *start(void)
{
    const char *name = getenv("FUZZ_TARGET");
    const char *scratch = getenv("FUZZ_SCRATCH");

    for (const struct fuzz_target *target = fuzz_targets; name && scratch && target->name;
         target++) {
        if (strcmp(target->name, name) == 0) {
            fuzz_enter(scratch);
            return target;
        }
    }
    fputs(
        "set FUZZ_TARGET to a name in tests/fuzz/corpus, and FUZZ_SCRATCH to an empty directory\n",
        stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const struct fuzz_target *target;

    if (!target)
        target = start();
    fuzz_run(target, bytes, size);
    return 0;
}
