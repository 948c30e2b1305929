/* Finds the definition that a call would have reached without us. That need not be an MPI's: a
 * serial library may bring stand-ins of the same names, as sequential MUMPS does, and libraries
 * that were loaded privately may each see another one. */
#ifndef WN_PMPI_SHIM_CALLEE_H
#define WN_PMPI_SHIM_CALLEE_H

#include "base/util.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef struct wn_callee {
    const struct wn_callee *link;
    const void *caller; /* NULL if it holds for all */
    void *next;         /* NULL if there is no definition */
    bool is_stand_in;
} wn_callee_t;

/* One of our exports. Each has its own, in static memory. */
typedef struct {
    const char *name;
    const wn_callee_t *_Atomic callees;
} wn_routine_t;

wn_callee_t wn_callee_look_up(wn_routine_t *routine, const void *caller);

/* @caller is the address to which the export will return. */
static inline wn_callee_t wn_callee_find(wn_routine_t *routine, const void *caller)
{
    const wn_callee_t *callee = atomic_load_explicit(&routine->callees, memory_order_acquire);

    while (callee != NULL && callee->caller != NULL && callee->caller != caller) {
        callee = callee->link;
    }
    return WN_LIKELY(callee != NULL) ? *callee : wn_callee_look_up(routine, caller);
}

#endif
