/* What a user reads when a step ends. Its length does not grow with the number of nodes. */
#ifndef SMETER_RESULT_SUMMARY_H
#define SMETER_RESULT_SUMMARY_H

#include "lib/result/step.h"

enum summary_form {
    SUMMARY_FULL,
    SUMMARY_GPU_SETTINGS /* one line */
};

/* `dir` is where the records are, or NULL if they could not be written. */
void summary_of_record(const cJSON *record, const char *dir, enum summary_form form,
                       struct text *out);

/* Reads every node's record in a step's directory. */
void summary_of_directory(const char *dir, struct text *out);

/* "  label     text", broken at spaces to fit a terminal. The text is made printable. */
void summary_line(struct text *out, const char *label, const char *text);

#endif
