/* The address of one end of a multiplexer's channel, as ranks and aggregators exchange it:
 *
 *   wn_channel_address_t
 *   wn_mux_address_t
 *   the driver's own address, such as that of a UCX worker
 *   wn_pool_address_t, if the process can lend packets */
#ifndef WN_NET_MUX_ADDRESS_H
#define WN_NET_MUX_ADDRESS_H

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint64_t channel_id;
    uint64_t mux_address_size; /* of all that follows */
} wn_channel_address_t;

/* An aggregator says with this that it serves all the teams of the same ranks on one net. Release
 * 0.1.0 makes a net for each team, and has 0 or an aligned pointer in that field. */
enum { WN_ADDRESS_OF_SHARED_NET = 1 };

typedef struct {
    uint64_t process_id;
    uint64_t kind;
    uint32_t driver_size;
    uint32_t pool_size;
} wn_mux_address_t;

static_assert(sizeof(wn_channel_address_t) == 16 && sizeof(wn_mux_address_t) == 24, "wire layout");

typedef struct {
    wn_channel_address_t channel;
    wn_mux_address_t mux;
    const uint8_t *driver; /* in the bytes that were read; the pool's address follows it */
} wn_address_t;

/* Returns false unless an address lies within the @size bytes at @bytes. */
static inline bool wn_address_read(wn_address_t *address, const void *bytes, size_t size)
{
    if (size < sizeof address->channel + sizeof address->mux) {
        return false;
    }
    memcpy(&address->channel, bytes, sizeof address->channel);
    memcpy(&address->mux, (const uint8_t *)bytes + sizeof address->channel, sizeof address->mux);
    address->driver = (const uint8_t *)bytes + sizeof address->channel + sizeof address->mux;
    return address->channel.mux_address_size <= size - sizeof address->channel &&
           address->mux.driver_size > 0 &&
           address->channel.mux_address_size ==
               sizeof address->mux + address->mux.driver_size + address->mux.pool_size;
}

#endif
