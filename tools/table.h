/* Aligned columns of text for a terminal. */
#ifndef SMETER_TOOLS_TABLE_H
#define SMETER_TOOLS_TABLE_H

#include <stdio.h>

enum alignment {
    ALIGN_LEFT,
    ALIGN_RIGHT
};

struct table;

/* NULL when out of memory; the other functions then do nothing. */
struct table *table_create(void);
void table_destroy(struct table *table);

/* Fixes a column's place; other columns follow in the order of their first cell. */
void table_add_column(struct table *table, const char *heading, enum alignment alignment);

void table_add_row(struct table *table);

/* Sets a cell of the last row. The text is made printable. */
void table_set(struct table *table, const char *heading, enum alignment alignment,
               const char *text);

/* Columns that hold nothing but blanks and "-" are left out. */
void table_print(const struct table *table, const char *indent, FILE *out);

#endif
