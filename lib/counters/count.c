#include "lib/counters/count.h"

#include "lib/counters/perf_event.h"

void count_sum_add(struct count_sum *sum, struct count from, struct count to)
{
    if (from.kernel.enabled_ns && to.kernel.enabled_ns) {
        sum->kernel.raw += to.kernel.raw - from.kernel.raw;
        sum->kernel.enabled_ns += to.kernel.enabled_ns - from.kernel.enabled_ns;
        sum->kernel.running_ns += to.kernel.running_ns - from.kernel.running_ns;
    } else {
        sum->difference += to.value - from.value;
        sum->scaled |= from.scaled || to.scaled;
    }
}

struct count count_sum_result(const struct count_sum *sum)
{
    /* As for a whole run, PAPI's 0 may be an event that never had a turn. */
    if (!(sum->difference >= 0) || (sum->scaled && sum->difference == 0))
        return COUNT_MISSING;
    if (sum->kernel.enabled_ns)
        return perf_event_scale(sum->kernel.raw, sum->kernel.enabled_ns, sum->kernel.running_ns);
    return (struct count){
        .value = sum->difference, .running = sum->scaled ? NAN : 1, .scaled = sum->scaled};
}
