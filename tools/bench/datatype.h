/* The datatypes that the bench can sum, with the little arithmetic that it needs to make inputs
 * and to work out their sum without any MPI. */
#ifndef WN_BENCH_DATATYPE_H
#define WN_BENCH_DATATYPE_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name;
    MPI_Datatype handle;
    size_t size;
    uint32_t exact_max; /* whole sums up to this neither round nor overflow */
    void (*add)(void *array, size_t index, uint32_t value);
} wn_bench_type_t;

/* Ignores case. Returns NULL for an unknown name. */
const wn_bench_type_t *wn_bench_type_find(const char *name);

/* The share of `count` elements that have any bit set. */
double wn_bench_type_density(const wn_bench_type_t *type, const void *array, size_t count);

#endif
