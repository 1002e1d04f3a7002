#include "tests/unit/unit.h"

#include <stdatomic.h>

#include "lib/sensors/sampler.h"
#include "lib/util/clock.h"

static atomic_uint reads;

/* Channel N reads N more than the number of this reading. */
static void count_up(struct meter *meter, struct reading *readings)
{
    unsigned number = ++reads;

    for (size_t i = 0; i < meter->channel_count; i++)
        readings[i] = (struct reading){true, number + i};
}

static struct sensor_set *counting_set(size_t channels)
{
    struct sensor_set *set = calloc(1, sizeof *set);

    assert_non_null(set);
    for (size_t i = 0; i < channels; i++)
        sensors_add_channel(set, (struct channel){.type = CHANNEL_LEVEL, .fd = -1}, "c%zu", i);
    sensors_add_meter(set, (struct meter){.read = count_up});
    return set;
}

static void check_samples(size_t channels)
{
    static struct energy energy;
    struct sensor_set *set = counting_set(channels);
    struct sampler *sampler = sampler_start(set, 1e-3);
    unsigned before = reads;

    sampler_open(sampler, 0);
    unsigned opened = reads;
    while (reads < opened + 80)
        clock_sleep(1e-3);
    sampler_energy(sampler, &energy);
    double last = energy.figures[0].level_max;
    /* The mean of consecutive numbers is the middle one, so this is whole only if none is lost. */
    double first = 2 * energy.figures[0].level_mean - last;
    assert_true(last >= opened + 79);
    assert_near(first, round(first), 1e-9);
    assert_in_range(lround(first), before + 1, opened + 1);
    assert_near(energy.figures[channels - 1].level_max, last + (double)channels - 1, 0);
    sampler_close(sampler, clock_now());
    if (sampler_stop(sampler))
        sensors_close(set);
}

static void an_open_window_holds_every_sample_so_far(void **state UNUSED)
{
    check_samples(1);
    check_samples(100);
    check_samples(MAX_CHANNELS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(an_open_window_holds_every_sample_so_far)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
