#include "tools/sweep/probe.h"

#include <ftw.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/config/state_dir.h"
#include "lib/gpu/claim.h"
#include "lib/gpu/nvml_api.h"
#include "lib/result/notes.h"
#include "lib/util/file.h"
#include "lib/util/install.h"
#include "tools/memory.h"
#include "tools/plan/document.h"
#include "tools/plan/outcome.h"
#include "tools/plan/slurm.h"
#include "tools/plan/values.h"
#include "tools/plan/worker.h"

/*
 * A cap above the card's limit is refused only after the site's rules have let the user through
 * and the GPU has been found. So this asks the plugin for its verdict, and changes nothing.
 */
#define IMPOSSIBLE_CAP "--gpu-power-cap=100000"
#define CAP_REFUSED "power cap not set"

static const double DRIVER_WAIT_S = 30;

static struct gpu_inventory *find_gpus(const struct config *config, struct error *err)
{
    struct gpu_inventory *inventory =
        gpu_inventory_within(config->fs_root, config->nvml_library, DRIVER_WAIT_S);

    if (!inventory)
        error_set(err, "the GPU driver does not answer");
    return inventory;
}

int probe_answer(const struct config *config, const struct words *programs, struct error *err)
{
    struct gpu_inventory *inventory = find_gpus(config, err);
    const struct gpu *gpus[MAX_GPUS];
    struct text answer = {0};

    if (!inventory)
        return -1;
    for (size_t i = 0; i < inventory->count; i++)
        gpus[i] = &inventory->gpus[i];
    cJSON *node = card_describe_node(config, gpus, inventory->count, programs);
    json_print(node, &answer);
    fputs(text_str(&answer), stdout);
    text_free(&answer);
    cJSON_Delete(node);
    gpu_inventory_destroy(inventory);
    return 0;
}

/* NVML does not say what a user may do, but it can be asked for the limit that is in force. */
static int check_permission(const struct config *config, const struct gpu *gpu, struct error *err)
{
    char level[PATH_MAX + 64];
    int state_fd = state_dir_open(config->state_dir, err);

    if (state_fd < 0)
        return -1;
    file_close(&state_fd);
    if (access(config->state_dir, W_OK) < 0)
        return FAIL(err, "you cannot write to '%s'; use Slurm, or sudo", config->state_dir);
    if (geteuid() == 0)
        return 0;
    if (gpu->driver->source == SOURCE_AMDGPU) {
        str_format(level, sizeof level, "%s/power_dpm_force_performance_level", gpu->dir);
        return access(level, W_OK) == 0 ? 0 : FAIL(err, "only root may; use Slurm, or sudo");
    }
    uint64_t cap_uw = gpu->driver->limits(gpu).cap_uw;
    if (cap_uw && gpu->driver->set_cap(gpu, cap_uw, err) < 0 &&
        strcmp(err->text, nvml_explain(NVML_NOT_PERMITTED)) == 0)
        return -1;
    return 0;
}

/* ROCr takes a UUID only of a card that has a serial number. */
static void hide_others(const struct gpu_inventory *inventory, const struct gpu *const *gpus,
                        size_t count, cJSON *node)
{
    struct text cuda = {0}, rocr = {0}, hip = {0};
    struct words environment = {0};
    unsigned nvidias = 0, amds = 0;

    for (size_t i = 0; i < inventory->count; i++)
        nvidias += inventory->gpus[i].driver->source == SOURCE_NVML;
    for (size_t i = 0; i < count; i++) {
        if (gpus[i]->driver->source == SOURCE_NVML) {
            text_join(&cuda, ",", gpus[i]->uuid);
            continue;
        }
        text_add(&rocr, "%s%td", amds ? "," : "", gpus[i] - inventory->gpus - nvidias);
        text_add(&hip, "%s%u", amds ? "," : "", amds);
        amds++;
    }
    words_add_format(&environment, "CUDA_VISIBLE_DEVICES=%s", text_str(&cuda));
    if (nvidias < inventory->count) {
        words_add_format(&environment, "ROCR_VISIBLE_DEVICES=%s", text_str(&rocr));
        words_add_format(&environment, "HIP_VISIBLE_DEVICES=%s", text_str(&hip));
    }
    document_put_words(node, "environment", &environment);
    words_free(&environment);
    text_free(&cuda);
    text_free(&rocr);
    text_free(&hip);
}

static cJSON *describe_visible(const struct probe *probe, const struct gpu_inventory *inventory,
                               struct error *err)
{
    const struct config *config = &probe->options->config;
    const char *trouble = inventory->nvml_problem.text;
    struct gpu_selection visible = {0};

    gpu_select_visible(inventory, &visible);
    if (*visible.problem.text) {
        *err = visible.problem;
        return NULL;
    }
    if (visible.count < probe->gpu_count) {
        error_set(err, "the sweep needs %u GPU%s, and %zu can be seen here%s%s", probe->gpu_count,
                  probe->gpu_count > 1 ? "s" : "", visible.count, *trouble ? "; " : "", trouble);
        return NULL;
    }
    const struct gpu *const *gpus =
        visible.gpus +
        (probe->first_gpu + probe->gpu_count <= visible.count ? probe->first_gpu : 0);
    for (size_t i = 0; probe->changes_gpus && i < probe->gpu_count; i++) {
        if (check_permission(config, gpus[i], err) < 0) {
            error_set(err, "the GPU's settings cannot be changed: %s", err->text);
            return NULL;
        }
    }
    cJSON *node = card_describe_node(config, gpus, probe->gpu_count, &probe->programs);
    cJSON_DeleteItemFromObject(node, "node");
    hide_others(inventory, gpus, probe->gpu_count, node);
    return node;
}

/* The runs will find their programs and GPUs by what --env says. */
static void adopt_environment(const struct words *environment)
{
    static const char *const names[] = {"PATH", "CUDA_DEVICE_ORDER", "CUDA_VISIBLE_DEVICES",
                                        "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (words_value(environment, names[i]))
            setenv(names[i], words_value(environment, names[i]), 1);
}

static cJSON *probe_here(const struct probe *probe, struct error *err)
{
    adopt_environment(&probe->options->stage.environment);
    struct gpu_inventory *inventory = find_gpus(&probe->options->config, err);
    cJSON *node = inventory ? describe_visible(probe, inventory, err) : NULL;

    gpu_inventory_destroy(inventory);
    return node;
}

/* What srun lacks, or what would only keep a job of a second waiting. */
static bool suits_probe(const char *option)
{
    static const char *const unsuited[] = {"--exclusive", "--requeue", "--no-requeue",
                                           "--mail-",     "--time",    "--output",
                                           "--error",     "--begin",   "--get-user-env"};

    for (size_t i = 0; i < COUNT_OF(unsuited); i++)
        if (str_starts(option, unsuited[i]))
            return false;
    return true;
}

static void make_command(const struct probe *probe, const char *dir, struct words *argv)
{
    static const char *const inherited[][2] = {{"SBATCH_PARTITION", "--partition"},
                                               {"SBATCH_ACCOUNT", "--account"},
                                               {"SBATCH_QOS", "--qos"},
                                               {"SBATCH_CONSTRAINT", "--constraint"},
                                               {"SBATCH_RESERVATION", "--reservation"}};
    const struct words *sbatch = &probe->options->stage.sbatch;
    const char *config_path = probe->options->mode.config_path;
    const char *search = words_value(&probe->options->stage.environment, "PATH");
    struct text pattern = {0};
    char self[PATH_MAX];

    install_self(self);
    run_add_literal_path(&pattern, dir);
    words_add(argv, "srun");
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        if (getenv(inherited[i][0]))
            words_add_format(argv, "%s=%s", inherited[i][1], getenv(inherited[i][0]));
    for (size_t i = 0; i < sbatch->count; i++)
        if (suits_probe(sbatch->items[i]))
            words_add(argv, sbatch->items[i]);
    words_add_list(argv, WORDS("--job-name=smeter-probe", "--time=2", "--energy", "--meter-quiet"));
    words_add_format(argv, "--meter-dir=%s", text_str(&pattern));
    if (probe->changes_gpus)
        words_add(argv, IMPOSSIBLE_CAP);
    if (search) {
        words_add(argv, "env");
        words_add_format(argv, "PATH=%s", search);
    }
    words_add_list(argv, WORDS(self, "sweep", PROBE_OPTION, config_path ? config_path : ""));
    words_add_all(argv, &probe->programs);
    text_free(&pattern);
}

static int check_verdict(const cJSON *record, struct error *err)
{
    bool measures = !isnan(json_number(json_get(record, "energy"), "interval_s"));
    const cJSON *note;

    cJSON_ArrayForEach(note, json_get(record, "notes")) {
        const char *about = json_string(note, "about");
        const char *text = json_string(note, "text");

        if (strcmp(json_string(note, "code"), NOTE_UNAVAILABLE) != 0)
            continue;
        if (strcmp(about, ABOUT_GPUS) == 0 ? !strstr(text, CAP_REFUSED) : !measures)
            return FAIL(err, "on %s, %s", json_string(json_get(record, "job"), "node"), text);
    }
    return 0;
}

/* Only the plugin knows which of the GPUs that a job can see are its own. */
static int keep_own_gpus(cJSON *node, const cJSON *records, struct error *err)
{
    const cJSON *own = NULL;
    const cJSON *record, *gpu;

    cJSON_ArrayForEach(record, records)
        if (strcmp(json_string(json_get(record, "job"), "node"), json_string(node, "node")) == 0)
            own = record;
    if (!own)
        return FAIL(err, "a job on %s left no record; put -o DIR on a file system that it shares",
                    json_string(node, "node"));
    cJSON *seen = cJSON_DetachItemFromObject(node, "gpus");
    cJSON *kept = cJSON_AddArrayToObject(node, "gpus");
    cJSON_ArrayForEach(gpu, json_get(own, "gpus")) {
        const cJSON *card;
        cJSON_ArrayForEach(card, seen)
            if (strcmp(json_string(card, "uuid"), json_string(gpu, "uuid")) == 0)
                cJSON_AddItemToArray(kept, cJSON_Duplicate(card, true));
    }
    cJSON_Delete(seen);
    if (cJSON_GetArraySize(kept) < cJSON_GetArraySize(json_get(own, "gpus")))
        return FAIL(err,
                    "the plugin on %s sees a GPU that smeter there does not; give --config "
                    "the plugin's smeter.yaml",
                    json_string(node, "node"));
    /* An allocation of several nodes cannot be pinned to the one that answered. */
    if (cJSON_GetArraySize(records) > 1)
        cJSON_DeleteItemFromObject(node, "node");
    return check_verdict(own, err);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static cJSON *probe_by_job(const struct probe *probe, struct error *err)
{
    const char *results = probe->options->mode.dir;
    bool is_new = access(results, F_OK) < 0;
    char *dir = must_format("%s/.probe-%d", results, (int)getpid());
    struct words argv = {0};
    struct words states = {0};
    struct text answer = {0};

    make_command(probe, dir, &argv);
    int status = slurm_check_nodelist(&probe->options->stage.sbatch, &states, err);
    words_free(&states);
    if (status == 0)
        status = slurm_ask(&argv, &answer, err);
    cJSON *node = status < 0 ? NULL : values_find_object(text_str(&answer));
    cJSON *records = outcome_load_records(dir);
    if (!node)
        error_set(err, "the node could not be asked: %s", status < 0 ? err->text : "no answer");
    if (node && keep_own_gpus(node, records, err) < 0) {
        cJSON_Delete(node);
        node = NULL;
    }
    nftw(dir, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    if (is_new)
        rmdir(results);
    cJSON_Delete(records);
    text_free(&answer);
    words_free(&argv);
    free(dir);
    return node;
}

cJSON *probe_node(const struct probe *probe, struct error *err)
{
    if (probe->options->mode.is_local)
        return probe_here(probe, err);
    if (slurm_has_plugin())
        return probe_by_job(probe, err);
    error_set(err, "srun does not have smeter's plugin; see `smeter doctor`, or give --local");
    return NULL;
}
