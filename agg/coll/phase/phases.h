/* The phases of a coll. They are in the files of this directory, and agg/core/coll.c puts them in
 * order. */
#ifndef WN_AGG_COLL_PHASE_PHASES_H
#define WN_AGG_COLL_PHASE_PHASES_H

#include "agg/core/coll_state.h"

/* Set-up. */
extern const wn_phase_t wn_phase_bootstrap; /* finds the ranks' hosts, and the transports to try */
extern const wn_phase_t wn_phase_load_plan; /* gives all ranks the plan of WINNOW_PLAN */
extern const wn_phase_t wn_phase_build;     /* builds the team from its plan */
extern const wn_phase_t wn_phase_connect_ucx; /* connects to its peers */
extern const wn_phase_t wn_phase_connect_mpi; /* does so over the other transport */
extern const wn_phase_t wn_phase_measure;     /* times the links, and chooses between the two */
extern const wn_phase_t wn_phase_fall_back;   /* says why set-up has failed, and fails it on all */
extern const wn_phase_t
    wn_phase_finish_setup; /* fits the team to its channel, and frees the rest */

/* Sums. */
extern const wn_phase_t wn_phase_gpu_acquire; /* finds out whether the buffers are on a GPU */
extern const wn_phase_t wn_phase_sum;         /* agrees, and sends the chunks up and down */
extern const wn_phase_t wn_phase_confirm;     /* votes on whether any rank lost an aggregator */
extern const wn_phase_t wn_phase_redo;        /* finishes the sum without aggregators */
extern const wn_phase_t wn_phase_attach;      /* asks the aggregators for lanes */
extern const wn_phase_t wn_phase_ipc_map;     /* maps the local peers' GPU memory */
extern const wn_phase_t wn_phase_ipc_reduce;  /* adds the local peers' buffers on the GPU */
extern const wn_phase_t wn_phase_gpu_release; /* waits until the sum is in the GPU's target */
extern const wn_phase_t wn_phase_flush;       /* waits until our last messages have left */

/* After a vote in set-up that UCX has failed. Later teams across hosts go straight to the MPI, and
 * so neither wait nor fail again. */
void wn_setup_give_up_on_ucx(wn_coll_t *coll);

#endif
