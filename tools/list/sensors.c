#include <math.h>

#include "lib/result/units.h"
#include "lib/sensors/sampler.h"
#include "lib/util/clock.h"
#include "tools/list/list.h"
#include "tools/table.h"

/* Long enough for a counter that steps ten times a second to move. */
static const double TRIAL_S = 0.25;

static void print_domains(const struct sensor_set *set, const struct energy *energy)
{
    struct table *table = table_create();
    struct total total;

    total_choose(set, NULL, &total);
    for (size_t i = 0; i < set->channel_count; i++) {
        const struct channel *channel = &set->channels[i];
        const struct figure *figure = &energy->figures[i];

        if (figure->no_reading)
            continue;
        table_add_row(table);
        table_set(table, "DOMAIN", ALIGN_LEFT, channel->name);
        table_set(table, "KIND", ALIGN_LEFT, domain_kind_name(channel->kind));
        table_set(table, "SOURCE", ALIGN_LEFT, channel->source);
        table_set(table, "IN TOTAL", ALIGN_LEFT, total.in_total[i] ? "yes" : "no");
        table_set(table, "NOW", ALIGN_RIGHT,
                  figure->stood_still ? "not moving" : show_si(figure->mean_w, "W").text);
    }
    table_print(table, "  ", stdout);
    table_destroy(table);
}

static void print_notes(const struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++) {
        struct text text = {0};
        note_text(&notes->items[i], &text);
        list_line("note", text_str(&text));
        text_free(&text);
    }
}

void list_sensors(const struct config *config)
{
    static struct energy energy;
    struct sensor_set *set = sensors_discover(config, SOURCES_ALL);
    struct notes notes = {0};

    if (!set)
        return;
    struct sampler *sampler =
        set->channel_count ? sampler_start(set, config->defaults.interval_s) : NULL;
    energy_note_sensors(set, &notes);
    if (sampler) {
        sampler_open(sampler, 0);
        clock_sleep(TRIAL_S);
        sampler_close(sampler, clock_now());
        sampler_energy(sampler, &energy);
        print_domains(set, &energy);
    }
    for (size_t i = 0; sampler && i < set->channel_count; i++)
        if (energy.figures[i].no_reading)
            notes_add_for(&notes, NOTE_UNAVAILABLE, ABOUT_ENERGY, set->channels[i].name,
                          "the sensor gives no usable readings");
    print_notes(&notes);
    notes_free(&notes);
    if (sampler_stop(sampler))
        sensors_close(set);
}
