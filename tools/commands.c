#include "tools/commands.h"

#include <string.h>

#include "tools/cli.h"
#if __has_include("tools/compare/compare.h")
#include "tools/compare/compare.h"
#endif
#if __has_include("tools/batch/batch.h")
#include "tools/batch/batch.h"
#endif
#if __has_include("tools/sweep/sweep.h")
#include "tools/sweep/sweep.h"
#endif
#if __has_include("tools/shard/shard.h")
#include "tools/shard/shard.h"
#endif
#if __has_include("tools/merge/merge.h")
#include "tools/merge/merge.h"
#endif
#if __has_include("tools/campaign/command.h")
#include "tools/campaign/command.h"
#endif
#if __has_include("tools/calibrate/calibrate.h")
#include "tools/calibrate/calibrate.h"
#endif
#if __has_include("tools/model/command.h")
#include "tools/model/command.h"
#endif
#if __has_include("tools/model/advise.h")
#include "tools/model/advise.h"
#endif
#if __has_include("tools/mark/mark.h")
#include "tools/mark/mark.h"
#endif

#include "tools/suggest.h"

static const struct command_info commands[] = {
    {"run", command_run, "measure a command, without Slurm"},
    {"list", command_list, "show what can be measured on this machine"},
    {"doctor", command_doctor, "find GPU settings that were left behind, and put them back"},
    {"report", command_report,
     "turn result directories into a table, CSV, JSON, HTML or a timeline"},
#if __has_include("tools/compare/compare.h")
    {"compare", command_compare, "say what changed between two result directories"},
#endif
#if __has_include("tools/batch/batch.h")
    {"batch", command_batch, "measure a run for each matrix of a directory"},
#endif
#if __has_include("tools/sweep/sweep.h")
    {"sweep", command_sweep, "measure programs across GPU clocks and power caps"},
#endif
#if __has_include("tools/shard/shard.h")
    {"shard", command_shard, "split one tuning job across GPUs"},
#endif
#if __has_include("tools/merge/merge.h")
    {"merge", command_merge, "join directories of Tensile's logic files"},
#endif
#if __has_include("tools/campaign/command.h")
    {"campaign", command_campaign, "run a YAML campaign; show, resume or cancel any campaign"},
#endif
#if __has_include("tools/calibrate/calibrate.h")
    {"calibrate", command_calibrate, "measure dgemm on each core of some nodes"},
#endif
#if __has_include("tools/model/command.h")
    {"model", command_model, "fit a model to measurements, or predict with one"},
#endif
#if __has_include("tools/model/advise.h")
    {"advise", command_advise, "name the --gpu-freq to use"},
#endif
#if __has_include("tools/mark/mark.h")
    {"mark", command_mark, "begin or end a region, from a script"},
#endif
};

const struct command_info *command_find(const char *name, struct error *err)
{
    struct words names = {0};

    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        words_add(&names, commands[i].name);
    error_set(err, "unknown command '%.64s'; %s", name, suggest(name, &names).text);
    words_free(&names);
    return NULL;
}

void commands_print(FILE *out)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-11s%s\n", commands[i].name, commands[i].help);
}
