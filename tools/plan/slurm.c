#include "tools/plan/slurm.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/util/parse.h"
#include "tools/memory.h"
#include "tools/path.h"

static const double ANSWER_WAIT_S = 120;

enum {
    DEFAULT_ARRAY_SIZE = 1001,
    DEFAULT_JOB_COUNT = 10000
};

/* Some would hide our jobs or change how they go out; those of a job around us would steer srun. */
static bool is_unwanted(const char *name, bool is_job_or_step)
{
    static const char *const always[] = {"SQUEUE_", "SINFO_", "SCANCEL_", "SBATCH_WAIT",
                                         "SBATCH_ARRAY_INX"};
    static const char *const kept[] = {"SLURM_CONF", "SLURM_JWT", "SLURM_CLUSTERS",
                                       "SLURM_MPI_TYPE"};
    bool is_outer_jobs = is_job_or_step && getenv("SLURM_JOB_ID") &&
                         (str_starts(name, "SLURM_") || str_starts(name, "SRUN_") ||
                          str_starts(name, "_SLURM_SPANK_"));

    for (size_t i = 0; i < COUNT_OF(always); i++)
        if (str_starts(name, always[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        is_outer_jobs &= !str_starts(name, kept[i]);
    return is_outer_jobs;
}

int slurm_call(const struct words *argv, struct capture *capture, struct error *err)
{
    const char *program = argv->items[0];
    bool launches = strcmp(program, "sbatch") == 0 || strcmp(program, "srun") == 0;
    struct words removed = {0};
    struct words lines = {0};
    struct text why = {0};

    for (char **setting = environ; *setting; setting++)
        if (is_unwanted(*setting, launches))
            words_add_format(&removed, "%.*s", (int)strcspn(*setting, "="), *setting);
    int code = spawn_capture(argv, &removed, capture);
    words_split(&lines, text_str(&capture->errors), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *detail = strstr(lines.items[i], "error: ");
        text_join(&why, "; ", detail ? detail + strlen("error: ") : lines.items[i]);
    }
    if (code != 0)
        error_set(err, "%s: %s", program, why.length ? why.data : "failed without a message");
    text_free(&why);
    words_free(&lines);
    words_free(&removed);
    return code == 0 ? 0 : -1;
}

int slurm_ask(const struct words *argv, struct text *answer, struct error *err)
{
    /* srun may have to wait for its turn in the queue. */
    bool may_queue = strcmp(argv->items[0], "srun") == 0;
    struct capture capture = {.timeout_s = may_queue ? 30 * 86400 : ANSWER_WAIT_S};
    int status = slurm_call(argv, &capture, err);

    text_add_bytes(answer, text_str(&capture.out), capture.out.length);
    capture_free(&capture);
    return status;
}

int slurm_ask_list(const char *const *list, struct text *answer, struct error *err)
{
    struct words argv = {0};

    words_add_list(&argv, list);
    int status = slurm_ask(&argv, answer, err);
    words_free(&argv);
    return status;
}

static size_t number_behind(const char *config, const char *key, size_t otherwise)
{
    const char *found = strstr(config, key);
    uint64_t value;

    if (!found)
        return otherwise;
    found += strlen(key);
    return scan_unsigned(found + strspn(found, " ="), &value) ? (size_t)value : otherwise;
}

const struct cluster *slurm_cluster(struct error *err)
{
    static struct cluster cluster;
    static bool is_known;
    char *sbatch = is_known ? NULL : path_find_program("sbatch");
    struct text config = {0};

    cluster.exists |=
        sbatch && slurm_ask_list(WORDS("scontrol", "show", "config"), &config, err) == 0;
    /* A controller that is down is no reason to compute on a login node. */
    is_known = !sbatch || cluster.exists || strstr(err->text, "configuration source");
    if (sbatch && cluster.exists) {
        size_t size = number_behind(text_str(&config), "\nMaxArraySize", DEFAULT_ARRAY_SIZE);
        size_t tasks = number_behind(text_str(&config), "max_array_tasks", size);
        cluster.max_array_tasks = tasks < size ? tasks : size;
        cluster.max_jobs = number_behind(text_str(&config), "\nMaxJobCount", DEFAULT_JOB_COUNT);
    }
    text_free(&config);
    free(sbatch);
    return is_known ? &cluster : NULL;
}

bool slurm_has_plugin(void)
{
    struct text help = {0};
    struct error unused;

    slurm_ask_list(WORDS("srun", "--help"), &help, &unused);
    bool has_plugin = strstr(text_str(&help), "--meter-dir");
    text_free(&help);
    return has_plugin;
}

bool slurm_has_no_jobs_of_ours(void)
{
    struct text answer = {0};
    struct error unused;
    bool has_none =
        slurm_ask_list(WORDS("squeue", "--noheader", "--all", "--me"), &answer, &unused) == 0 &&
        !answer.length;

    text_free(&answer);
    return has_none;
}

/* sinfo marks a node that does not answer with a star. */
static bool takes_jobs(const char *state)
{
    static const char *const bad[] = {"down", "drain", "fail", "future", "inval", "unknown"};

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        if (str_starts(state, bad[i]))
            return false;
    return !strchr(state, '*');
}

int slurm_node_states(const struct words *sbatch, struct words *states, struct error *err)
{
    const char *partition = words_value(sbatch, "--partition");
    struct words argv = {0};
    struct words fields = {0};
    struct text answer = {0};

    partition = partition ? partition : getenv("SBATCH_PARTITION");
    words_add_list(&argv, WORDS("sinfo", "--noheader", "--Node", "--format=%N %T %P"));
    if (partition)
        words_add_format(&argv, "--partition=%s", partition);
    int status = slurm_ask(&argv, &answer, err);
    words_split(&fields, text_str(&answer), " \n");
    for (size_t i = 0; i + 2 < fields.count; i += 3) {
        char **line = fields.items + i;
        bool is_repeat = i > 0 && partition && strcmp(line[0], line[-3]) == 0;

        if (!is_repeat && (partition || str_ends(line[2], "*")))
            words_add_format(states, "%s=%s", line[0], takes_jobs(line[1]) ? "" : line[1]);
    }
    if (status == 0 && !states->count)
        status =
            FAIL(err, "sinfo shows no nodes in %s%s; give --partition one that it lists",
                 partition ? "the partition " : "a default partition", partition ? partition : "");
    text_free(&answer);
    words_free(&fields);
    words_free(&argv);
    return status;
}

int slurm_check_nodelist(const struct words *sbatch, struct words *states, struct error *err)
{
    const char *listed = words_value(sbatch, "--nodelist");
    const char *count = words_value(sbatch, "--nodes");
    struct words nodes = {0};
    struct error unused;
    size_t usable = 0;

    if (listed && slurm_expand_nodes(listed, &nodes, &unused) == 0 &&
        !words_value(states, nodes.items[0]))
        slurm_node_states(sbatch, states, &unused);
    for (size_t i = 0; i < nodes.count; i++) {
        const char *state = words_value(states, nodes.items[i]);

        if (state && *state)
            error_set(err, "node %s is %s; try again when it is back, or give another --nodelist",
                      nodes.items[i], state);
        else
            usable++;
    }
    /* Later releases choose from a list that is longer than the job needs. */
    uint64_t needed = words_value(sbatch, "--ntasks") ? 1 : nodes.count;
    if (count)
        scan_unsigned(count, &needed);
    int status = usable < nodes.count && usable < needed ? -1 : 0;
    words_free(&nodes);
    return status;
}

int slurm_partition_nodes(const struct words *sbatch, struct words *nodes, struct error *err)
{
    struct words states = {0};
    int status = slurm_node_states(sbatch, &states, err);

    for (size_t i = 0; i < states.count; i++)
        words_add_format(nodes, "%.*s", (int)strcspn(states.items[i], "="), states.items[i]);
    words_free(&states);
    return status;
}

int slurm_chosen_nodes(const struct words *sbatch, struct words *nodes, struct error *err)
{
    const char *listed = words_value(sbatch, "--nodelist");
    const char *excluded = words_value(sbatch, "--exclude");
    struct words all = {0};
    struct words unwanted = {0};
    int status =
        listed ? slurm_expand_nodes(listed, &all, err) : slurm_partition_nodes(sbatch, &all, err);

    if (status == 0 && excluded)
        status = slurm_expand_nodes(excluded, &unwanted, err);
    for (size_t i = 0; i < all.count; i++)
        if (!words_have(&unwanted, all.items[i]))
            words_add(nodes, all.items[i]);
    if (status == 0 && !nodes->count)
        status = FAIL(err, "--exclude leaves no node");
    words_free(&all);
    words_free(&unwanted);
    return status;
}
