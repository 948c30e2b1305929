/* Measures bandwidth with streams that last a fixed time. A sender keeps only some milliseconds'
 * worth in flight, so a slow link ends as promptly as a fast one, and no queue overflows. */
#ifndef WN_PROBE_STREAM_H
#define WN_PROBE_STREAM_H

#include "tools/probe/job.h"

typedef struct wn_probe_stream wn_probe_stream_t;

wn_probe_stream_t *wn_probe_stream_new(void); /* for the caller to free() */

/* Collective. Sends to @target, unless that is negative. Gives the Mbit/s that this rank
 * received, from all senders together; it must know whether it has any. */
double wn_probe_stream(wn_probe_stream_t *stream, MPI_Comm comm, int target, bool receives);

#endif
