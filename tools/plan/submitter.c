#include "tools/plan/submitter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/clock.h"
#include "lib/util/parse.h"
#include "tools/cli.h"
#include "tools/memory.h"
#include "tools/plan/picks.h"
#include "tools/plan/signals.h"

/* sbatch says this when the controller is full, and would then try on its own for minutes. */
#define SBATCH_RETRIES "sleeping and retrying"

static const double SBATCH_WAIT_S = 300;
static const double FIRST_PAUSE_S = 1;
static const double MAX_PAUSE_S = 60;
static const double WIDEN_AFTER_S = 60;

enum {
    MAX_TESTS_A_STAGE = 16,
    /* A job that is withdrawn from a lane must not let the next one go early. */
    WAITED_FOR_IN_LANE = 16
};

enum refusal submitter_classify(const char *message)
{
    static const struct {
        const char *words;
        enum refusal refusal;
    } signs[] = {
        {"MaxSubmit", REFUSED_FOR_NOW},
        {"GrpSubmit", REFUSED_FOR_NOW},
        {SBATCH_RETRIES, REFUSED_FOR_NOW},
        {"Resource temporarily unavailable", REFUSED_FOR_NOW},
        {"Unable to contact slurm controller", REFUSED_PERHAPS},
        {"timed out", REFUSED_PERHAPS},
        {"Zero Bytes were transmitted", REFUSED_PERHAPS},
        {"no answer within", REFUSED_PERHAPS},
        {"in standby mode", REFUSED_PERHAPS},
        {"Rate limit exceeded", REFUSED_PERHAPS},
        {"Required node not available", REFUSED_NO_NODES},
        {"Requested nodes are busy", REFUSED_NO_NODES},
        {"Required partition not available", REFUSED_NO_NODES},
    };

    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(message, signs[i].words))
            return signs[i].refusal;
    return REFUSED_FOR_GOOD;
}

/* Half of the controller's room is left to everybody else. */
static size_t widest_window(const struct submitter *submitter)
{
    return submitter->cluster->max_jobs / 2 + 1;
}

void submitter_open(struct submitter *submitter, struct jobs *jobs, const struct cluster *cluster,
                    enum submit_mode mode, bool has_plugin)
{
    size_t stage_count = jobs->tracker->campaign->plan->stage_count;

    *submitter = (struct submitter){.jobs = jobs,
                                    .cluster = cluster,
                                    .mode = mode,
                                    .has_plugin = has_plugin,
                                    .next_number = 1,
                                    .pause_s = FIRST_PAUSE_S,
                                    .lanes = must_alloc(stage_count, sizeof(unsigned))};
    submitter->window = mode == SUBMIT_FOR_REAL ? widest_window(submitter) : SIZE_MAX;
}

void submitter_close(struct submitter *submitter)
{
    free(submitter->lanes);
    words_free(&submitter->said);
}

static void say_once(struct submitter *submitter, const char *message)
{
    if (*message && submitter->mode != SUBMIT_TEST && !words_have(&submitter->said, message)) {
        cli_say("%s", message);
        words_add(&submitter->said, message);
    }
}

static void pause_submitting(struct submitter *submitter)
{
    submitter->paused_until = clock_now() + submitter->pause_s;
    submitter->pause_s = fmin(2 * submitter->pause_s, MAX_PAUSE_S);
}

static void refuse(struct submitter *submitter, const struct pick *picks, size_t count,
                   const char *why)
{
    if (!*submitter->refusal.text)
        error_set(&submitter->refusal, "%s", why);
    for (size_t i = 0; i < count; i++)
        tracker_give_up(submitter->jobs->tracker, picks[i].run, why);
}

/* It gets a try of its own, so that a step for every node has a status for every node. */
static void fail_for_its_node(struct submitter *submitter, const struct pick *pick)
{
    struct error why;

    error_set(&why, "node %s is %s", pick->node, pick->trouble);
    if (submitter->mode == SUBMIT_FOR_REAL)
        worker_fail(submitter->jobs->tracker->campaign,
                    tracker_errand(submitter->jobs->tracker, pick->run), why.text);
    else
        say_once(submitter, why.text);
    tracker_give_up(submitter->jobs->tracker, pick->run, why.text);
}

static void depend_on(struct text *dependency, const char *kind, const char *id)
{
    text_add(dependency, "%s%s:%s", dependency->length ? "," : "", kind, id);
}

/* Slurm caps only one array, so the cap is split over lanes, in each of which one array runs. */
static void arrange(const struct submitter *submitter, struct queued_job *job, size_t group,
                    struct precedence *precedence)
{
    const struct jobs *jobs = submitter->jobs;
    const struct planned_stage *stages = jobs->tracker->campaign->plan->stages;
    unsigned cap = stages[job->stage].stage.limits.max_running;
    unsigned lanes = submitter->lanes[job->stage];
    unsigned in_lane = 0;

    job->lane = cap ? (int)(group % lanes) : ANY_LANE;
    precedence->max_running = cap ? cap / lanes + ((unsigned)job->lane < cap % lanes) : 0;
    for (size_t i = jobs->count; i-- > 0;) {
        const struct queued_job *other = &jobs->items[i];

        if (other->stage < job->stage) {
            job->is_ahead = true;
            depend_on(&precedence->dependency, "afterok", other->id);
        } else if (cap && other->stage == job->stage &&
                   (other->lane == ANY_LANE ||
                    (other->lane == job->lane && in_lane++ < WAITED_FOR_IN_LANE))) {
            depend_on(&precedence->dependency, "afterany", other->id);
        }
    }
}

/* A site's wrapper may print a banner first. */
static const char *last_line(struct text *out)
{
    const char *all = out->data ? str_trim(out->data) : "";
    const char *newline = strrchr(all, '\n');

    return newline ? newline + 1 : all;
}

static int call_sbatch(struct submitter *submitter, struct queued_job *job, size_t group,
                       struct error *err)
{
    const struct campaign *campaign = submitter->jobs->tracker->campaign;
    struct capture capture = {.timeout_s = SBATCH_WAIT_S, .give_up_at = SBATCH_RETRIES};
    struct precedence precedence = {0};
    struct words argv = {0};
    uint64_t id = 0;

    if (submitter->mode != SUBMIT_TEST)
        arrange(submitter, job, group, &precedence);
    int status = submission_command(&job->submission, campaign, &precedence,
                                    submitter->mode == SUBMIT_TEST, &argv, err);
    if (status == 0 && submitter->mode == SUBMIT_SHOW) {
        words_show(&argv, &capture.out);
        printf("# %s\n", text_str(&capture.out));
        str_format(job->id, sizeof job->id, "JOB%u", job->submission.number);
    } else if (status == 0 && (status = slurm_call(&argv, &capture, err)) == 0 &&
               scan_unsigned(last_line(&capture.out), &id)) {
        str_format(job->id, sizeof job->id, "%llu", (unsigned long long)id);
    }
    capture_free(&capture);
    text_free(&precedence.dependency);
    words_free(&argv);
    return status;
}

/* Sites do not publish their limits in one place, so the window is halved until Slurm agrees. */
static void narrow_window(struct submitter *submitter, size_t refused_jobs, const char *why)
{
    struct error message;

    submitter->window = jobs_in_queue(submitter->jobs) + refused_jobs / 2;
    submitter->window += !submitter->window;
    submitter->widen_at = clock_now() + WIDEN_AFTER_S;
    if (refused_jobs == 1)
        pause_submitting(submitter);
    error_set(&message, "Slurm takes no more jobs just now (%.*s); the rest follow as others end",
              (int)strcspn(why, ";"), why);
    say_once(submitter, message.text);
}

/* Sites close an account or a QOS with a limit of 0 jobs, which no waiting gets past. */
static bool is_limit_of_none(struct submitter *submitter, struct queued_job *job, struct error *err)
{
    if (submitter->mode != SUBMIT_TEST ||
        (!strstr(err->text, "AssocMaxSubmit") && !strstr(err->text, "MaxSubmitJobPerUser")) ||
        !slurm_has_no_jobs_of_ours() || call_sbatch(submitter, job, 0, err) == 0)
        return false;
    error_set(err, "%s, though you have no jobs; choose another --account or --qos", err->text);
    return true;
}

/* Returns whether to go on with this round. */
static bool take_refusal(struct submitter *submitter, struct queued_job *job,
                         const struct pick *picks, struct error *err)
{
    enum refusal refusal =
        is_limit_of_none(submitter, job, err) ? REFUSED_FOR_GOOD : submitter_classify(err->text);
    size_t count = job->submission.errand_count;

    if (refusal == REFUSED_PERHAPS && submitter->mode == SUBMIT_FOR_REAL) {
        /* The queue will show whether it got through. */
        say_once(submitter, err->text);
        pause_submitting(submitter);
        jobs_add(submitter->jobs, *job, true);
        return false;
    }
    /* Slurm refuses to wait for a job that it has forgotten. */
    bool is_too_early = job->is_ahead && strstr(err->text, "Job dependency problem");
    if (is_too_early)
        submitter->jobs->waits_for_ready[job->stage] = true;
    else if (refusal == REFUSED_FOR_GOOD ||
             (refusal == REFUSED_NO_NODES && submitter->mode != SUBMIT_TEST))
        refuse(submitter, picks, count, err->text);
    else if (submitter->mode == SUBMIT_FOR_REAL)
        narrow_window(submitter, job->submission.is_array ? count : 1, err->text);
    if (submitter->mode == SUBMIT_FOR_REAL)
        submission_remove(&job->submission, submitter->jobs->tracker->campaign);
    submission_free(&job->submission);
    return refusal != REFUSED_FOR_NOW && !is_too_early;
}

static bool submit(struct submitter *submitter, size_t stage, const struct pick *picks,
                   size_t count, size_t group)
{
    struct tracker *tracker = submitter->jobs->tracker;
    const struct stage *settings = &tracker->campaign->plan->stages[stage].stage;
    struct queued_job job = {.stage = stage};
    struct error err;

    job.submission = (struct submission){
        .number = submitter->next_number,
        .errands = must_alloc(count, sizeof(struct errand)),
        .errand_count = count,
        .is_array = !settings->is_series && submitter->cluster->max_array_tasks,
        .has_plugin = submitter->has_plugin,
        .time_limit_s = settings->limits.time_limit_s,
        .node = picks->node ? must_copy(picks->node) : NULL,
    };
    for (size_t i = 0; i < count; i++)
        job.submission.errands[i] = tracker_errand(tracker, picks[i].run);
    bool is_taken = (submitter->mode != SUBMIT_FOR_REAL ||
                     submission_save(&job.submission, tracker->campaign, &err) == 0) &&
                    call_sbatch(submitter, &job, group, &err) == 0;
    submitter->next_number = job.submission.number + 1;
    if (!is_taken)
        return take_refusal(submitter, &job, picks, &err);
    submitter->submissions++;
    submitter->pause_s = FIRST_PAUSE_S;
    jobs_add(submitter->jobs, job, true);
    return true;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t runs_a_submission(const struct submitter *submitter, const struct stage *settings)
{
    if (settings->is_series)
        return PLAN_MAX_RUNS;
    return submitter->mode == SUBMIT_TEST || !submitter->cluster->max_array_tasks
               ? 1
               : submitter->cluster->max_array_tasks;
}

static void submit_picks(struct submitter *submitter, size_t stage, const struct picks *picks)
{
    const struct stage *settings = &submitter->jobs->tracker->campaign->plan->stages[stage].stage;
    size_t most = runs_a_submission(submitter, settings);
    bool goes_on = true;

    if (!submitter->lanes[stage])
        submitter->lanes[stage] =
            (unsigned)least(picks_group_count(picks), settings->limits.max_running);
    for (size_t first = 0, group = 0, size; goes_on && first < picks->count; first += size) {
        const struct pick *pick = &picks->items[first];

        size = picks_group_size(picks, first);
        for (size_t i = 0; pick->trouble && i < size; i++)
            fail_for_its_node(submitter, pick + i);
        size_t wanted = submitter->mode == SUBMIT_TEST ? least(size, most) : size;
        for (size_t done = 0; !pick->trouble && goes_on && done < wanted; done += most) {
            goes_on = submit(submitter, stage, pick + done, least(wanted - done, most), group);
            signals_wait(0);
            goes_on &= !signals_stop();
        }
        goes_on &= ++group < MAX_TESTS_A_STAGE || submitter->mode != SUBMIT_TEST;
    }
}

/* Nothing goes out until a whole array fits, or the queue would be topped up run by run. */
static size_t room_for(const struct submitter *submitter, size_t stage)
{
    const struct tracker *tracker = submitter->jobs->tracker;
    const struct stage *settings = &tracker->campaign->plan->stages[stage].stage;
    const size_t *count = tracker->stages[stage].count;
    bool is_real = submitter->mode == SUBMIT_FOR_REAL;
    size_t batch = settings->limits.submit_batch;
    size_t queued = is_real ? jobs_in_queue(submitter->jobs) : 0;
    size_t room = submitter->window > queued ? submitter->window - queued : 0;
    size_t array = runs_a_submission(submitter, settings);

    if (batch && is_real && count[RUN_QUEUED] + count[RUN_RUNNING])
        return 0;
    size_t wanted = least(count[RUN_WAITING], batch ? batch : SIZE_MAX);
    if (settings->is_series || room >= wanted)
        return room ? wanted : 0;
    if (room >= array)
        return room / array * array;
    return 2 * room >= submitter->window ? room : 0;
}

/* A job whose id is not known yet cannot be depended on. */
static bool knows_all_ids(const struct jobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (!*jobs->items[i].id)
            return false;
    return true;
}

bool submitter_submit(struct submitter *submitter, size_t stage)
{
    struct picks picks;
    struct error err;

    if (submitter->widen_at && clock_now() > submitter->widen_at) {
        submitter->window = least(2 * submitter->window, widest_window(submitter));
        submitter->widen_at = clock_now() + WIDEN_AFTER_S;
    }
    size_t room = room_for(submitter, stage);
    if (!room || clock_now() < submitter->paused_until ||
        (submitter->mode == SUBMIT_FOR_REAL && !knows_all_ids(submitter->jobs)))
        return false;
    if (picks_make(&picks, submitter->jobs->tracker, stage, room, &err) == 0) {
        say_once(submitter, picks.left_out.text);
        submit_picks(submitter, stage, &picks);
    } else if (submitter_classify(err.text) == REFUSED_PERHAPS) {
        pause_submitting(submitter);
    } else {
        refuse(submitter, picks.items, picks.count, err.text);
    }
    picks_free(&picks);
    return true;
}
