#include "lib/sensors/total.h"

#include <string.h>

const char *domain_kind_name(enum domain_kind kind)
{
    static const char *const names[DOMAIN_KIND_COUNT] = {
        [DOMAIN_CPU] = "cpu",           [DOMAIN_DRAM] = "dram", [DOMAIN_GPU] = "gpu",
        [DOMAIN_MODULE] = "module",     [DOMAIN_NODE] = "node", [DOMAIN_PLATFORM] = "platform",
        [DOMAIN_ESTIMATE] = "estimate", [DOMAIN_PART] = "part",
    };

    return names[kind];
}

static bool are_rivals(const struct channel *one, const struct channel *other)
{
    return one->kind == other->kind && one->device == other->device && one->rank != other->rank;
}

bool total_has_substitute(const struct sensor_set *set, const struct total *total, size_t index)
{
    for (size_t i = 0; i < set->channel_count; i++)
        if (total->stands_for_kind[i] && are_rivals(&set->channels[i], &set->channels[index]))
            return true;
    return false;
}

static bool is_outranked(const struct sensor_set *set, const bool *usable, size_t index)
{
    const struct channel *channel = &set->channels[index];

    for (size_t i = 0; i < set->channel_count; i++) {
        const struct channel *other = &set->channels[i];
        if ((!usable || usable[i]) && are_rivals(other, channel) && other->rank < channel->rank)
            return true;
    }
    return false;
}

/* Puts a kind into the total, if it has a figure of that quality. */
static bool take(const struct sensor_set *set, enum domain_kind kind, bool apart,
                 struct total *total)
{
    bool found = false;

    for (size_t i = 0; i < set->channel_count; i++) {
        const struct channel *channel = &set->channels[i];
        if (total->stands_for_kind[i] && channel->kind == kind &&
            (channel->rank == RANK_APART) == apart) {
            total->in_total[i] = true;
            found = true;
        }
    }
    size_t used = strlen(total->scope);
    if (found)
        str_format(total->scope + used, sizeof total->scope - used, "%s%s", used ? "+" : "",
                   domain_kind_name(kind));
    return found;
}

void total_choose(const struct sensor_set *set, const bool *usable, struct total *total)
{
    memset(total, 0, sizeof *total);
    for (size_t i = 0; i < set->channel_count; i++)
        total->stands_for_kind[i] = (!usable || usable[i]) && !is_outranked(set, usable, i) &&
                                    set->channels[i].kind != DOMAIN_PART;
    if (take(set, DOMAIN_NODE, false, total) || take(set, DOMAIN_MODULE, false, total))
        return;
    take(set, DOMAIN_CPU, false, total);
    take(set, DOMAIN_DRAM, false, total);
    take(set, DOMAIN_GPU, false, total);
    if (*total->scope || take(set, DOMAIN_NODE, true, total) ||
        take(set, DOMAIN_PLATFORM, true, total))
        return;
    total->is_estimate = take(set, DOMAIN_ESTIMATE, true, total);
}
