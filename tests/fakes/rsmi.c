/* The calls of ROCm SMI that list GPUs. $RSMI_MINORS has their render minors, such as "129 128". */
#include <stdint.h>
#include <stdlib.h>

enum {
    MAX_DEVICES = 16,
    INVALID_ARGUMENTS = 1
};

int rsmi_init(uint64_t flags);
int rsmi_num_monitor_devices(uint32_t *number);
int rsmi_dev_drm_render_minor_get(uint32_t index, uint32_t *minor);

static uint32_t minors[MAX_DEVICES], count;

int rsmi_init(uint64_t flags)
{
    (void)flags;
    for (char *rest = getenv("RSMI_MINORS"); rest && *rest && count < MAX_DEVICES;)
        minors[count++] = (uint32_t)strtoul(rest, &rest, 10);
    return 0;
}

int rsmi_num_monitor_devices(uint32_t *number)
{
    *number = count;
    return 0;
}

int rsmi_dev_drm_render_minor_get(uint32_t index, uint32_t *minor)
{
    if (index >= count)
        return INVALID_ARGUMENTS;
    *minor = minors[index];
    return 0;
}
