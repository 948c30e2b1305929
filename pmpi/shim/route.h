/* Finds the definition that a call would have reached without us. That need not be an MPI's: a
 * serial library may bring stand-ins of the same names, as sequential MUMPS does, and libraries
 * that were loaded privately may each see another one. */
#ifndef WN_PMPI_SHIM_ROUTE_H
#define WN_PMPI_SHIM_ROUTE_H

#include "base/util.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct wn_route {
    const struct wn_route *link;
    const void *caller; /* NULL if it holds for all */
    void *next;         /* NULL if there is no definition */
    bool is_stand_in;
} wn_route_t;

/* One of our exports. Each has its own, in static memory. */
typedef struct {
    const char *name;
    const wn_route_t *_Atomic routes;
} wn_routine_t;

wn_route_t wn_route_look_up(wn_routine_t *routine, const void *caller);

/* @caller is the address to which the export will return. */
static inline wn_route_t wn_route_find(wn_routine_t *routine, const void *caller)
{
    const wn_route_t *route = atomic_load_explicit(&routine->routes, memory_order_acquire);

    while (route != NULL && route->caller != NULL && route->caller != caller) {
        route = route->link;
    }
    return WN_LIKELY(route != NULL) ? *route : wn_route_look_up(routine, caller);
}

#endif
