/* The engine's side of winnow.h. */
#ifndef WN_PMPI_API_H
#define WN_PMPI_API_H

#include "pmpi/calls.h"

int wn_api_allreduce(const void *source, void *target, size_t count, winnow_type_t type,
                     const winnow_blocks_t *blocks, wn_handle_t handle);

#endif
