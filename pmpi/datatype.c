#include "pmpi/datatype.h"

#include "base/util.h"

#include <dlfcn.h>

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

/* The commonest come first. long double is left out: its padding and its precision vary. */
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
}

const wn_datatype_t *wn_datatype_find(MPI_Datatype handle)
{
    for (size_t i = 0; i < table_size; i++) {
        if (table[i].handle == handle) {
            return &table[i];
        }
    }
    return NULL;
}
