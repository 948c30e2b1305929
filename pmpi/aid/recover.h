/* Finishing a call that was broken off.
 *
 * A chunk of the target is only ever written with its whole sum. So where no rank has finished a
 * chunk, all still have their input; and where one has, the sum of its copy and the others' zeros
 * is the same sum. The chunks in doubt all lie in one window, since a rank can finish only what
 * every other has read. */
#ifndef WN_PMPI_AGG_RECOVER_H
#define WN_PMPI_AGG_RECOVER_H

#include "pmpi/turn.h"

/* Collective. @finished tells how far this rank had got with @call. */
wn_status_t wn_recover(wn_comm_t *comm, const wn_call_t *call, const wn_finished_t *finished,
                       wn_result_t *result);

#endif
