/* The daemon's threads beside the server: one porter, and the adders. They take no signals. */
#ifndef WN_DAEMON_CREW_H
#define WN_DAEMON_CREW_H

#include "agg/daemon/roster.h"

typedef struct {
    pthread_t thread;
    wn_roster_t *roster;
    const wn_net_options_t *net_options; /* the porter's */
    unsigned index;                      /* an adder's */
} wn_hand_t;

typedef struct {
    unsigned count;
    wn_hand_t hands[1 + WN_ADDERS_MAX];
} wn_crew_t;

/* Whatever this gives, drain the roster and join the crew. */
wn_status_t wn_crew_start(wn_crew_t *crew, wn_roster_t *roster, const wn_net_options_t *net_options,
                          wn_cause_t *cause);

void wn_crew_join(wn_crew_t *crew);

#endif
