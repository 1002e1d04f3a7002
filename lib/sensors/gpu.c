#include "lib/sensors/gpu.h"

#include <stdlib.h>
#include <string.h>

/* The slowest that a card is known to step its counter. */
static const double GPU_PERIOD_S = 0.1;

static const struct {
    const char *suffix;
    enum channel_type type;
} kinds[GPU_CHANNEL_COUNT] = {
    [GPU_ENERGY_UJ] = {"", CHANNEL_ENERGY},
    [GPU_POWER_UW] = {"-sampled", CHANNEL_POWER},
    [GPU_BUSY_PCT] = {"_busy_pct", CHANNEL_LEVEL},
    [GPU_MEMORY_BYTES] = {"_memory_bytes", CHANNEL_LEVEL},
    [GPU_CORE_MHZ] = {"_core_mhz", CHANNEL_LEVEL},
    [GPU_MEMORY_MHZ] = {"_memory_mhz", CHANNEL_LEVEL},
    [GPU_TEMPERATURE_C] = {"_temperature_c", CHANNEL_LEVEL},
    [GPU_THROTTLE_BITS] = {"_throttle_bits", CHANNEL_FLAGS},
    [GPU_CAP_W] = {"_cap_watts", CHANNEL_LEVEL},
    [GPU_LOADED_CORE_MHZ] = {"_loaded_core_mhz", CHANNEL_LEVEL},
    [GPU_LOADED_MEMORY_MHZ] = {"_loaded_memory_mhz", CHANNEL_LEVEL},
    [GPU_LOADED_THROTTLE_BITS] = {"_loaded_throttle_bits", CHANNEL_FLAGS},
};

struct state {
    const struct gpu *gpu;
    int first; /* the figures before it have no channel */
};

/* Utilisation trails the work by up to a second, while the idle flag does not. */
static bool has_work(struct reading busy, struct reading reasons)
{
    if (reasons.valid && (reasons.raw & GPU_REASON_IDLE))
        return false;
    return busy.valid ? busy.raw > 0 : reasons.valid;
}

static void read_gpu(struct meter *meter, struct reading *readings)
{
    const struct state *state = meter->state;
    struct reading all[GPU_CHANNEL_COUNT] = {{0}};

    for (int figure = state->first; figure < GPU_FIGURE_COUNT; figure++)
        all[figure].valid = state->gpu->driver->read(state->gpu, figure, &all[figure].raw);
    if (has_work(all[GPU_BUSY_PCT], all[GPU_THROTTLE_BITS])) {
        all[GPU_LOADED_CORE_MHZ] = all[GPU_CORE_MHZ];
        all[GPU_LOADED_MEMORY_MHZ] = all[GPU_MEMORY_MHZ];
        all[GPU_LOADED_THROTTLE_BITS] = all[GPU_THROTTLE_BITS];
    }
    memcpy(readings, all + state->first, meter->channel_count * sizeof *readings);
}

struct gpu_channels gpu_sensor_add(struct sensor_set *set, const struct gpu *gpu, bool with_energy)
{
    struct state *state = malloc(sizeof *state);
    struct gpu_channels channels;

    memset(&channels, -1, sizeof channels);
    if (!state)
        return channels;
    *state = (struct state){gpu, with_energy ? GPU_ENERGY_UJ : GPU_BUSY_PCT};
    for (int i = state->first; i < GPU_CHANNEL_COUNT; i++) {
        struct channel channel = {
            .source = source_name(gpu->driver->source),
            .type = kinds[i].type,
            .kind = i < GPU_BUSY_PCT ? DOMAIN_GPU : DOMAIN_PART,
            .rank = i == GPU_ENERGY_UJ ? RANK_BEST : RANK_GOOD,
            .unit = 1e-6,
            .resolution_s = GPU_PERIOD_S,
            .fd = -1,
            .device = gpu->index + 1,
            .is_untraced = i >= GPU_FIGURE_COUNT,
        };
        if (sensors_add_channel(set, channel, "%s%s", gpu_label(gpu).text, kinds[i].suffix))
            channels.of[i] = (int)set->channel_count - 1;
    }
    sensors_add_meter(set, (struct meter){.read = read_gpu, .state = state, .may_block = true});
    return channels;
}
