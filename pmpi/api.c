#include "pmpi/api.h"

#include "agg/owner/api.h"
#include "pmpi/policy/pass_on.h"
#include "pmpi/policy/select.h"
#include "pmpi/runtime.h"

#include <string.h>

typedef struct {
    wn_mpi_call_t mpi_call;
    wn_type_t type;
} api_request_t;

static void add_narrow(wn_type_t type, const void *terms, void *sums, size_t count)
{
    const wn_codec_t *codec = wn_codec_at(0);
    size_t bytes = count * wn_type_size(type);
    uint8_t copies[2][WN_PAGE_LINES * WN_LINE_BYTES] = {0};
    const wn_packed_t operands[] = {{.data = copies[0], .packing = WN_PACKING_RAW},
                                    {.data = copies[1], .packing = WN_PACKING_RAW}};
    wn_scan_t scan;

    for (size_t at = 0; at < bytes; at += sizeof copies[0]) {
        size_t size = WN_MIN(bytes - at, sizeof copies[0]);
        uint8_t sum[sizeof copies[0]] = {0};

        memcpy(copies[0], (const uint8_t *)terms + at, size);
        memcpy(copies[1], (uint8_t *)sums + at, size);
        codec->sum(type, operands, 2, wn_div_up(size, WN_LINE_BYTES), sum, &wn_lines_none, &scan);
        memcpy((uint8_t *)sums + at, sum, size);
    }
}

/* An op's function gets no context, and may run on any thread; so there is one for each type. */
#define DEFINE_OP(name, type)                                                               \
    static void name(void *terms, void *sums, int *count, WN_UNUSED MPI_Datatype *datatype) \
    {                                                                                       \
        add_narrow(type, terms, sums, *count);                                              \
    }

/* NOLINTBEGIN(readability-non-const-parameter): MPI gives the signature */
DEFINE_OP(add_int8, WN_TYPE_INT8)
DEFINE_OP(add_int16, WN_TYPE_INT16)
DEFINE_OP(add_float16, WN_TYPE_FLOAT16)
DEFINE_OP(add_bfloat16, WN_TYPE_BFLOAT16)
/* NOLINTEND(readability-non-const-parameter) */

static MPI_User_function *const narrow_ops[WN_TYPE_COUNT] = {
    [WN_TYPE_INT8] = add_int8,
    [WN_TYPE_INT16] = add_int16,
    [WN_TYPE_FLOAT16] = add_float16,
    [WN_TYPE_BFLOAT16] = add_bfloat16,
};

/* MPI may have no 16-bit floats, and Open MPI saturates narrow integers where we promise to wrap.
 * So it moves those, and we add them. */
static int api_forward(const wn_mpi_call_t *mpi_call)
{
    wn_type_t type = ((const api_request_t *)mpi_call)->type;
    size_t size = wn_type_size(type);
    MPI_Op op;

    if (narrow_ops[type] == NULL) {
        return wn_forward_in_parts(mpi_call, size, MPI_SUM);
    }

    int error = PMPI_Op_create(narrow_ops[type], 1, &op);
    if (error == MPI_SUCCESS) {
        error = wn_forward_in_parts(mpi_call, size, op);
        PMPI_Op_free(&op);
    }
    return error;
}

static MPI_Datatype carrier_of(wn_type_t type)
{
    switch (type) {
    case WN_TYPE_INT8:
        return MPI_UINT8_T;
    case WN_TYPE_INT32:
        return MPI_UINT32_T;
    case WN_TYPE_INT64:
        return MPI_UINT64_T;
    case WN_TYPE_FLOAT32:
        return MPI_FLOAT;
    case WN_TYPE_FLOAT64:
        return MPI_DOUBLE;
    default:
        return MPI_UINT16_T;
    }
}

static int refuse(MPI_Comm comm, int error, const char *why)
{
    wn_error("winnow_allreduce: %s", why);
    return wn_raise(comm, error);
}

int wn_api_allreduce(const void *source, void *target, size_t count, winnow_type_t type,
                     const winnow_blocks_t *blocks, wn_handle_t handle)
{
    MPI_Comm comm = (MPI_Comm)handle;
    const char *problem = wn_api_check_input(type, count, blocks);

    if (problem != NULL) {
        return refuse(comm,
                      (unsigned)type >= WN_TYPE_COUNT ? MPI_ERR_TYPE
                      : count > WN_COUNT_MAX          ? MPI_ERR_COUNT
                                                      : MPI_ERR_ARG,
                      problem);
    }
    if (count > 0 && (source == NULL || target == NULL || target == MPI_IN_PLACE)) {
        return refuse(comm, MPI_ERR_BUFFER, "a buffer is NULL, or recvbuf is MPI_IN_PLACE");
    }

    wn_datatype_t element = {.type = (wn_type_t)type, .parts = 1};
    element.size = wn_type_size(element.type);

    /* Halves would be rounded at every step of the real MPI's algorithm. */
    api_request_t call = {{.source = source == target ? MPI_IN_PLACE : source,
                           .target = target,
                           .count = (int64_t)count,
                           .datatype = carrier_of(element.type),
                           .op = MPI_SUM,
                           .comm = comm,
                           .forward = api_forward,
                           .blocks = blocks,
                           .is_offloaded_when_small = wn_type_is_half(element.type)},
                          element.type};
    return wn_select_allreduce(&call.mpi_call, &element);
}
