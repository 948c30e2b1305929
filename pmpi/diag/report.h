/* The summary of this rank's calls that WINNOW_REPORT asks for. */
#ifndef WN_PMPI_DIAG_REPORT_H
#define WN_PMPI_DIAG_REPORT_H

#include "agg/core/context.h"

/* What the report gives besides the counters. */
typedef struct {
    int ranks;
    double threshold;
    const wn_transport_use_t *transport;
} wn_report_facts_t;

/* At the start: anchors a relative path, since the program may change directory, and refuses one
 * that cannot be written, before a long job is run for it. */
wn_status_t wn_report_prepare(wn_output_t *output);

void wn_report_write(const wn_output_t *output, const wn_report_facts_t *facts);

/* Tells `winnow run --report`, if that has started the job, that a rank has loaded Winnow. */
void wn_report_acknowledge(void);

#endif
