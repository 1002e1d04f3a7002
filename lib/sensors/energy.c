#include "lib/sensors/energy.h"

#include <math.h>

/* Far above any node that exists. */
static const double IMPLAUSIBLE_W = 100e3;

static void accumulate(double *sum, bool *started, double value)
{
    *sum = *started ? *sum + value : value;
    *started = true;
}

void energy_add_up(struct energy *energy, const struct sensor_set *set)
{
    bool usable[MAX_CHANNELS] = {false};
    bool has_kind[DOMAIN_KIND_COUNT] = {false};
    bool has_total = false;
    bool has_mean = false;

    for (size_t i = 0; i < set->channel_count; i++)
        usable[i] = !isnan(energy->figures[i].energy_j);
    total_choose(set, usable, &energy->total);
    energy->total_j = energy->mean_w = NAN;
    for (size_t kind = 0; kind < DOMAIN_KIND_COUNT; kind++)
        energy->kind_j[kind] = NAN;
    for (size_t i = 0; i < set->channel_count; i++) {
        const struct figure *figure = &energy->figures[i];
        enum domain_kind kind = set->channels[i].kind;

        if (energy->total.stands_for_kind[i])
            accumulate(&energy->kind_j[kind], &has_kind[kind], figure->energy_j);
        if (energy->total.in_total[i]) {
            accumulate(&energy->total_j, &has_total, figure->energy_j);
            accumulate(&energy->mean_w, &has_mean, figure->mean_w);
        }
    }
}

static void note_estimate(const struct config *config, struct notes *notes)
{
    notes_add(notes, NOTE_ESTIMATED, ABOUT_ENERGY,
              "no sensor was read: energy is estimated from CPU use, taking %g W idle and %g W at "
              "full load",
              config->estimate.idle_w, config->estimate.peak_w);
}

void energy_note_sensors(const struct sensor_set *set, struct notes *notes)
{
    struct total total;

    notes_add_all(notes, &set->problems);
    total_choose(set, NULL, &total);
    if (total.is_estimate)
        note_estimate(set->config, notes);
    else if (!*total.scope && set->problems.count == 0)
        notes_add(notes, NOTE_UNAVAILABLE, ABOUT_ENERGY,
                  "no energy sensor was found; an administrator can load the driver "
                  "(intel_rapl_msr on x86) or set `estimate` in smeter.yaml");
}

static void note_missing(const struct figure *figure, const char *name, bool matters,
                         struct notes *notes)
{
    const char *code = matters ? NOTE_UNAVAILABLE : NOTE_NOT_MEASURED;

    if (figure->stood_still && figure->too_short)
        notes_add_for(notes, NOTE_BELOW_RESOLUTION, ABOUT_ENERGY, name,
                      "the run was over before the sensor's next step; run for longer");
    else if (figure->stood_still)
        notes_add_for(notes, code, ABOUT_ENERGY, name, "the counter did not move");
    else if (figure->no_reading)
        notes_add_for(notes, code, ABOUT_ENERGY, name, "the sensor gave no usable readings");
}

static void note_doubts(const struct figure *figure, const char *name, struct notes *notes)
{
    if (figure->too_short)
        notes_add_for(notes, NOTE_BELOW_RESOLUTION, ABOUT_ENERGY, name,
                      "the run is too short for the sensor, so the figure is coarse");
    if (figure->incomplete && !figure->fell)
        notes_add_for(notes, NOTE_INCOMPLETE, ABOUT_ENERGY, name,
                      "no readings for part of the run, so the figure is too low");
    else if (figure->had_gap)
        notes_add_for(notes, NOTE_MISSED_SAMPLES, ABOUT_ENERGY, name,
                      "readings were far apart, so a wrap or a change of power may be missing");
    if (figure->peak_w > IMPLAUSIBLE_W)
        notes_add_for(notes, NOTE_IMPLAUSIBLE, ABOUT_ENERGY, name,
                      "the sensor showed more than 100 kW, which suggests a reset or a fault");
}

void energy_note_figures(const struct energy *energy, const struct sensor_set *set,
                         struct notes *notes)
{
    struct total hoped;

    /* It also stands in for sensors that were there, but gave no figure. */
    if (energy->total.is_estimate)
        note_estimate(set->config, notes);
    total_choose(set, NULL, &hoped);
    for (size_t i = 0; i < set->channel_count; i++) {
        const struct channel *channel = &set->channels[i];
        const struct figure *figure = &energy->figures[i];
        bool is_needed = hoped.stands_for_kind[i] && !total_has_substitute(set, &energy->total, i);

        if (!channel_has_energy(channel))
            continue;
        if (figure->fell)
            notes_add_for(notes, NOTE_INCOMPLETE, ABOUT_ENERGY, channel->name,
                          "the counter fell and its range is unknown; that interval is left out, "
                          "so the figure is too low");
        if (isnan(figure->energy_j))
            note_missing(figure, channel->name, is_needed && hoped.in_total[i], notes);
        else if (energy->total.stands_for_kind[i] || channel->kind != DOMAIN_GPU)
            note_doubts(figure, channel->name, notes);
        /* Such as one of two sockets. */
        if (isnan(figure->energy_j) && is_needed && !isnan(energy->kind_j[channel->kind]))
            notes_add_for(notes, NOTE_INCOMPLETE, ABOUT_ENERGY, channel->name,
                          "missing from the sum, which is too low");
    }
}
