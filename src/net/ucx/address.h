/* The address of one end of a UCX channel, as ranks and aggregators exchange it:
 *
 *   wn_channel_address_t
 *   wn_net_address_t
 *   UCX's worker address
 *   wn_pool_address_t, if the process can lend packets */
#ifndef WN_NET_UCX_ADDRESS_H
#define WN_NET_UCX_ADDRESS_H

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint64_t channel_id;
    uint64_t net_address_size; /* of all that follows */
} wn_channel_address_t;

typedef struct {
    uint64_t process_id;
    uint64_t padding;
    uint32_t worker_size;
    uint32_t pool_size;
} wn_net_address_t;

static_assert(sizeof(wn_channel_address_t) == 16 && sizeof(wn_net_address_t) == 24, "wire layout");

typedef struct {
    wn_channel_address_t channel;
    wn_net_address_t net;
    const uint8_t *worker; /* in the bytes that were read; the pool's address follows it */
} wn_address_t;

/* Returns false unless an address lies within the @size bytes at @bytes. */
static inline bool wn_address_read(wn_address_t *address, const void *bytes, size_t size)
{
    if (size < sizeof address->channel + sizeof address->net) {
        return false;
    }
    memcpy(&address->channel, bytes, sizeof address->channel);
    memcpy(&address->net, (const uint8_t *)bytes + sizeof address->channel, sizeof address->net);
    address->worker = (const uint8_t *)bytes + sizeof address->channel + sizeof address->net;
    return address->channel.net_address_size <= size - sizeof address->channel &&
           address->net.worker_size > 0 &&
           address->channel.net_address_size ==
               sizeof address->net + address->net.worker_size + address->net.pool_size;
}

#endif
