/* The administrator's side: the plugstack line and smeter.yaml. */
#include <string.h>

#include "spank/plugin.h"

#define CONFIG_ARGUMENT "config="

static char config_path[PATH_MAX];
static struct config config;
static struct error failure;
static bool is_read;

void settings_init(int argc, char **argv)
{
    for (int i = 0; i < argc; i++) {
        if (str_starts(argv[i], CONFIG_ARGUMENT))
            STR_COPY(config_path, argv[i] + strlen(CONFIG_ARGUMENT));
        else
            error_set(&failure, "plugstack.conf: unknown argument '%.80s'; write config=FILE",
                      argv[i]);
    }
}

const char *settings_config_path(void)
{
    return config_path;
}

const struct config *settings_config(struct error *err)
{
    spank_context_t context = spank_context();
    bool is_submitting = context == S_CTX_LOCAL || context == S_CTX_ALLOCATOR;

    if (!is_read && !*failure.text) {
        struct error why;
        if (config_load(&config, config_path,
                        is_submitting ? CONFIG_ANY_OWNER : CONFIG_TRUSTED_OWNER, &why) < 0)
            failure = why;
    }
    is_read = true;
    *err = failure;
    return *failure.text ? NULL : &config;
}

const char *settings_state_dir(void)
{
    struct error unused;

    settings_config(&unused);
    return config_state_dir(&config);
}

/* Slurm unloads plugins, and slurmd loads them again when it is reconfigured. */
__attribute__((destructor)) static void forget_settings(void)
{
    config_free(&config);
}
