/* A daemon's stats, for people and for programs. */
#ifndef WN_WINNOW_STATUS_FORMAT_H
#define WN_WINNOW_STATUS_FORMAT_H

#include "agg/control/stats.h"

#include <stdbool.h>

void wn_stats_print_table(const wn_daemon_stats_t *stats);
void wn_stats_print_prometheus(const wn_daemon_stats_t *stats);

/* Needs wn_json_load(). On failure, errno says why. */
bool wn_stats_print_json(const wn_daemon_stats_t *stats);

#endif
