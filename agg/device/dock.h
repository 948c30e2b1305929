/* The dock for buffers on a GPU. Only packed pieces cross PCIe: out through the feed, and back
 * through the drain. In an exchange between two, the GPU does the adding too. Any other sum has to
 * go on to other ranks, so the host adds it, from pieces.
 *
 * A call must run within a session of the device, and its target is complete when that ends. */
#ifndef WN_AGG_DEVICE_DOCK_H
#define WN_AGG_DEVICE_DOCK_H

#include "agg/device/drain.h"
#include "agg/device/feed.h"
#include "agg/dock.h"

#include <stdalign.h>

typedef struct {
    wn_dock_t super;
    wn_lending_t lending; /* for the owner to set before each call, as is the feed's annex */
    const wn_codec_t *codec;
    const wn_buffer_t *buffer;
    wn_feed_t feed;
    wn_drain_t drain;
    alignas(WN_LINE_BYTES) uint8_t scratch[WN_SPAN_BYTES];
} wn_device_dock_t;

/* Its memory is allocated as calls need it, and is the device's for good. */
void wn_device_dock_init(wn_device_dock_t *dock, wn_device_t *device, const wn_codec_t *codec);

#endif
