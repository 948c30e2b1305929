#include "agg/owner/failure.h"

#include "agg/mem/recipients.h"

#include <stdio.h>

wn_cause_t wn_describe_mismatch(const char *what, const wn_signature_t *a, const wn_signature_t *b)
{
    char first[32];
    char second[32];
    wn_cause_t cause;

    snprintf(first, sizeof first, "values of %s", wn_type_name(a->type));
    snprintf(second, sizeof second, "of %s", wn_type_name(b->type));
    wn_cause_set(&cause, "the ranks of %s disagree: rank %d has %s, and rank %d has %s", what,
                 a->rank, wn_shape_text(a->shape, first).text, b->rank,
                 wn_shape_text(b->shape, second).text);
    return cause;
}

wn_cause_t wn_describe_peer_failure(int culprit, wn_status_t status)
{
    wn_cause_t cause;

    wn_cause_set(&cause, "rank %d gave up on a sum: %s", culprit, wn_status_string(status));
    return cause;
}
