#include "tools/plan/jobs.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/util/clock.h"
#include "tools/cli.h"
#include "tools/memory.h"
#include "tools/plan/slurm.h"

static const double MIN_POLL_S = 3;
static const double MAX_POLL_S = 60;

enum {
    /* An array's tasks start in order, so those behind such a stretch need no look. */
    UNSTARTED_STRETCH = 16
};

static struct queued_job *find(struct jobs *jobs, unsigned number)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->items[i].submission.number == number)
            return &jobs->items[i];
    return NULL;
}

static void count_held(const struct jobs *jobs, struct queued_job *job)
{
    job->held = 0;
    for (size_t i = 0; i < job->submission.errand_count; i++)
        job->held += tracker_holds(jobs->tracker, job->submission.errands[i]);
}

void jobs_add(struct jobs *jobs, struct queued_job job, bool is_launched)
{
    const struct plan *plan = jobs->tracker->campaign->plan;

    for (size_t i = 0; i < job.submission.errand_count; i++)
        tracker_hold(jobs->tracker, job.submission.errands[i], is_launched);
    job.stage = (size_t)(plan_locate(plan, job.submission.errands[0].run).planned - plan->stages);
    count_held(jobs, &job);
    *APPEND(jobs->items, jobs->count) = job;
}

/* A line is ID|STATE|REASON|NAME. Returns false if it is ours, and its submission is unreadable. */
static bool take_line(struct jobs *jobs, char *line, bool adopts, bool *any_runs, struct error *err)
{
    const struct campaign *campaign = jobs->tracker->campaign;
    const char *id = strsep(&line, "|");
    const char *state = strsep(&line, "|");
    const char *reason = strsep(&line, "|");
    unsigned number = line ? submission_number_in(line, campaign->plan) : 0;

    if (number && adopts && !find(jobs, number)) {
        struct queued_job found = {.lane = ANY_LANE};

        if (submission_load(&found.submission, campaign, number, err) < 0) {
            submission_free(&found.submission);
            return false;
        }
        jobs_add(jobs, found, false);
    }
    struct queued_job *job = find(jobs, number);
    if (!job)
        return true;
    job->is_listed = true;
    STR_COPY(job->id, id);
    bool is_pending = strcmp(state, "PD") == 0;
    job->lacks_node |= is_pending && (strstr(reason, "ReqNodeNotAvail") || strstr(reason, "DOWN"));
    job->is_running |= strcmp(state, "R") == 0;
    *any_runs |= !is_pending;
    if (is_pending && (!*jobs->reason || strcmp(reason, "Dependency") != 0) &&
        strcmp(reason, "None") != 0)
        STR_COPY(jobs->reason, reason);
    return true;
}

static int ask_queue(struct jobs *jobs, bool adopts, struct error *err)
{
    struct stat owner = {.st_uid = getuid()};
    struct words argv = {0};
    struct words lines = {0};
    struct text answer = {0};
    bool any_runs = false;

    stat(jobs->tracker->campaign->state_dir, &owner);
    words_add_list(&argv, WORDS("squeue", "--noheader", "--all", "--format=%F|%t|%r|%j"));
    /* Only for a list of one does squeue not fetch all of the cluster's jobs. */
    if (owner.st_uid == getuid())
        words_add_format(&argv, "--user=%u", (unsigned)getuid());
    else
        words_add_format(&argv, "--user=%u,%u", (unsigned)owner.st_uid, (unsigned)getuid());
    int status = slurm_ask(&argv, &answer, err);
    words_split(&lines, text_str(&answer), "\n");
    *jobs->reason = '\0';
    for (size_t i = 0; status == 0 && i < jobs->count; i++)
        jobs->items[i].is_listed = jobs->items[i].lacks_node = jobs->items[i].is_running = false;
    for (size_t i = 0; status == 0 && i < lines.count; i++)
        status = take_line(jobs, lines.items[i], adopts, &any_runs, err) ? 0 : -1;
    if (any_runs)
        *jobs->reason = '\0';
    double now = clock_now();
    jobs->poll_due = now + fmin(fmax(MIN_POLL_S, (now - jobs->opened_at) / 10), MAX_POLL_S);
    words_free(&argv);
    words_free(&lines);
    text_free(&answer);
    return status;
}

static int adopt_all(struct jobs *jobs, struct error *err)
{
    if (!submission_exists(jobs->tracker->campaign))
        return 0;
    const struct cluster *cluster = slurm_cluster(err);
    return !cluster || (cluster->exists && ask_queue(jobs, true, err) < 0) ? -1 : 0;
}

int jobs_open(struct jobs *jobs, struct tracker *tracker, struct error *err)
{
    const struct campaign *campaign = tracker->campaign;

    *jobs = (struct jobs){.tracker = tracker,
                          .waits_for_ready = must_alloc(campaign->plan->stage_count, sizeof(bool)),
                          .opened_at = clock_now(),
                          .poll_due = clock_now() + MIN_POLL_S};
    return adopt_all(jobs, err);
}

void jobs_close(struct jobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++)
        submission_free(&jobs->items[i].submission);
    free(jobs->items);
    free(jobs->waits_for_ready);
    *jobs = (struct jobs){0};
}

static void let_go(struct jobs *jobs, struct queued_job *job, const char *trouble)
{
    for (size_t i = 0; i < job->submission.errand_count; i++)
        tracker_let_go(jobs->tracker, job->submission.errands[i], trouble);
    job->held = 0;
}

static bool has_begun(const struct jobs *jobs, const struct queued_job *job)
{
    for (size_t i = 0; i < job->submission.errand_count; i++) {
        struct errand errand = job->submission.errands[i];

        if (jobs->tracker->runs[errand.run].last_try >= errand.first_try)
            return true;
    }
    return false;
}

static void let_go_of_vanished(struct jobs *jobs, struct queued_job *job)
{
    char *log = submission_log_name(job->submission.number);
    char *trouble = must_format("job %s ended before the run started: it was cancelled or out of "
                                "time, or its node cannot write to this directory; see %s/%s",
                                job->id, jobs->tracker->campaign->shown_dir, log);
    bool may_be_dropped = job->is_ahead && !has_begun(jobs, job);

    jobs->waits_for_ready[job->stage] |= may_be_dropped;
    let_go(jobs, job, may_be_dropped || !*job->id ? NULL : trouble);
    free(trouble);
    free(log);
}

/* With one call: `only`, or if that is NULL, all jobs of `first_stage` and later ones. */
static int cancel(struct jobs *jobs, const struct queued_job *only, size_t first_stage,
                  struct error *err)
{
    struct words argv = {0};
    struct text unused = {0};

    words_add_list(&argv, WORDS("scancel", "--quiet"));
    for (struct queued_job *job = jobs->items; job < jobs->items + jobs->count; job++)
        if (*job->id && (only ? job == only : job->stage >= first_stage))
            words_add(&argv, job->id);
    int status = argv.count > 2 ? slurm_ask(&argv, &unused, err) : 0;
    for (struct queued_job *job = jobs->items; job < jobs->items + jobs->count; job++)
        if (status == 0 && (only ? job == only : job->stage >= first_stage))
            let_go(jobs, job, NULL);
    words_free(&argv);
    text_free(&unused);
    return status;
}

int jobs_cancel_all(struct jobs *jobs, struct error *err)
{
    return adopt_all(jobs, err) < 0 ? -1 : cancel(jobs, NULL, 0, err);
}

/* A job that is tied to a node that has failed would wait for ever. */
static void withdraw_if_node_is_down(struct jobs *jobs, struct queued_job *job,
                                     struct words *states)
{
    const struct stage *stage = &jobs->tracker->campaign->plan->stages[job->stage].stage;
    const char *node = job->submission.node;
    struct error unused;

    if (node && !words_value(states, node))
        slurm_node_states(&stage->sbatch, states, &unused);
    const char *state = node ? words_value(states, node) : NULL;
    bool is_down =
        node ? state && *state : slurm_check_nodelist(&stage->sbatch, states, &unused) < 0;
    if (is_down && cancel(jobs, job, 0, &unused) == 0)
        *jobs->reason = '\0';
}

static void poll_queue(struct jobs *jobs)
{
    struct words states = {0};
    struct error err;

    if (ask_queue(jobs, false, &err) < 0) {
        if (!jobs->has_warned)
            cli_say("%s; going on, and asking again later", err.text);
        jobs->has_warned = true;
        return;
    }
    for (struct queued_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        if (!job->is_listed)
            let_go_of_vanished(jobs, job);
        else if (job->lacks_node && !job->is_running) /* a node that drains finishes its runs */
            withdraw_if_node_is_down(jobs, job, &states);
    }
    words_free(&states);
}

/* Opening a directory makes an NFS client forget the names that it did not find there. */
static void refresh_stage_dir(const struct campaign *campaign, size_t stage)
{
    char *path = must_format("%s/%s", campaign->dir, campaign->plan->stages[stage].stage.name);
    DIR *dir = opendir(path);

    if (dir)
        closedir(dir);
    free(path);
}

static void look_at_files(struct jobs *jobs, struct queued_job *job)
{
    unsigned unstarted = 0;

    refresh_stage_dir(jobs->tracker->campaign, job->stage);
    for (size_t i = 0; i < job->submission.errand_count && unstarted < UNSTARTED_STRETCH; i++) {
        struct errand errand = job->submission.errands[i];

        if (!tracker_holds(jobs->tracker, errand))
            continue;
        tracker_look(jobs->tracker, errand.run);
        unstarted = jobs->tracker->runs[errand.run].last_try < errand.first_try ? unstarted + 1 : 0;
    }
    count_held(jobs, job);
}

static bool has_pending_tasks(const struct queued_job *job)
{
    struct text answer = {0};
    struct error unused;

    slurm_ask_list(WORDS("squeue", "--noheader", "--states=PENDING", "--jobs", job->id), &answer,
                   &unused);
    bool has_some = answer.length > 0;
    text_free(&answer);
    return has_some;
}

/*
 * Cancelling tasks would break the dependencies on their array, so those jobs go out afresh. Only
 * while a task is pending is it sure that they have not begun.
 */
static void withdraw_spare_tasks(struct jobs *jobs, const struct queued_job *ended)
{
    const struct tracker *tracker = jobs->tracker;
    const size_t *count = tracker->stages[ended->stage].count;
    bool is_waited_for = false;
    struct text answer = {0};
    struct error unused;

    for (const struct queued_job *job = jobs->items; job < jobs->items + jobs->count; job++)
        is_waited_for |= job->stage > ended->stage && job->held;
    if (is_waited_for &&
        (count[RUN_WAITING] || count[RUN_QUEUED] || tracker_count(tracker, RUN_RUNNING) ||
         !has_pending_tasks(ended) || cancel(jobs, NULL, ended->stage + 1, &unused) < 0))
        return;
    slurm_ask_list(WORDS("scancel", "--quiet", "--state=PENDING", ended->id), &answer, &unused);
    text_free(&answer);
}

void jobs_look(struct jobs *jobs)
{
    struct error unused;
    size_t kept = 0;

    for (struct queued_job *job = jobs->items; job < jobs->items + jobs->count; job++)
        look_at_files(jobs, job);
    for (struct queued_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        if (!job->held && *job->id && submission_cursor(&job->submission, jobs->tracker->campaign))
            withdraw_spare_tasks(jobs, job);
        if (job->held && job->is_ahead && *job->id &&
            tracker_readiness(jobs->tracker, job->stage) == STAGE_BLOCKED &&
            cancel(jobs, NULL, job->stage, &unused) < 0)
            job->is_ahead = false;
    }
    if (jobs->count && clock_now() >= jobs->poll_due)
        poll_queue(jobs);
    for (size_t i = 0; i < jobs->count; i++) {
        if (jobs->items[i].held)
            jobs->items[kept++] = jobs->items[i];
        else
            submission_free(&jobs->items[i].submission);
    }
    jobs->count = kept;
}

size_t jobs_in_queue(const struct jobs *jobs)
{
    size_t count = 0;

    for (size_t i = 0; i < jobs->count; i++)
        count += jobs->items[i].submission.is_array ? jobs->items[i].held : 1;
    return count;
}
