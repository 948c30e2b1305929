/* A process's share of its host's segment, and the buffers that it lends to sums. */
#ifndef WN_AGG_LOCAL_HOST_H
#define WN_AGG_LOCAL_HOST_H

#include "agg/local/state.h"

/* @segment is for @ranks, at most WN_LOCAL_RANKS_MAX, and must outlive the host. */
void wn_local_host_init(wn_local_host_t *host, wn_shm_segment_t *segment, int ranks,
                        const wn_codec_t *codec);

/* All teams must have been destroyed. Other ranks may still be finishing their last sum. */
void wn_local_host_cleanup(wn_local_host_t *host);

/* Lends a buffer to the current sum of @team, or returns NULL if the region is full. It never waits
 * for one, because its holder could be waiting for this very sum on another rank. */
wn_local_buffer_t *wn_local_host_lend(wn_local_host_t *host, const wn_local_team_t *team,
                                      wn_local_buffer_kind_t kind);

#endif
