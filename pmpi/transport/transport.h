/* The MPI transport: channels over the real MPI's point-to-point calls, so that Winnow works on
 * every network that the MPI does. It is a driver for the multiplexer (net/mux/mux.h). All teams
 * share one private copy of the world, whose ranks are the addresses. */
#ifndef WN_PMPI_TRANSPORT_TRANSPORT_H
#define WN_PMPI_TRANSPORT_TRANSPORT_H

#include "net/transport.h"

/* Collective over the world, in MPI_Init. Without it, the transport cannot be opened. */
void wn_mpi_transport_prepare(void);
bool wn_mpi_transport_is_prepared(void);

wn_transport_open_t wn_mpi_transport_open;

/* Collective too, as MPI_Finalize starts. It leaves no message or request in the MPI. Channels may
 * only be destroyed afterwards. */
void wn_mpi_transport_drain(void);

#endif
