/* Hybrid dispatch: where a plan says that the real MPI is the faster on dense data, sums of a size
 * that keeps coming back dense go to it, until one comes back sparse.
 *
 * An offloaded result has the same bits on all ranks, so each judges it alone. The real MPI makes
 * no such promise, so after one of its sums the ranks vote. */
#ifndef WN_PMPI_POLICY_HYBRID_H
#define WN_PMPI_POLICY_HYBRID_H

#include "agg/mem/call.h"
#include "agg/topo/plan_file.h"
#include "base/counters.h"

#include <mpi.h>

typedef struct {
    wn_hybrid_rule_t rule;
    uint8_t streak[WN_SIZE_CLASSES]; /* of dense results, by the power of two of their size */
} wn_hybrid_t;

bool wn_hybrid_passes_on(const wn_hybrid_t *hybrid, const wn_call_t *call);

/* After an offloaded call. One that had a buffer on a GPU, on any rank, stays with Winnow. */
void wn_hybrid_note_offloaded(wn_hybrid_t *hybrid, const wn_call_t *call, bool was_on_device);

/* Collective, after a call that it passed on. Gives an MPI error code. */
int wn_hybrid_note_passed(wn_hybrid_t *hybrid, const wn_call_t *call, MPI_Comm comm);

#endif
