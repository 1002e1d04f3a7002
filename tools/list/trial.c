#include "tools/list/trial.h"

#include <stdlib.h>
#include <unistd.h>

#include "lib/gpu/gpu.h"
#include "lib/util/clock.h"
#include "tools/memory.h"

static const double DRIVER_WAIT_S = 30;

struct sensor_trial *trial_sensors(const struct config *config)
{
    struct sensor_trial *trial = must_alloc(1, sizeof *trial);

    trial->set = must(sensors_discover(config, SOURCES_ALL));
    total_choose(trial->set, NULL, &trial->total);
    if (trial->set->channel_count) {
        trial->sampler = must(sampler_start(trial->set, config->defaults.interval_s));
        sampler_open(trial->sampler, 0);
        clock_sleep(SENSOR_TRIAL_S);
        sampler_close(trial->sampler, clock_now());
        sampler_energy(trial->sampler, &trial->energy);
    }
    return trial;
}

void trial_sensors_end(struct sensor_trial *trial)
{
    if (sampler_stop(trial->sampler))
        sensors_close(trial->set);
    free(trial);
}

struct route trial_event(const char *name, const struct config *config)
{
    static struct selection one;
    struct route route = {.source = ROUTE_NONE};

    one.event_count = 0;
    if (selection_add_event(&one, name, &route.why) < 0)
        return route;
    struct counters *counters = must(counters_create(&one, 1, config->fs_root));
    counters_attach(counters, 0, getpid());
    route = *counters_route(counters, 0);
    counters_destroy(counters);
    return route;
}

struct gpu_inventory *trial_gpus(const struct config *config)
{
    return gpu_inventory_within(config->fs_root, config->nvml_library, DRIVER_WAIT_S);
}
