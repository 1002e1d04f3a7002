#include "tools/plan/submission.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/util/file.h"
#include "lib/util/parse.h"
#include "tools/memory.h"
#include "tools/plan/document.h"

#define SUBMISSION_SCHEMA "smeter.submission/1"
#define JOBS_DIR CAMPAIGN_STATE_DIR "/jobs"
#define SCRIPT_FILE "job.sh"

/* All that varies is an argument, so that the shell reads none of it. */
#define SCRIPT "#!/bin/sh\nexec \"$@\"\n"

/* For the launch, the hooks and the record. */
static const double JOB_SLACK_S = 120;
static const double RUN_SLACK_S = 15;

char *submission_log_name(unsigned number)
{
    return must_format(JOBS_DIR "/%u.log", number);
}

static int take_number(struct submission *submission, const char *dir, struct error *err)
{
    char path[PATH_MAX];
    int fd = -1;

    if (file_make_dirs(dir, 0777) == 0) {
        while (str_format(path, sizeof path, "%s/%u.log", dir, submission->number) &&
               (fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) < 0 &&
               errno == EEXIST)
            submission->number++;
    }
    if (fd < 0)
        return FAIL(err, "cannot write to '%s': %s", dir, strerror(errno));
    file_close(&fd);
    return 0;
}

static cJSON *describe(const struct submission *submission)
{
    cJSON *document = document_create(SUBMISSION_SCHEMA);

    document_put_flag(document, "array", submission->is_array);
    document_put_flag(document, "plugin", submission->has_plugin);
    document_put_number(document, "time_limit_s", submission->time_limit_s);
    document_put_string(document, "node", submission->node);
    cJSON *errands = must(cJSON_AddArrayToObject(document, "errands"));
    for (size_t i = 0; i < submission->errand_count; i++) {
        const struct errand *errand = &submission->errands[i];
        cJSON *entry = must(json_append_object(errands));

        document_put_number(entry, "run", (double)errand->run);
        document_put_number(entry, "offset", (double)errand->offset);
        document_put_number(entry, "first_try", errand->first_try);
        document_put_number(entry, "tries", errand->tries);
    }
    return document;
}

int submission_save(struct submission *submission, const struct campaign *campaign,
                    struct error *err)
{
    char *dir = must_format("%s/" JOBS_DIR, campaign->dir);
    cJSON *document = describe(submission);
    struct text script = {0};
    char name[32];

    text_add(&script, SCRIPT);
    int status = take_number(submission, dir, err);
    str_format(name, sizeof name, "%u.json", submission->number);
    if (status == 0)
        status = document_save_text(dir, SCRIPT_FILE, &script, false, err);
    if (status == 0)
        status = document_save(dir, name, document, false, err);
    cJSON_Delete(document);
    text_free(&script);
    free(dir);
    return status;
}

int submission_load(struct submission *submission, const struct campaign *campaign, unsigned number,
                    struct error *err)
{
    char *name = must_format(JOBS_DIR "/%u.json", number);
    cJSON *document = document_load(campaign->dir, name, SUBMISSION_SCHEMA, err);
    bool is_sound = true;
    const cJSON *entry;

    *submission = (struct submission){
        .number = number,
        .is_array = document_flag(document, "array"),
        .has_plugin = document_flag(document, "plugin"),
        .time_limit_s = document_number(document, "time_limit_s"),
        .node = document_string(document, "node"),
    };
    cJSON_ArrayForEach(entry, json_get(document, "errands")) {
        struct errand errand = {document_count(entry, "run"), document_count(entry, "offset"),
                                document_count(entry, "first_try"), document_count(entry, "tries")};
        *APPEND(submission->errands, submission->errand_count) = errand;
        is_sound &= errand.run < campaign->plan->run_count;
    }
    is_sound &= submission->errand_count > 0;
    if (document && !is_sound)
        error_set(err, "%s/%s: damaged: it names no runs of this plan", campaign->dir, name);
    cJSON_Delete(document);
    free(name);
    return is_sound ? 0 : -1;
}

void submission_free(struct submission *submission)
{
    free(submission->errands);
    free(submission->node);
    *submission = (struct submission){0};
}

void submission_remove(const struct submission *submission, const struct campaign *campaign)
{
    for (const char *const *ending = WORDS("json", "log"); *ending; ending++) {
        char *path =
            must_format("%s/" JOBS_DIR "/%u.%s", campaign->dir, submission->number, *ending);
        unlink(path);
        free(path);
    }
}

size_t submission_cursor(const struct submission *submission, const struct campaign *campaign)
{
    char *path = must_format("%s/" JOBS_DIR "/%u.next", campaign->dir, submission->number);
    uint64_t cursor = 0;
    char number[24];

    file_read_string(path, number, sizeof number);
    free(path);
    return parse_unsigned(number, &cursor) ? (size_t)cursor : 0;
}

/* Tasks may overwrite a later value with an earlier one, which costs only some looks. */
void submission_set_cursor(const struct submission *submission, const struct campaign *campaign,
                           size_t cursor)
{
    char *dir = must_format("%s/" JOBS_DIR, campaign->dir);
    struct text number = {0};
    struct error unused;
    char name[32];

    str_format(name, sizeof name, "%u.next", submission->number);
    text_add(&number, "%zu\n", cursor);
    document_save_text(dir, name, &number, false, &unused);
    text_free(&number);
    free(dir);
}

bool submission_exists(const struct campaign *campaign)
{
    char *dir = must_format("%s/" JOBS_DIR, campaign->dir);
    bool exists = access(dir, F_OK) == 0;

    free(dir);
    return exists;
}

static double job_minutes(const struct submission *submission, const struct stage *stage)
{
    struct request request = {0};
    struct error unused;
    unsigned most = 0;
    double all = 0;

    plan_parse_measure(&stage->measure, &request, &unused);
    double try_s = (stage->warmups + 1) * submission->time_limit_s + stage->rest_s +
                   request.baseline_s + request.baseline_delay_s + RUN_SLACK_S;
    request_free(&request);
    for (size_t i = 0; i < submission->errand_count; i++) {
        all += submission->errands[i].tries;
        most = submission->errands[i].tries > most ? submission->errands[i].tries : most;
    }
    return ceil(((submission->is_array ? most : all) * try_s + JOB_SLACK_S) / 60);
}

/* In a name with a backslash Slurm expands no %, and takes the backslashes for escapes. */
static void add_log(const struct submission *submission, const struct campaign *campaign,
                    struct words *argv)
{
    char *name = submission_log_name(submission->number);
    struct text dir = {0};

    if (!strchr(campaign->dir, '\\'))
        run_add_literal_path(&dir, campaign->dir);
    else
        for (const char *c = campaign->dir; *c; c++)
            text_add(&dir, "%s%c", *c == '\\' ? "\\" : "", *c);
    words_add_format(argv, "--output=%s/%s", text_str(&dir), name);
    text_free(&dir);
    free(name);
}

/* The user's options stand between our defaults and what the executor depends on. */
static void add_options(const struct submission *submission, const struct campaign *campaign,
                        const struct words *users, struct words *argv)
{
    const struct plan *plan = campaign->plan;
    const struct planned_stage *planned = plan_locate(plan, submission->errands[0].run).planned;
    const char *name = words_value(users, "--job-name");

    if (stage_is_exclusive(planned))
        words_add(argv, "--exclusive");
    if (submission->time_limit_s > 0)
        words_add_format(argv, "--time=%.0f", job_minutes(submission, &planned->stage));
    for (size_t i = 0; i < users->count; i++)
        if (!submission->node || !str_starts(users->items[i], "--nodelist="))
            words_add(argv, users->items[i]);
    /* This is the word that an option without its value would swallow, and it can be spared. */
    words_add(argv, "--open-mode=append");
    if (submission->node) {
        words_add(argv, "--nodes=1");
        words_add_format(argv, "--nodelist=%s", submission->node);
    }
    words_add_format(argv, "--job-name=%s-%s-%u", name ? name : planned->stage.name, plan->token,
                     submission->number);
    add_log(submission, campaign, argv);
}

int submission_command(const struct submission *submission, const struct campaign *campaign,
                       const struct precedence *precedence, bool is_test, struct words *argv,
                       struct error *err)
{
    struct errand first = submission->errands[0];
    struct words users = {0};
    struct words script = {0};
    struct command command;
    int status = campaign_read_command(campaign, first.offset, &command, err);

    words_add_all(&users, &plan_locate(campaign->plan, first.run).planned->stage.sbatch);
    words_add_all(&users, &command.run.sbatch);
    words_add_list(argv, WORDS("sbatch", is_test ? "--test-only" : "--parsable", "--requeue"));
    add_options(submission, campaign, &users, argv);
    const char *theirs = words_value(&users, "--dependency");
    if (precedence->dependency.length)
        words_add_format(argv, "--dependency=%s%s%s", theirs ? theirs : "", theirs ? "," : "",
                         precedence->dependency.data);
    if (precedence->dependency.length)
        words_add(argv, "--kill-on-invalid-dep=yes");
    if (submission->is_array && precedence->max_running)
        words_add_format(argv, "--array=0-%zu%%%u", submission->errand_count - 1,
                         precedence->max_running);
    else if (submission->is_array)
        words_add_format(argv, "--array=0-%zu", submission->errand_count - 1);
    words_add_list(&script, is_test ? WORDS("--wrap=true")
                                    : WORDS(PLAN_DIR "/" JOBS_DIR "/" SCRIPT_FILE, PLAN_SMETER,
                                            "campaign", "worker", PLAN_DIR));
    if (!is_test)
        words_add_format(&script, "%u", submission->number);
    run_expand(campaign, "", &script, argv);
    command_free(&command);
    words_free(&script);
    words_free(&users);
    return status;
}

unsigned submission_number_in(const char *job_name, const struct plan *plan)
{
    const char *dash = strrchr(job_name, '-');
    size_t length = strlen(plan->token);
    uint64_t number;

    if (!dash || (size_t)(dash - job_name) < length || !str_starts(dash - length, plan->token) ||
        !parse_unsigned(dash + 1, &number) || number > INT_MAX)
        return 0;
    return (unsigned)number;
}
