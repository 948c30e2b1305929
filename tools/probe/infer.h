/* Works out a cluster's links and shared uplinks. It chooses the experiments and is handed a
 * function that carries them out, so it knows no MPI and no clock. Equal answers lead to equal
 * questions: every host's leader runs it in step. The rounds grow with the host count. */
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

/* False if memory is short. Free @shape in any case. */
bool wn_probe_infer(int hosts, wn_probe_round_t *round, void *context, wn_probe_shape_t *shape);
void wn_probe_shape_free(wn_probe_shape_t *shape);

/* In hosts + hosts % 2 - 1 pairings, each host meets every other. An odd one out gets
 * WN_PROBE_NONE. */
int wn_probe_pairing_count(int hosts);
int wn_probe_partner(int hosts, int pairing, int host);

#endif
