/* A net is opaque to its users, who have net.h. Its fields are in state.h. */
#ifndef WN_NET_UCX_TYPES_H
#define WN_NET_UCX_TYPES_H

typedef struct wn_net wn_net_t;

#endif
