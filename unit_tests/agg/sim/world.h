/* Stands in for the clock and the log, through the linker. Lossless packing goes by the clock, so
 * a scenario can be replayed only on one of its own; and failures that were meant are not news.
 * It also watches the ranks ask for credit. */
#ifndef WN_UNIT_AGG_SIM_WORLD_H
#define WN_UNIT_AGG_SIM_WORLD_H

#include <stdbool.h>

/* Sets the clock back, and shows or hides the log. */
void world_begin(bool is_told);

bool world_is_told(void);

/* Whether a packet has had to wait for credit since this was last asked. */
bool world_has_lacked_credit(void);

#endif
