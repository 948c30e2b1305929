/* A multiplexer makes a transport out of a network that carries messages between processes. It
 * keeps one endpoint for each other process, sorts what arrives into channels, and lends packets
 * within a host. A driver (wn_mux_driver_t) extends it, and does the sending and the polling. */
#ifndef WN_NET_MUX_MUX_H
#define WN_NET_MUX_MUX_H

#include "net/mux/state.h"

/* The operations of @transport include wn_mux_create_channel(). */
void wn_mux_init(wn_mux_t *mux, wn_transport_t transport, const wn_mux_driver_t *driver,
                 wn_pool_t *pool);

/* Makes the process's address from the driver's. Call it before making a channel. */
wn_status_t wn_mux_set_address(wn_mux_t *mux, uint64_t process_id, const void *address, size_t size,
                               wn_cause_t *cause);

/* Frees the endpoints too. No transfer may be under way. */
void wn_mux_cleanup(wn_mux_t *mux);

#endif
