/* The dock for buffers in host memory. It scans the source where it lies, and adds straight into
 * the target. */
#ifndef WN_AGG_HOST_DOCK_H
#define WN_AGG_HOST_DOCK_H

#include "agg/dock.h"
#include "agg/scanner.h"

typedef struct {
    wn_dock_t super;
    wn_buffer_t *buffer;
    wn_scanner_t scanner;
} wn_host_dock_t;

/* For @is_coarse, see sample.h. */
wn_status_t wn_host_dock_init(wn_host_dock_t *dock, const wn_codec_t *codec, bool is_coarse);
void wn_host_dock_cleanup(wn_host_dock_t *dock);

#endif
