/* Numbers from a program's output. */
#ifndef SMETER_TOOLS_PLAN_VALUES_H
#define SMETER_TOOLS_PLAN_VALUES_H

#include "lib/result/json.h"

enum {
    MAX_VALUES = 256,
    MAX_SEARCHED_BYTES = 4 << 20
};

/* The last MAX_SEARCHED_BYTES of a file, from the start of a line, with NULs made spaces. */
void values_read_output(const char *dir, const char *name, struct text *output);

/* The last JSON object that starts a line, for cJSON_Delete; or NULL. */
cJSON *values_find_object(const char *output);

/* Adds the numbers of an object, and as OUTER.INNER those of the objects in it. */
void values_add_members(cJSON *values, const cJSON *object);

/* A pattern is NAME=REGEX: POSIX extended, with \d. The number is its first group, or all of it. */
int values_check_pattern(const char *pattern, struct error *err);

/* Sets NAME from the last line that matches with a number, and returns whether there is one. */
bool values_add_match(cJSON *values, const char *pattern, const char *output);

#endif
