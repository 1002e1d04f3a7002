/* The plan's jobs in Slurm's queue. Runs are followed by their files; the queue is seldom asked. */
#ifndef SMETER_TOOLS_PLAN_JOBS_H
#define SMETER_TOOLS_PLAN_JOBS_H

#include "tools/plan/submission.h"
#include "tools/plan/tracker.h"

enum {
    ANY_LANE = -1
};

struct queued_job {
    struct submission submission;
    char id[24]; /* empty if sbatch did not say */
    size_t stage;
    size_t held;    /* runs that are still to end */
    int lane;       /* under a cap, the jobs of a lane follow one another */
    bool is_ahead;  /* it waits for an earlier stage */
    bool is_listed; /* in the queue's last answer */
    bool is_running, lacks_node;
};

struct jobs {
    struct tracker *tracker;
    struct queued_job *items;
    size_t count;
    bool *waits_for_ready; /* per stage: Slurm has dropped a job of it that was ahead */
    char reason[96];       /* why a job is pending, if none of ours runs */
    double opened_at, poll_due;
    bool has_warned;
};

/* Finds the jobs that earlier drivers have left in the queue. Call jobs_close in any case. */
int jobs_open(struct jobs *jobs, struct tracker *tracker, struct error *err);
void jobs_close(struct jobs *jobs);

/* Takes over the job's submission, and holds its runs. */
void jobs_add(struct jobs *jobs, struct queued_job job, bool is_launched);

/* Notices runs and jobs that have ended. */
void jobs_look(struct jobs *jobs);

/* How many of Slurm's jobs they make up: each array task counts. */
size_t jobs_in_queue(const struct jobs *jobs);

int jobs_cancel_all(struct jobs *jobs, struct error *err);

#endif
