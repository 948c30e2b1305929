/* Lays some variables over the environment for a moment, for a library whose constructors read
 * their settings from nowhere else. Unlike setenv(), this never frees or changes the program's own
 * list, so other threads may go on reading it. */
#ifndef WN_BASE_OVERLAY_H
#define WN_BASE_OVERLAY_H

#include "base/status.h"

#include <stddef.h>

typedef struct {
    char **original;
    char **combined; /* our variables, and then the original ones */
    size_t added;
    size_t original_count;
} wn_overlay_t;

/* Each of @variables is "NAME=value", and lasts for ever. It waits while another thread has one. */
wn_status_t wn_overlay_push(wn_overlay_t *overlay, char *const *variables, size_t count);

/* Takes our variables away, and keeps any change that another thread has made meanwhile. */
void wn_overlay_pop(const wn_overlay_t *overlay);

#endif
