#include "lib/config/config.h"

#include <errno.h>
#include <math.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "lib/config/state_dir.h"
#include "lib/util/install.h"
#include "lib/util/parse.h"
#include "lib/util/trust.h"

enum value_type {
    SECTION,
    ABSOLUTE_PATH,
    STRING,
    WORDS,
    DURATION,
    NUMBER,
    BOOLEAN,
    ACCESS_RULE
};

#define AT(field) offsetof(struct config, field)

static const struct key {
    const char *section;
    const char *name;
    enum value_type type;
    size_t offset;
} keys[] = {
    {"", "fs_root", ABSOLUTE_PATH, AT(fs_root)},
    {"", "nvml_library", STRING, AT(nvml_library)},
    {"", "state_dir", ABSOLUTE_PATH, AT(state_dir)},
    {"", "groups_dir", ABSOLUTE_PATH, AT(groups_dir)},
    {"", "min_interval", DURATION, AT(min_interval_s)},
    {"", "legacy_power_option", BOOLEAN, AT(legacy_power_option)},
    {"", "estimate", SECTION, 0},
    {"estimate", "idle_w", NUMBER, AT(estimate.idle_w)},
    {"estimate", "peak_w", NUMBER, AT(estimate.peak_w)},
    {"", "defaults", SECTION, 0},
    {"defaults", "perf", WORDS, AT(defaults.perf)},
    {"defaults", "dir", STRING, AT(defaults.dir)},
    {"defaults", "interval", DURATION, AT(defaults.interval_s)},
    {"", "allow", SECTION, 0},
    {"allow", "perf", ACCESS_RULE, AT(allow.perf)},
    {"allow", "power", ACCESS_RULE, AT(allow.power)},
    {"allow", "gpu_control", ACCESS_RULE, AT(allow.gpu_control)},
    {"", "gpu", SECTION, 0},
    {"gpu", "slurm_sets_clocks", BOOLEAN, AT(gpu.slurm_sets_clocks)},
    {"gpu", "min_core_mhz", NUMBER, AT(gpu.core_mhz.min)},
    {"gpu", "max_core_mhz", NUMBER, AT(gpu.core_mhz.max)},
    {"gpu", "min_memory_mhz", NUMBER, AT(gpu.memory_mhz.min)},
    {"gpu", "max_memory_mhz", NUMBER, AT(gpu.memory_mhz.max)},
    {"gpu", "min_power_cap_w", NUMBER, AT(gpu.min_power_cap_w)},
    {"gpu", "restore_core_mhz", NUMBER, AT(gpu.restore_core_mhz)},
    {"gpu", "restore_memory_mhz", NUMBER, AT(gpu.restore_memory_mhz)},
    {"", "record_all", SECTION, 0},
    {"record_all", "dir", ABSOLUTE_PATH, AT(record_all_dir)},
    {"", "site", SECTION, 0},
    {"site", "price_per_kwh", NUMBER, AT(site.price_per_kwh)},
    {"site", "currency", STRING, AT(site.currency)},
    {"site", "co2_g_per_kwh", NUMBER, AT(site.co2_g_per_kwh)},
    {"site", "pue", NUMBER, AT(site.pue)},
};

enum {
    MAX_WARNING_BYTES = 2048
};

struct position {
    struct config *config;
    const char *section;
};

static bool parse_boolean(const char *text, bool *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

/* Returns the form that was expected, or NULL once the value is stored. */
static const char *store_scalar(enum value_type type, const char *text, void *field)
{
    switch (type) {
    case ABSOLUTE_PATH:
        return *text == '/' && str_format(field, PATH_MAX, "%s", text) ? NULL : "an absolute path";
    case DURATION:
        if (parse_duration(text, field) && *(double *)field >= 1e-4 && *(double *)field <= 3600)
            return NULL;
        return "a time from 100us to 1h: " DURATION_FORMS;
    case NUMBER:
        return parse_decimal(text, field) && *(double *)field <= 1e6
                   ? NULL
                   : "a number up to a million, such as 85 or 85.5";
    case BOOLEAN:
        return parse_boolean(text, field) ? NULL : "true or false";
    default:
        return *text && str_format(field, PATH_MAX, "%s", text) ? NULL : "one line of text";
    }
}

static int append_word(const char *word, void *field, struct error *err)
{
    size_t used = strlen(field);

    if (!str_format((char *)field + used, PATH_MAX - used, "%s%s", used ? "," : "", word))
        return FAIL(err, "the list is longer than %d characters", PATH_MAX);
    return 0;
}

static int unknown_key(struct yaml_file *file, const yaml_node_t *key, struct position *at,
                       struct error *err)
{
    struct text known = {0};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i].section, at->section) == 0)
            text_join(&known, ", ", keys[i].name);
    yaml_fail(file, key, err, "unknown key '%.64s'; the keys here are %s", yaml_scalar(key),
              text_str(&known));
    text_free(&known);
    /* A slip in a limit must not lift the limit. */
    if (strcmp(at->section, "allow") == 0 || strcmp(at->section, "gpu") == 0)
        return -1;
    if (at->config->warnings.length < MAX_WARNING_BYTES) {
        text_add_printable(&at->config->warnings, err->text);
        text_add(&at->config->warnings, "\n");
    }
    return 0;
}

static const struct key *find_key(const char *section, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i].section, section) == 0 && strcasecmp(keys[i].name, name) == 0)
            return &keys[i];
    return NULL;
}

static int check_section(struct yaml_file *file, const yaml_node_t *node, const char *section,
                         const struct config *config, struct error *err)
{
    bool has_estimate =
        config->estimate.peak_w > 0 && config->estimate.peak_w >= config->estimate.idle_w;

    if (strcmp(section, "estimate") == 0 && !has_estimate)
        return yaml_fail(file, node, err, "estimate needs idle_w, and a peak_w that is no lower");
    if (config->gpu.core_mhz.min > config->gpu.core_mhz.max ||
        config->gpu.memory_mhz.min > config->gpu.memory_mhz.max)
        return yaml_fail(file, node, err, "a clock's min is above its max; swap them");
    return 0;
}

static int read_entry(struct yaml_file *file, const yaml_node_t *name, const yaml_node_t *value,
                      void *context, struct error *err)
{
    struct position *at = context;
    const struct key *key = find_key(at->section, yaml_scalar(name));

    if (!key)
        return unknown_key(file, name, at, err);
    void *field = (char *)at->config + key->offset;
    if (key->type == ACCESS_RULE)
        return access_rule_read(field, file, value, field == &at->config->allow.gpu_control, err);
    if (yaml_is_null(value))
        return 0;
    if (key->type == SECTION) {
        struct position inside = {at->config, key->name};
        if (yaml_each_entry(file, value, read_entry, &inside, err) < 0)
            return -1;
        return check_section(file, name, key->name, at->config, err);
    }
    if (key->type == WORDS) {
        *(char *)field = '\0';
        return yaml_each_word(file, value, append_word, field, err);
    }
    const char *text = yaml_scalar(value) ? yaml_scalar(value) : "";
    const char *expected = store_scalar(key->type, text, field);
    if (expected)
        return yaml_fail(file, value, err, "%s is '%.64s', but must be %s", key->name, text,
                         expected);
    return 0;
}

static void set_defaults(struct config *config)
{
    *config = (struct config){
        .nvml_library = "libnvidia-ml.so.1",
        .state_dir = STATE_DIR_DEFAULT,
        .min_interval_s = 0.01,
        .legacy_power_option = true,
        .estimate = {NAN, NAN},
        .site = {.price_per_kwh = NAN, .co2_g_per_kwh = NAN, .pue = NAN},
        .gpu = {.core_mhz.max = INFINITY, .memory_mhz.max = INFINITY},
        .defaults = {.perf = "default", .dir = "smeter-%j", .interval_s = 0.1},
    };
}

int config_load(struct config *config, const char *path, enum config_trust trust, struct error *err)
{
    char installed[PATH_MAX];
    struct yaml_file file;

    set_defaults(config);
    config->needs_trust = trust == CONFIG_TRUSTED_OWNER;
    if (!path || !*path) {
        install_path(SMETER_CONFIG_FILE, installed);
        if (access(installed, F_OK) < 0 && errno == ENOENT)
            return 0;
        path = installed;
    }
    if (trust == CONFIG_TRUSTED_OWNER && trust_check(path, err) < 0)
        return FAIL(err, "cannot read '%s': %s", path, err->text);
    if (yaml_file_open(&file, path, err) < 0)
        return -1;
    struct position top = {config, ""};
    int status = yaml_each_entry(&file, yaml_file_root(&file), read_entry, &top, err);
    yaml_file_close(&file);
    return status;
}

const char *config_state_dir(const struct config *config)
{
    return *config->state_dir == '/' ? config->state_dir : STATE_DIR_DEFAULT;
}

void config_free(struct config *config)
{
    access_rule_free(&config->allow.perf);
    access_rule_free(&config->allow.power);
    access_rule_free(&config->allow.gpu_control);
    text_free(&config->warnings);
}
