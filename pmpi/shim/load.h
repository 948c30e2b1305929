/* Finds the program's MPI, and loads the engine that was built for it. */
#ifndef WN_PMPI_SHIM_LOAD_H
#define WN_PMPI_SHIM_LOAD_H

#include "base/util.h"
#include "pmpi/calls.h"

#include <stdatomic.h>

/* Open MPI's MPI_ERR_OTHER, for when there is no MPI to ask. */
enum { WN_SHIM_ERR_OTHER = 16 };

extern const wn_calls_t *_Atomic wn_shim_loaded;

const wn_calls_t *wn_shim_load(void);

/* Gives @name as each loaded library sees it, private ones too, and then NULL. @cursor starts at
 * 0. A definition comes once for each library that depends on its owner. */
void *wn_shim_scan(const char *name, unsigned *cursor);

/* Keeps the library that holds @symbol loaded for good. @scope is RTLD_LOCAL or RTLD_GLOBAL. */
void wn_shim_keep(const void *symbol, int scope);

/* The engine's calls; or the real MPI's, if there is no engine for it; or, for as long as no MPI
 * is loaded, calls that say so and fail. */
static inline const wn_calls_t *wn_shim_calls(void)
{
    const wn_calls_t *calls = atomic_load_explicit(&wn_shim_loaded, memory_order_acquire);

    return WN_LIKELY(calls != NULL) ? calls : wn_shim_load();
}

#endif
