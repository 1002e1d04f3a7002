#include "lib/gpu/claim.h"

#include <stdlib.h>

struct slots {
    size_t count;
    const struct gpu *gpus[MAX_GRES];
};

void gpu_selection_add(struct gpu_selection *selection, const struct gpu *gpu)
{
    for (size_t i = 0; i < selection->count; i++)
        if (selection->gpus[i] == gpu)
            return;
    selection->gpus[selection->count++] = gpu;
}

static bool is_device_of(const struct gpu *gpu, struct gres_device device)
{
    return gpu->device_major == device.major && (gpu->device_minors[0] == (int)device.minor ||
                                                 gpu->device_minors[1] == (int)device.minor);
}

static const struct gpu *find_by_device(const struct gpu_inventory *inventory,
                                        struct gres_device device)
{
    const struct gpu *found = NULL;

    for (size_t i = 0; i < inventory->count; i++) {
        if (!is_device_of(&inventory->gpus[i], device))
            continue;
        if (found)
            return NULL;
        found = &inventory->gpus[i];
    }
    return found;
}

/* With AutoDetect, any files in gres.conf only say which of the detected GPUs are used. */
static bool is_detected(const struct gpu *gpu, const struct gpu_claim *claim)
{
    if ((gpu->driver->source == SOURCE_AMDGPU) != (claim->order == ORDER_BY_RSMI))
        return false;
    for (size_t i = 0; i < claim->device_count; i++)
        if (is_device_of(gpu, claim->devices[i]))
            return true;
    return claim->device_count == 0;
}

static int by_device(const void *a, const void *b)
{
    const struct gpu *one = *(const struct gpu *const *)a;
    const struct gpu *other = *(const struct gpu *const *)b;

    return one->device_minors[0] - other->device_minors[0];
}

/* Whole GPUs in PCI order, then slices in that of their device files. */
static int slices_last(const void *a, const void *b)
{
    const struct gpu *one = *(const struct gpu *const *)a;
    const struct gpu *other = *(const struct gpu *const *)b;

    if (!one->slices != !other->slices)
        return one->slices ? 1 : -1;
    return one->slices ? by_device(a, b) : (int)one->index - (int)other->index;
}

/* Where a release of Slurm could number them in two ways, only an index on which both agree. */
static const struct gpu *find_detected(const struct gpu_inventory *inventory,
                                       const struct gpu_claim *claim, size_t index)
{
    struct slots in_pci_order = {0};

    for (size_t i = 0; i < inventory->count; i++) {
        const struct gpu *gpu = &inventory->gpus[i];
        for (unsigned slice = 0; is_detected(gpu, claim) && (slice == 0 || slice < gpu->slices) &&
                                 in_pci_order.count < MAX_GRES;
             slice++)
            in_pci_order.gpus[in_pci_order.count++] = gpu;
    }
    if (in_pci_order.count != claim->configured || index >= in_pci_order.count)
        return NULL;
    struct slots other = in_pci_order;
    qsort(other.gpus, other.count, sizeof(const struct gpu *),
          claim->order == ORDER_BY_NVML ? slices_last : by_device);
    bool is_certain =
        claim->order == ORDER_BY_DEVICE || other.gpus[index] == in_pci_order.gpus[index];
    return is_certain ? other.gpus[index] : NULL;
}

static void select_gres(const struct gpu_inventory *inventory, const struct gpu_claim *claim,
                        struct gpu_selection *selection)
{
    for (size_t index = 0; index < MAX_GRES; index++) {
        const struct gpu *gpu = NULL;

        if (!claim->is_granted[index])
            continue;
        if (index < claim->device_count)
            gpu = find_by_device(inventory, claim->devices[index]);
        if (claim->order != ORDER_OF_FILES) {
            const struct gpu *detected = find_detected(inventory, claim, index);
            gpu = claim->detection_is_doubted && detected != gpu ? NULL : detected;
        }
        if (gpu)
            gpu_selection_add(selection, gpu);
        else if (!inventory->count && *inventory->nvml_problem.text)
            selection->problem = inventory->nvml_problem;
        else
            error_set(&selection->problem,
                      "Slurm's GPU %zu cannot be told from the node's others; an administrator "
                      "should check that gres.conf lists the GPUs that are there",
                      index);
    }
}

void gpu_select(const struct gpu_inventory *inventory, const struct gpu_claim *claim,
                struct gpu_selection *selection)
{
    *selection = (struct gpu_selection){0};
    if (claim->kind == CLAIM_VISIBLE)
        gpu_select_visible(inventory, selection);
    if (claim->kind == CLAIM_GRES)
        select_gres(inventory, claim, selection);
}
