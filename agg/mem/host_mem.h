/* The memory ops for buffers in host memory. They scan the source where it lies, and add straight
 * into the target. */
#ifndef WN_AGG_MEM_HOST_MEM_H
#define WN_AGG_MEM_HOST_MEM_H

#include "agg/mem/mem.h"
#include "agg/mem/scanner.h"

typedef struct {
    wn_mem_t super;
    wn_buffer_t *buffer;
    wn_scanner_t scanner;
    uint8_t *scratch; /* for a sum of which we do not keep all */
} wn_host_mem_t;

/* It reads at most @chunks_ahead, a power of two, beyond the first unfinished chunk. For
 * @is_coarse, see sample.h. */
wn_status_t wn_host_mem_init(wn_host_mem_t *mem, const wn_codec_t *codec, size_t chunks_ahead,
                             bool is_coarse);
void wn_host_mem_cleanup(wn_host_mem_t *mem);

#endif
