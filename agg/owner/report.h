/* The summary of this rank's calls that WINNOW_REPORT asks for, as text and as JSON. */
#ifndef WN_AGG_OWNER_REPORT_H
#define WN_AGG_OWNER_REPORT_H

#include "agg/core/context.h"
#include "base/json.h"

/* What the report gives besides the counters. */
typedef struct {
    int ranks;
    double threshold;
    double run_seconds;
    bool is_observing;
    bool is_complete; /* the job has come to its end */
    wn_transport_use_t transport;
} wn_report_facts_t;

void wn_report_print(FILE *stream, const wn_report_facts_t *facts);
json_t *wn_report_to_json(const wn_report_facts_t *facts);

#endif
