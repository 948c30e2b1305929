/* Hybrid dispatch: where a plan says that the real MPI is the faster on dense data, sums of a size
 * that keeps coming back dense go to it, until one comes back sparse.
 *
 * Each rank keeps its own record of the results, and only proposes to pass a sum on. The sum goes
 * to the real MPI if all ranks propose that, so their records need not agree. */
#ifndef WN_PMPI_POLICY_HYBRID_H
#define WN_PMPI_POLICY_HYBRID_H

#include "agg/mem/call.h"
#include "agg/topo/plan_file.h"
#include "base/counters.h"

typedef struct {
    wn_hybrid_rule_t rule;
    uint8_t streak[WN_SIZE_CLASSES]; /* of dense results, by the power of two of their size */
} wn_hybrid_t;

bool wn_hybrid_prefers_mpi(const wn_hybrid_t *hybrid, const wn_call_t *call);

/* Call it after each sum, whoever has made it. A target on a GPU counts as sparse, so that such
 * sums stay with Winnow. */
void wn_hybrid_note_result(wn_hybrid_t *hybrid, const wn_call_t *call);

#endif
