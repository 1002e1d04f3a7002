/* smeter.yaml and what it names, judged as the plugin judges them. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/counters/group.h"
#include "lib/util/install.h"
#include "lib/util/trust.h"
#include "tools/doctor/doctor.h"

#define UNTIL_THEN "until then nothing is measured, and jobs run as usual"

static void check_trust(const char *key, const char *path, struct findings *findings)
{
    struct error why;

    if (*path == '/' && access(path, F_OK) == 0 && trust_check(path, &why) < 0) {
        findings_add(findings, LEVEL_PROBLEM, "config", "root will refuse %s '%s'", key, path);
        findings_fix(findings, "%s", why.text);
    }
}

static void check_groups(const struct config *config, struct findings *findings)
{
    static struct selection group;
    struct text list = {0};
    struct words names = {0};

    group_names(config, &list);
    words_split(&names, text_str(&list), ", ");
    if (!names.count) {
        findings_add(findings, LEVEL_PROBLEM, "config", "no counter group is installed");
        findings_fix(findings, "install smeter again, with its share/smeter/groups");
    }
    for (size_t i = 0; i < names.count; i++) {
        char path[PATH_MAX];
        struct error why;

        group.event_count = group.metric_count = 0;
        if (group_find(config, names.items[i], path) && group_load(path, &group, NULL, &why) < 0) {
            findings_add(findings, LEVEL_PROBLEM, "config", "%s", why.text);
            findings_fix(findings, "correct the file; until then --perf=%s is refused",
                         names.items[i]);
        }
    }
    words_free(&names);
    text_free(&list);
}

static void check_settings(const struct config *config, struct findings *findings)
{
    struct words unknown = {0};

    words_split(&unknown, text_str(&config->warnings), "\n");
    for (size_t i = 0; i < unknown.count; i++) {
        findings_add(findings, LEVEL_WARNING, "config", "%s", unknown.items[i]);
        findings_fix(findings, "correct or remove the key; `man smeter.yaml` lists them");
    }
    words_free(&unknown);
    if (*config->fs_root && strcmp(config->fs_root, "/") != 0) {
        findings_add(findings, LEVEL_WARNING, "config", "sensors are read below %s",
                     config->fs_root);
        findings_fix(findings, "remove fs_root, unless that is this machine's own /sys and /proc");
    }
    check_trust("fs_root", config->fs_root, findings);
    check_trust("state_dir", config->state_dir, findings);
    check_trust("groups_dir", config->groups_dir, findings);
    check_trust("nvml_library", config->nvml_library, findings);
    check_groups(config, findings);
}

void doctor_check_config(const char *path, struct config *config, struct findings *findings)
{
    char installed[PATH_MAX];
    struct error why;

    install_path(SMETER_CONFIG_FILE, installed);
    if (config_load(config, path, CONFIG_ANY_OWNER, &why) < 0) {
        findings_add(findings, LEVEL_PROBLEM, "config", "%s", why.text);
        findings_fix(findings, "correct the file; " UNTIL_THEN);
        return;
    }
    if (!path && access(installed, F_OK) < 0) {
        findings_add(findings, LEVEL_OK, "config", "the defaults, as there is no %s", installed);
    } else if (trust_check(path ? path : installed, &why) < 0) {
        findings_add(findings, LEVEL_PROBLEM, "config", "root will refuse %s",
                     path ? path : installed);
        findings_fix(findings, "%s; " UNTIL_THEN, why.text);
    } else {
        findings_add(findings, LEVEL_OK, "config", "%s", path ? path : installed);
    }
    check_settings(config, findings);
}
