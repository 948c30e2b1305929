/* A proposal as a plan file, as a drawing, and as a summary for people. */
#ifndef WN_PLANNER_PRINT_H
#define WN_PLANNER_PRINT_H

#include "tools/planner/search.h"

#include <stdio.h>

/* These return text with no final newline, for the caller to free; or NULL if memory runs out. */
char *wn_proposal_to_plan_file(const wn_proposal_t *proposal);
char *wn_proposal_to_dot(const wn_proposal_t *proposal);

void wn_proposal_print_summary(const wn_proposal_t *proposal, FILE *stream);

#endif
