/*
 * What one call of sbatch is to do. It is stored as _campaign/jobs/NUMBER.json before the call, and
 * the job's name ends in the plan's token and that number, so no job can be lost sight of.
 */
#ifndef SMETER_TOOLS_PLAN_SUBMISSION_H
#define SMETER_TOOLS_PLAN_SUBMISSION_H

#include "tools/plan/worker.h"

struct submission {
    unsigned number;
    struct errand *errands; /* all of one stage */
    size_t errand_count;
    bool is_array; /* a task for each errand; else one job does them in order */
    bool has_plugin;
    double time_limit_s;
    char *node; /* the one that it is tied to, or NULL */
};

/* Gives it the first free number from `number` on. */
int submission_save(struct submission *submission, const struct campaign *campaign,
                    struct error *err);

/* Call submission_free in any case. */
int submission_load(struct submission *submission, const struct campaign *campaign, unsigned number,
                    struct error *err);
void submission_free(struct submission *submission);

/* For one that Slurm refused. */
void submission_remove(const struct submission *submission, const struct campaign *campaign);

/*
 * All errands before the cursor are taken. It is 0 until a task has taken another's errand, after
 * which the array has more tasks than it needs.
 */
size_t submission_cursor(const struct submission *submission, const struct campaign *campaign);
void submission_set_cursor(const struct submission *submission, const struct campaign *campaign,
                           size_t cursor);

/* Whether anything was ever submitted. */
bool submission_exists(const struct campaign *campaign);

/* Where Slurm's and the workers' own messages go, below the plan's directory. For free(). */
char *submission_log_name(unsigned number);

/* How a submission stands to the others. */
struct precedence {
    unsigned max_running; /* 0 for any number */
    struct text dependency;
};

/* The whole command. With `is_test`, Slurm only says whether it would take it. */
int submission_command(const struct submission *submission, const struct campaign *campaign,
                       const struct precedence *precedence, bool is_test, struct words *argv,
                       struct error *err);

/* The number in the name of a job of this plan; 0 for any other job. */
unsigned submission_number_in(const char *job_name, const struct plan *plan);

#endif
