/* Infers a cluster's link rates and shared uplinks. This module chooses the experiments, and a
 * callback carries them out, so it uses no MPI and no clock. It is deterministic: the leaders of
 * all hosts see the same rates, and so ask for the same rounds in the same order. The number of
 * rounds is linear in the number of hosts. */
#ifndef WN_PROBE_INFER_H
#define WN_PROBE_INFER_H

#include <stdbool.h>

enum { WN_PROBE_NONE = -1 };

/* One round: every host h streams to targets[h] at once, unless that is WN_PROBE_NONE. Sets
 * rates[h] to all that h received, in Mbit/s. @stage names the round's purpose. */
typedef void wn_probe_round_t(void *context, const char *stage, const int *targets, double *rates);

typedef struct {
    int hosts;
    int switches;
    double *link_mbit;   /* by host; 0 for a lone host */
    int *switch_of;      /* by host, or WN_PROBE_NONE */
    double *uplink_mbit; /* by switch */
} wn_probe_shape_t;

/* Returns false if memory is short. Free @shape whatever the result. */
bool wn_probe_infer(int hosts, wn_probe_round_t *round, void *context, wn_probe_shape_t *shape);
void wn_probe_shape_free(wn_probe_shape_t *shape);

/* A round-robin schedule: over hosts + hosts % 2 - 1 pairings, each host meets every other once. A
 * host that sits a pairing out gets WN_PROBE_NONE. */
int wn_probe_pairing_count(int hosts);
int wn_probe_partner(int hosts, int pairing, int host);

#endif
