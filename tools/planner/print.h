/* A draft as a plan file, as a drawing, and as a summary for people. */
#ifndef WN_PLANNER_PRINT_H
#define WN_PLANNER_PRINT_H

#include "tools/planner/search.h"

#include <stdio.h>

void wn_draft_print_plan(const wn_draft_t *draft, FILE *stream);
void wn_draft_print_dot(const wn_draft_t *draft, FILE *stream);
void wn_draft_print_summary(const wn_draft_t *draft, FILE *stream);

#endif
