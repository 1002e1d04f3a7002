#include "tools/table.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"

enum {
    MAX_COLUMNS = 256
};

struct column {
    char *heading;
    struct text shown_heading;
    enum alignment alignment;
    size_t width;
    bool has_content;
};

struct cell {
    size_t row, column;
    char *text;
};

struct table {
    struct column columns[MAX_COLUMNS];
    size_t column_count, row_count;
    struct cell *cells; /* in the order of their rows */
    size_t cell_count, cell_capacity;
};

struct table *table_create(void)
{
    return calloc(1, sizeof(struct table));
}

void table_destroy(struct table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->column_count; i++) {
        free(table->columns[i].heading);
        text_free(&table->columns[i].shown_heading);
    }
    for (size_t i = 0; i < table->cell_count; i++)
        free(table->cells[i].text);
    free(table->cells);
    free(table);
}

static size_t width_of(const char *utf8)
{
    size_t width = 0;

    for (; *utf8; utf8++)
        width += (*utf8 & 0xc0) != 0x80;
    return width;
}

static struct column *find_column(struct table *table, const char *heading,
                                  enum alignment alignment)
{
    for (size_t i = 0; table && i < table->column_count; i++)
        if (strcmp(table->columns[i].heading, heading) == 0)
            return &table->columns[i];
    if (!table || table->column_count == MAX_COLUMNS)
        return NULL;
    struct column *column = &table->columns[table->column_count];
    *column = (struct column){.heading = strdup(heading), .alignment = alignment};
    if (!column->heading)
        return NULL;
    table->column_count++;
    text_add_printable(&column->shown_heading, heading);
    column->width = width_of(text_str(&column->shown_heading));
    return column;
}

void table_add_column(struct table *table, const char *heading, enum alignment alignment)
{
    find_column(table, heading, alignment);
}

void table_add_row(struct table *table)
{
    if (table)
        table->row_count++;
}

static bool make_room(struct table *table)
{
    if (table->cell_count < table->cell_capacity)
        return true;
    size_t capacity = 2 * table->cell_capacity + 64;
    struct cell *cells = realloc(table->cells, capacity * sizeof *cells);
    if (!cells)
        return false;
    table->cells = cells;
    table->cell_capacity = capacity;
    return true;
}

void table_set(struct table *table, const char *heading, enum alignment alignment, const char *text)
{
    struct column *column = find_column(table, heading, alignment);
    struct text shown = {0};

    if (!column || !*text || !table->row_count || !make_room(table))
        return;
    text_add_printable(&shown, text);
    if (width_of(text_str(&shown)) > column->width)
        column->width = width_of(text_str(&shown));
    column->has_content |= strcmp(text, "-") != 0;
    table->cells[table->cell_count++] =
        (struct cell){table->row_count - 1, (size_t)(column - table->columns), shown.data};
}

static void print_row(const struct table *table, const char *const *texts, const char *indent,
                      FILE *out)
{
    size_t owed = 0; /* spaces are written only in front of text, so no line ends in them */

    fputs(indent, out);
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        const char *text = texts[i] ? texts[i] : "";
        size_t slack = column->width - width_of(text);

        if (!column->has_content)
            continue;
        owed += column->alignment == ALIGN_RIGHT ? slack : 0;
        if (*text) {
            fprintf(out, "%*s%s", (int)owed, "", text);
            owed = 0;
        }
        owed += 2 + (column->alignment == ALIGN_LEFT ? slack : 0);
    }
    fputc('\n', out);
}

void table_print(const struct table *table, const char *indent, FILE *out)
{
    const char *texts[MAX_COLUMNS];
    size_t next = 0;

    if (!table || !table->row_count)
        return;
    for (size_t i = 0; i < table->column_count; i++)
        texts[i] = text_str(&table->columns[i].shown_heading);
    print_row(table, texts, indent, out);
    for (size_t row = 0; row < table->row_count; row++) {
        memset(texts, 0, sizeof texts);
        for (; next < table->cell_count && table->cells[next].row == row; next++)
            texts[table->cells[next].column] = table->cells[next].text;
        print_row(table, texts, indent, out);
    }
}
