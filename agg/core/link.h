/* What a team, or a process, has learnt of the network between its hosts. */
#ifndef WN_AGG_CORE_LINK_H
#define WN_AGG_CORE_LINK_H

#include "base/log.h"

#include <stdint.h>

/* In the order of preference. The second is the owner's own network. */
typedef enum { WN_TRANSPORT_UCX, WN_TRANSPORT_MPI, WN_TRANSPORT_COUNT } wn_transport_kind_t;

/* All the ranks of a team have the same, apart from the reason. All zeros is nothing known. */
typedef struct {
    wn_transport_kind_t transport;
    uint32_t picoseconds_per_byte; /* that a rank sends; 0 if it has not been measured */
    wn_cause_t reason;             /* for taking that transport */
} wn_link_t;

#endif
