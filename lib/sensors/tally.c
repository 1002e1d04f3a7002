#include "lib/sensors/tally.h"

#include <math.h>

/* With ten of the sensor's steps in a span, the error is at most a tenth. */
static const double MIN_STEPS = 10;
static const double MIN_WINDOW_S = 0.1;

/* Above any one domain's power: it gives the shortest time in which a counter can wrap. */
static const double MAX_DOMAIN_W = 2000;

/* How long a power reading may stand in for the time around it. */
static double longest_bridge_s(const struct tally *t)
{
    return fmax(5, 3 * t->period_s);
}

void tally_init(struct tally *t, const struct channel *channel, double period_s)
{
    *t = (struct tally){.channel = channel, .period_s = period_s, .power_w = NAN, .peak_w = NAN};
}

void tally_open(struct tally *t, double time)
{
    struct tally before = *t;

    tally_init(t, before.channel, before.period_s);
    /* A counter's older reading would bring in energy from before the window. */
    t->has_last = before.has_last && time - before.last_time < 1;
    t->last_time = before.last_time;
    t->last_raw = before.last_raw;
    t->is_open = true;
    t->opened_at = time;
    t->closed_at = INFINITY;
}

void tally_close(struct tally *t, double time)
{
    t->closed_at = time;
}

static double inside_window_s(const struct tally *t, double from, double to)
{
    return fmax(0, fmin(to, t->closed_at) - fmax(from, t->opened_at));
}

static void set_power(struct tally *t, double watts)
{
    t->power_w = watts;
    t->peak_w = fmax(t->peak_w, watts);
}

static void add_counter(struct tally *t, double time, uint64_t raw)
{
    const struct channel *channel = t->channel;
    double gap_s = time - t->last_time;

    if (raw < t->last_raw && !channel->range) {
        t->falls++;
        return;
    }
    uint64_t rise = raw >= t->last_raw ? raw - t->last_raw : channel->range - t->last_raw + raw;
    double joules = (double)rise * channel->unit;
    t->energy_j += joules;
    t->covered_s += inside_window_s(t, t->last_time, time);
    t->had_gap |= channel->range && gap_s > longest_bridge_s(t) &&
                  gap_s * MAX_DOMAIN_W > (double)channel->range * channel->unit;
    t->span_j += joules;
    t->span_s += gap_s;
    if (t->span_s >= 0.9 * fmax(t->period_s, MIN_STEPS * channel->resolution_s)) {
        set_power(t, t->span_j / t->span_s);
        t->span_j = t->span_s = 0;
    }
}

static void add_power(struct tally *t, double time, uint64_t raw)
{
    double watts = (double)raw * t->channel->unit;
    double from = t->has_last ? t->last_time : t->opened_at;
    double from_w = t->has_last ? (double)t->last_raw * t->channel->unit : watts;
    double seconds = inside_window_s(t, from, time);

    set_power(t, watts);
    t->had_gap |= seconds > fmax(1, 3 * t->period_s);
    if (seconds > 0 && time - from <= longest_bridge_s(t)) {
        /* The straight line between the two readings, over the part inside the window. */
        double middle = fmax(from, t->opened_at) + seconds / 2;
        t->energy_j += seconds * (from_w + (watts - from_w) * (middle - from) / (time - from));
        t->covered_s += seconds;
    }
}

/* The closing reading is from after the work, so it counts only for want of any other. */
static void add_level(struct tally *t, double time, uint64_t raw)
{
    if (time >= t->closed_at && t->samples)
        return;
    t->samples++;
    t->level_sum += (double)raw;
    t->level_max = fmax(t->level_max, (double)raw);
    t->flags |= raw;
}

static struct figure level_figure(const struct tally *t)
{
    return (struct figure){.energy_j = NAN,
                           .mean_w = NAN,
                           .peak_w = NAN,
                           .level_mean = t->samples ? t->level_sum / (double)t->samples : NAN,
                           .level_max = t->samples ? t->level_max : NAN,
                           .flags = t->flags,
                           .no_reading = !t->samples};
}

void tally_add(struct tally *t, double time, struct reading reading)
{
    if (!reading.valid || (t->channel->range && reading.raw > t->channel->range))
        return;
    if (t->is_open && time > t->opened_at) {
        if (!channel_has_energy(t->channel))
            add_level(t, time, reading.raw);
        else if (t->channel->type == CHANNEL_POWER)
            add_power(t, time, reading.raw);
        else if (t->has_last)
            add_counter(t, time, reading.raw);
        t->is_open = time < t->closed_at;
    }
    t->has_last = true;
    t->last_time = time;
    t->last_raw = reading.raw;
}

bool tally_is_too_short(const struct channel *channel, double window_s)
{
    return window_s < fmax(MIN_WINDOW_S, MIN_STEPS * channel->resolution_s);
}

struct figure tally_figure(const struct tally *tally, double now)
{
    struct tally t = *tally;
    bool is_counter = t.channel->type == CHANNEL_ENERGY;
    double end = fmin(now, t.closed_at);
    double window_s = end - t.opened_at;
    double slack_s = isinf(t.closed_at) ? 2 * t.period_s : 0;

    if (!channel_has_energy(t.channel))
        return level_figure(&t);
    /* A slow meter's last reading stands until the end. */
    if (!is_counter && t.is_open && t.has_last && end > t.last_time)
        add_power(&t, end, t.last_raw);
    struct figure figure = {
        .no_reading = t.covered_s == 0 && !t.falls,
        .stood_still = is_counter && t.covered_s > 0 && t.energy_j == 0 && !t.falls,
        .too_short = tally_is_too_short(t.channel, window_s),
        .fell = t.falls > 0,
        .incomplete = t.falls || window_s - t.covered_s > slack_s + 1e-3 + 1e-3 * window_s,
        .had_gap = t.had_gap,
    };
    bool is_measured = t.covered_s > 0 && (t.energy_j > 0 || !is_counter);
    bool has_power = is_measured && window_s >= fmax(MIN_WINDOW_S, t.channel->resolution_s);
    figure.energy_j = is_measured ? t.energy_j : NAN;
    figure.mean_w = has_power ? t.energy_j / t.covered_s : NAN;
    figure.peak_w = has_power && !isnan(t.peak_w) ? fmax(t.peak_w, figure.mean_w) : NAN;
    return figure;
}

struct tally_point tally_point(const struct tally *t)
{
    return (struct tally_point){fmax(t->last_time, t->opened_at), t->energy_j, t->covered_s,
                                t->falls};
}

void tally_sum_add(struct tally_sum *sum, struct tally_point from, struct tally_point to,
                   double began, double ended)
{
    sum->parts++;
    sum->energy_j += to.energy_j - from.energy_j;
    sum->covered_s += to.covered_s - from.covered_s;
    sum->misplaced_s += fabs(from.time - began) + fabs(to.time - ended);
    sum->fell |= to.falls != from.falls;
}

struct figure tally_sum_figure(const struct tally_sum *sum, const struct channel *channel,
                               double elapsed_s)
{
    /* Each part can be off by one of the sensor's steps. */
    double blur_s = sum->misplaced_s + (double)sum->parts * channel->resolution_s;
    bool is_measured = sum->covered_s > 0 && (sum->energy_j > 0 || channel->type == CHANNEL_POWER);
    bool too_short = elapsed_s < fmax(MIN_WINDOW_S, MIN_STEPS * blur_s);

    return (struct figure){
        .energy_j = is_measured ? sum->energy_j : NAN,
        .mean_w = is_measured && !too_short ? sum->energy_j / sum->covered_s : NAN,
        .peak_w = NAN,
        .too_short = too_short,
        .incomplete = sum->fell || sum->covered_s + sum->misplaced_s < 0.99 * elapsed_s,
    };
}
