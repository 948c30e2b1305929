/* A daemon's census, for people and for programs. */
#ifndef WN_CLI_STATUS_FORMAT_H
#define WN_CLI_STATUS_FORMAT_H

#include "agg/control/census.h"

void wn_census_print_table(const wn_census_t *census);
void wn_census_print_json(const wn_census_t *census);
void wn_census_print_prometheus(const wn_census_t *census);

#endif
