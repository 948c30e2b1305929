#include "pmpi/policy/datatype.h"

#include "base/util.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

static wn_datatype_t table[64];
static size_t table_size;

static void datatype_add(MPI_Datatype handle, wn_type_t type, unsigned parts)
{
    if (handle != MPI_DATATYPE_NULL && table_size < WN_COUNT_OF(table)) {
        table[table_size++] = (wn_datatype_t){handle, type, parts, parts * wn_type_size(type)};
    }
}

static void datatype_add_integer(MPI_Datatype handle, size_t size)
{
    for (wn_type_t type = WN_TYPE_INT8; type <= WN_TYPE_INT64; type++) {
        if (wn_type_size(type) == size) {
            datatype_add(handle, type, 1);
        }
    }
}

/* Open MPI 5 has the same ABI as 4, so what it adds is found by name. */
static void datatype_add_halves(void)
{
#ifdef OPEN_MPI
    MPI_Datatype half = dlsym(RTLD_DEFAULT, "ompi_mpi_short_float");
    int size = 0;

    if (half != NULL && PMPI_Type_size(half, &size) == MPI_SUCCESS && size == 2) {
        datatype_add(half, WN_TYPE_FLOAT16, 1);
    }
#else
#ifdef MPIX_C_FLOAT16
    datatype_add(MPIX_C_FLOAT16, WN_TYPE_FLOAT16, 1);
#endif
#ifdef MPIX_BFLOAT16
    datatype_add(MPIX_BFLOAT16, WN_TYPE_BFLOAT16, 1);
#endif
#endif
}

/* Fortran's sizes are its compiler's choice. A type that the MPI lacks is null, or has size 0. */
static size_t size_in_mpi(MPI_Datatype handle)
{
    int size = 0;

    if (handle != MPI_DATATYPE_NULL) {
        PMPI_Type_size(handle, &size);
    }
    return size > 0 ? size : 0;
}

static void datatype_add_fortran_integer(MPI_Datatype handle)
{
    datatype_add_integer(handle, size_in_mpi(handle));
}

static void datatype_add_fortran_real(MPI_Datatype handle, unsigned parts)
{
    static const wn_type_t reals[] = {WN_TYPE_FLOAT16, WN_TYPE_FLOAT32, WN_TYPE_FLOAT64};
    size_t size = size_in_mpi(handle);

    for (size_t i = 0; i < WN_COUNT_OF(reals); i++) {
        if (parts * wn_type_size(reals[i]) == size) {
            datatype_add(handle, reals[i], parts);
        }
    }
}

/* Open MPI's header names a sized type only if the Fortran compiler of its build had it. The
 * library that we run on may be another build, so it is asked by name. */
#ifdef OPEN_MPI
static MPI_Datatype datatype_named(const char *symbol)
{
    MPI_Datatype handle = dlsym(RTLD_DEFAULT, symbol);

    return handle != NULL ? handle : MPI_DATATYPE_NULL;
}
#define OPTIONAL(handle, symbol) datatype_named(symbol)
#else
#define OPTIONAL(handle, symbol) (handle)
#endif

static void datatype_add_fortran(void)
{
    datatype_add_fortran_real(MPI_DOUBLE_PRECISION, 1);
    datatype_add_fortran_real(MPI_REAL, 1);
    datatype_add_fortran_real(OPTIONAL(MPI_REAL8, "ompi_mpi_real8"), 1);
    datatype_add_fortran_real(OPTIONAL(MPI_REAL4, "ompi_mpi_real4"), 1);
#if defined OPEN_MPI || defined MPI_REAL2
    datatype_add_fortran_real(OPTIONAL(MPI_REAL2, "ompi_mpi_real2"), 1);
#endif
    datatype_add_fortran_integer(MPI_INTEGER);
    datatype_add_fortran_integer(OPTIONAL(MPI_INTEGER8, "ompi_mpi_integer8"));
    datatype_add_fortran_integer(OPTIONAL(MPI_INTEGER4, "ompi_mpi_integer4"));
    datatype_add_fortran_integer(OPTIONAL(MPI_INTEGER2, "ompi_mpi_integer2"));
    datatype_add_fortran_integer(OPTIONAL(MPI_INTEGER1, "ompi_mpi_integer1"));
    datatype_add_fortran_real(MPI_DOUBLE_COMPLEX, 2);
    datatype_add_fortran_real(MPI_COMPLEX, 2);
    datatype_add_fortran_real(OPTIONAL(MPI_COMPLEX16, "ompi_mpi_complex16"), 2);
    datatype_add_fortran_real(OPTIONAL(MPI_COMPLEX8, "ompi_mpi_complex8"), 2);
}

static inline int compare_handles(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const wn_datatype_t *)a)->handle;
    uintptr_t right = (uintptr_t)((const wn_datatype_t *)b)->handle;

    return left < right ? -1 : left > right;
}

/* long double is left out: its padding and its precision vary. */
void wn_datatypes_init(void)
{
    const struct {
        MPI_Datatype handle;
        size_t size;
    } integers[] = {
        {MPI_INT, sizeof(int)},
        {MPI_CHAR, 1},
        {MPI_LONG, sizeof(long)},
        {MPI_LONG_LONG, sizeof(long long)},
        {MPI_UNSIGNED, sizeof(unsigned)},
        {MPI_UNSIGNED_LONG, sizeof(unsigned long)},
        {MPI_UNSIGNED_LONG_LONG, sizeof(unsigned long long)},
        {MPI_INT64_T, 8},
        {MPI_UINT64_T, 8},
        {MPI_INT32_T, 4},
        {MPI_UINT32_T, 4},
        {MPI_INT16_T, 2},
        {MPI_UINT16_T, 2},
        {MPI_INT8_T, 1},
        {MPI_UINT8_T, 1},
        {MPI_SHORT, sizeof(short)},
        {MPI_UNSIGNED_SHORT, sizeof(unsigned short)},
        {MPI_SIGNED_CHAR, 1},
        {MPI_UNSIGNED_CHAR, 1},
        {MPI_AINT, sizeof(MPI_Aint)},
        {MPI_OFFSET, sizeof(MPI_Offset)},
        {MPI_COUNT, sizeof(MPI_Count)},
    };

    datatype_add(MPI_FLOAT, WN_TYPE_FLOAT32, 1);
    datatype_add(MPI_DOUBLE, WN_TYPE_FLOAT64, 1);
    for (size_t i = 0; i < WN_COUNT_OF(integers); i++) {
        datatype_add_integer(integers[i].handle, integers[i].size);
    }
    datatype_add(MPI_C_FLOAT_COMPLEX, WN_TYPE_FLOAT32, 2);
    datatype_add(MPI_C_COMPLEX, WN_TYPE_FLOAT32, 2);
    datatype_add(MPI_C_DOUBLE_COMPLEX, WN_TYPE_FLOAT64, 2);
    datatype_add(MPI_CXX_FLOAT_COMPLEX, WN_TYPE_FLOAT32, 2);
    datatype_add(MPI_CXX_DOUBLE_COMPLEX, WN_TYPE_FLOAT64, 2);
    datatype_add_halves();
    datatype_add_fortran();
    qsort(table, table_size, sizeof *table, compare_handles);
}

/* The search would be half of what a small sum pays for being passed on. */
const wn_datatype_t *wn_datatype_find(MPI_Datatype handle)
{
    static const wn_datatype_t *_Atomic latest = table;
    const wn_datatype_t *found = atomic_load_explicit(&latest, memory_order_relaxed);

    if (found->handle == handle) {
        return found;
    }
    found = bsearch(&(wn_datatype_t){.handle = handle}, table, table_size, sizeof *table,
                    compare_handles);
    if (found != NULL) {
        atomic_store_explicit(&latest, found, memory_order_relaxed);
    }
    return found;
}
