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

/* Says that @name was called with no MPI loaded, and returns an error code. */
int wn_shim_refuse(const char *name);

/* The engine's calls; or the real MPI's, if there is no engine for it; or, for as long as no MPI
 * is loaded, a table of NULLs. */
static inline const wn_calls_t *wn_shim_calls(void)
{
    const wn_calls_t *calls = atomic_load_explicit(&wn_shim_loaded, memory_order_acquire);

    return WN_LIKELY(calls != NULL) ? calls : wn_shim_load();
}

#endif
