#include "pmpi/policy/horovod.h"

#include "base/util.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#define SUM_SYMBOL "_ZN7horovod6common11float16_sumE"

/* Horovod makes the op once for each process set, of which a job may have many. */
enum { OPS_MAX = 4096 };

const wn_datatype_t wn_horovod_half = {.type = WN_TYPE_FLOAT16, .parts = 1, .size = 2};

static atomic_uintptr_t sums[OPS_MAX]; /* 0 where free, which is no handle in any MPI */
static atomic_uint sums_end;

static bool is_sum_function(const void *function)
{
    Dl_info info;

    return dladdr(function, &info) != 0 && info.dli_saddr == function && info.dli_sname != NULL &&
           strncmp(info.dli_sname, SUM_SYMBOL, strlen(SUM_SYMBOL)) == 0;
}

/* Turns the first entry that is @from into @to. */
static bool sums_replace(uintptr_t from, uintptr_t to)
{
    for (unsigned i = 0; i < WN_MIN(sums_end, OPS_MAX); i++) {
        uintptr_t expected = from;

        if (sums[i] == from && atomic_compare_exchange_strong(&sums[i], &expected, to)) {
            return true;
        }
    }
    return false;
}

void wn_horovod_note_op(MPI_Op op, const void *function)
{
    if (is_sum_function(function)) {
        while (!sums_replace(0, (uintptr_t)op) && sums_end < OPS_MAX) {
            sums_end++;
        }
    }
}

void wn_horovod_forget_op(MPI_Op op)
{
    sums_replace((uintptr_t)op, 0);
}

bool wn_horovod_is_known(void)
{
    return sums_end > 0;
}

bool wn_horovod_is_sum(MPI_Op op)
{
    return (uintptr_t)op != 0 && sums_replace((uintptr_t)op, (uintptr_t)op);
}

/* Only the size is asked: the envelope of a large-count type is an error to the plain call. */
bool wn_horovod_is_half(MPI_Datatype datatype)
{
    int size = 0;

    return datatype != MPI_DATATYPE_NULL && wn_datatype_find(datatype) == NULL &&
           PMPI_Type_size(datatype, &size) == MPI_SUCCESS && size == 2;
}
