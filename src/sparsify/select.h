/* Radix selection: finds the k largest of some keys, in linear time for any input. */
#ifndef WN_SPARSIFY_SELECT_H
#define WN_SPARSIFY_SELECT_H

#include <stddef.h>
#include <stdint.h>

/* Sets marks[i] to UINT64_MAX where keys[i] is among the @k largest of @count, and leaves the other
 * marks alone. Of equal keys, the first ones win. @marks may be @keys. */
void wn_select_largest(const uint64_t *keys, size_t count, size_t k, uint64_t *marks);

#endif
