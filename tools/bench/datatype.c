#include "tools/bench/datatype.h"

#include "base/util.h"

#include <strings.h>

/* Integers are added as unsigned, so that they wrap. */
#define DEFINE_ADD(name, type)                                  \
    static void name(void *array, size_t index, uint32_t value) \
    {                                                           \
        ((type *)array)[index] += (type)value;                  \
    }

DEFINE_ADD(add_char, unsigned char)
DEFINE_ADD(add_short, unsigned short)
DEFINE_ADD(add_int, unsigned int)
DEFINE_ADD(add_long, unsigned long)
DEFINE_ADD(add_float, float)
DEFINE_ADD(add_double, double)

static const wn_bench_type_t types[] = {
    {"mpi_char", MPI_CHAR, sizeof(char), INT8_MAX, add_char},
    {"mpi_short", MPI_SHORT, sizeof(short), INT16_MAX, add_short},
    {"mpi_int", MPI_INT, sizeof(int), INT32_MAX, add_int},
    {"mpi_long", MPI_LONG, sizeof(long), INT32_MAX, add_long},
    {"mpi_float", MPI_FLOAT, sizeof(float), UINT32_C(1) << 24, add_float},
    {"mpi_double", MPI_DOUBLE, sizeof(double), INT32_MAX, add_double},
};

const wn_bench_type_t *wn_bench_type_find(const char *name)
{
    for (size_t i = 0; i < WN_COUNT_OF(types); i++) {
        if (strcasecmp(name, types[i].name) == 0) {
            return &types[i];
        }
    }
    return NULL;
}

double wn_bench_type_density(const wn_bench_type_t *type, const void *array, size_t count)
{
    const unsigned char *element = array;
    size_t non_zeros = 0;

    for (size_t i = 0; i < count; i++, element += type->size) {
        unsigned bits = 0;

        for (size_t byte = 0; byte < type->size; byte++) {
            bits |= element[byte];
        }
        non_zeros += bits != 0;
    }
    return (double)non_zeros / (double)count;
}
