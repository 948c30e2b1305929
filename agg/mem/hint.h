/* Scans a buffer for which the caller has given a bitmap of the blocks that may be non-zero. */
#ifndef WN_AGG_MEM_HINT_H
#define WN_AGG_MEM_HINT_H

#include "agg/mem/buffer.h"

/* As the codec's scan of @chunk, but reads only the lines that the buffer's hint names. */
void wn_hint_scan(const wn_codec_t *codec, const wn_buffer_t *buffer, size_t chunk,
                  wn_scan_t *scan);

#endif
