/* The sum that a plan promises, worked out an element at a time with no help from the codec. */
#ifndef WN_UNIT_AGG_SUPPORT_ORACLE_H
#define WN_UNIT_AGG_SUPPORT_ORACLE_H

#include "agg/topo/plan.h"
#include "codec/type.h"

#include <stdint.h>

/* @inputs has an aligned buffer for each rank of @plan. */
void sim_oracle_sum(const wn_plan_t *plan, wn_type_t type, size_t count, uint8_t *const *inputs,
                    uint8_t *sum);

#endif
