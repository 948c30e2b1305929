/* The multiplexer's messages, as MPI messages. Each goes with tag 0 to one of the receives that are
 * kept posted, and has the packet first, so that it lands aligned:
 *
 *   the packet's bytes, the multiplexer's header, and a byte that gives the header's size
 *
 * An attachment is not copied. Its message has a notice in place of the packet, and it follows with
 * a tag of its own. */
#ifndef WN_PMPI_TRANSPORT_MESSAGE_H
#define WN_PMPI_TRANSPORT_MESSAGE_H

#include "pmpi/transport/state.h"

/* The driver's operations of these names. */
const char *wn_mpi_net_post(wn_send_t *send);
void wn_mpi_net_poll(wn_mux_t *mux);

/* Starts a send that is complete only once @ep's process has received all our earlier messages. */
void wn_mpi_net_flush(wn_mpi_net_t *net, const wn_mpi_ep_t *ep);

#endif
