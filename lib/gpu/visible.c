/* CUDA_, HIP_ and ROCR_VISIBLE_DEVICES, read as the runtimes read them. */
#include <stdlib.h>
#include <string.h>

#include "lib/gpu/claim.h"
#include "lib/util/parse.h"

/* A UUID may be cut short. The older name of a slice is MIG-GPU-UUID/GI/CI. */
static bool is_named(const struct gpu *gpu, const char *item)
{
    if (str_starts(item, "MIG-GPU-"))
        return str_starts(item + strlen("MIG-"), gpu->uuid);
    if (str_starts(item, "MIG-"))
        return strstr(text_str(&gpu->slice_uuids), item) != NULL;
    return str_starts(item, "GPU-") && str_starts(gpu->uuid, item);
}

static const struct gpu *find_item(const struct gpu_selection *among, const char *item,
                                   bool *is_by_index)
{
    const struct gpu *found = NULL;
    uint64_t index;

    if (parse_unsigned(item, &index)) {
        *is_by_index = true;
        return index < among->count ? among->gpus[index] : NULL;
    }
    for (size_t i = 0; i < among->count; i++) {
        if (!is_named(among->gpus[i], item))
            continue;
        if (found)
            return NULL;
        found = among->gpus[i];
    }
    return found;
}

/* The list ends at the first item that names no GPU. Returns whether an index was used. */
static bool narrow(struct gpu_selection *visible, const char *list)
{
    struct gpu_selection all = *visible;
    bool is_by_index = false;
    char copy[4096];

    if (!list)
        return false;
    visible->count = 0;
    STR_COPY(copy, list);
    for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
        const struct gpu *gpu = find_item(&all, str_trim(item), &is_by_index);
        if (!gpu)
            break;
        gpu_selection_add(visible, gpu);
    }
    return is_by_index;
}

static bool are_alike(const struct gpu_selection *all)
{
    for (size_t i = 1; i < all->count; i++)
        if (strcmp(all->gpus[i]->name, all->gpus[0]->name) != 0)
            return false;
    return true;
}

void gpu_select_visible(const struct gpu_inventory *inventory, struct gpu_selection *selection)
{
    const char *cuda = getenv("CUDA_VISIBLE_DEVICES");
    const char *hip = getenv("HIP_VISIBLE_DEVICES");
    const char *order = getenv("CUDA_DEVICE_ORDER");
    struct gpu_selection amd = {0};

    for (size_t i = 0; i < inventory->count; i++) {
        const struct gpu *gpu = &inventory->gpus[i];
        gpu_selection_add(gpu->driver->source == SOURCE_NVML ? selection : &amd, gpu);
    }
    size_t all = selection->count;
    bool is_pci_order = are_alike(selection) || (order && strcmp(order, "PCI_BUS_ID") == 0);
    if (narrow(selection, cuda) && !is_pci_order && selection->count < all)
        error_set(&selection->problem,
                  "CUDA counts unlike GPUs fastest first, so these may not be the "
                  "program's; set CUDA_DEVICE_ORDER=PCI_BUS_ID, or list UUIDs");
    /* HIP counts among those that ROCr leaves, and takes CUDA's variable if its own is unset. */
    narrow(&amd, getenv("ROCR_VISIBLE_DEVICES"));
    narrow(&amd, hip ? hip : cuda);
    for (size_t i = 0; i < amd.count; i++)
        gpu_selection_add(selection, amd.gpus[i]);
}
