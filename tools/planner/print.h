/* A draft as a plan file, as a drawing, and as a summary for people. */
#ifndef WN_PLANNER_PRINT_H
#define WN_PLANNER_PRINT_H

#include "tools/planner/search.h"

#include <stdio.h>

/* These return text with no final newline, for the caller to free; or NULL if memory runs out. */
char *wn_draft_to_plan_file(const wn_draft_t *draft);
char *wn_draft_to_dot(const wn_draft_t *draft);

void wn_draft_print_summary(const wn_draft_t *draft, FILE *stream);

#endif
