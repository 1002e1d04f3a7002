/* The energy and power of AMD GPUs, from gpu_metrics and hwmon. */
#include <endian.h>
#include <string.h>
#include <unistd.h>

#include "lib/gpu/drivers.h"
#include "lib/util/file.h"
#include "lib/util/sysroot.h"

/* gpu_metrics starts with its size, format and revision; the counter moves between revisions. */
bool amd_read_energy(const struct gpu *gpu, uint64_t *microjoules)
{
    unsigned char metrics[4096];
    int fd = attribute_open(gpu->dir, "gpu_metrics");
    ssize_t size = fd < 0 ? -1 : read(fd, metrics, sizeof metrics);
    uint64_t count;

    file_close(&fd);
    if (size < 4 || metrics[2] != 1 || metrics[3] < 1 || metrics[3] > 5)
        return false;
    size_t offset = metrics[3] == 5 ? 88 : 24;
    if ((size_t)size < offset + sizeof count)
        return false;
    memcpy(&count, metrics + offset, sizeof count);
    count = le64toh(count);
    /* In 2^-16 J. Cards without the counter leave it 0 or all ones. */
    *microjoules = (count >> 16) * 1000000 + ((count & 0xffff) * 1000000 >> 16);
    return count != 0 && count != UINT64_MAX;
}

bool amd_read_power(const struct gpu *gpu, uint64_t *microwatts)
{
    char input[96], average[96];

    str_format(input, sizeof input, "hwmon/%s/power1_input", gpu->hwmon);
    str_format(average, sizeof average, "hwmon/%s/power1_average", gpu->hwmon);
    /* An MI250's second die reads 0. */
    return (attribute_unsigned(gpu->dir, input, microwatts) ||
            attribute_unsigned(gpu->dir, average, microwatts)) &&
           *microwatts > 0;
}

void amd_describe_meter(struct gpu *gpu)
{
    char device[16];

    attribute_string(gpu->dir, "device", device, sizeof device);
    gpu->meter_covers_twin = strcmp(device, "0x7408") == 0 || strcmp(device, "0x740c") == 0;
}
