#include "pmpi/fortran.h"

#include "pmpi/policy/select.h"
#include "pmpi/runtime.h"

#ifdef OPEN_MPI

typedef struct {
    wn_mpi_call_t mpi_call;
    const wn_fortran_reduction_t *call;
    MPI_Request request;
} fortran_request_t;

static _Thread_local bool is_forwarding;

bool wn_fortran_is_forwarding(void)
{
    return is_forwarding;
}

static int fortran_forward(const wn_mpi_call_t *mpi_call)
{
    wn_fortran_reduction_t call = *((const fortran_request_t *)mpi_call)->call;
    MPI_Fint error = MPI_SUCCESS;

    call.ierror = &error;
    if (mpi_call->is_staged) {
        call.source = mpi_call->source == MPI_IN_PLACE ? call.source : (void *)mpi_call->source;
        call.target = mpi_call->target;
    }
    is_forwarding = true;
    wn_fortran_forward(&call);
    is_forwarding = false;
    if (mpi_call->kind == WN_SUM_IALLREDUCE && error == MPI_SUCCESS) {
        *mpi_call->request = PMPI_Request_f2c(*(const MPI_Fint *)call.extra);
    }
    return error;
}

static void *buffer_of(const wn_fortran_reduction_t *call, void *address)
{
    switch (call->classify(address)) {
    case WN_FORTRAN_IN_PLACE:
        return MPI_IN_PLACE;
    case WN_FORTRAN_BOTTOM:
        return MPI_BOTTOM;
    default:
        return address;
    }
}

/* Fills in what differs among the routines. */
static void describe(const wn_fortran_reduction_t *call, wn_mpi_call_t *mpi_call)
{
    switch (call->routine) {
    case WN_FORTRAN_REDUCE_SCATTER:
        mpi_call->kind = WN_SUM_REDUCE_SCATTER;
        mpi_call->counts = call->count;
        mpi_call->has_counts = true;
        return;
    case WN_FORTRAN_REDUCE_SCATTER_BLOCK:
        mpi_call->kind = WN_SUM_REDUCE_SCATTER;
        mpi_call->block_count = *(const MPI_Fint *)call->count;
        return;
    case WN_FORTRAN_REDUCE:
        mpi_call->kind = WN_SUM_REDUCE;
        mpi_call->root = *(const MPI_Fint *)call->extra;
        break;
    case WN_FORTRAN_IALLREDUCE:
        mpi_call->kind = WN_SUM_IALLREDUCE;
        mpi_call->request = &((fortran_request_t *)mpi_call)->request;
        break;
    case WN_FORTRAN_ALLREDUCE:
        break;
    }
    mpi_call->count = *(const MPI_Fint *)call->count;
}

/* Open MPI's bindings go straight to PMPI, so this is our only sight of the call. */
void wn_fortran_reduction(const wn_fortran_reduction_t *call)
{
    int is_started = wn_runtime_started != NULL;

    /* The routine may be a serial library's stand-in, whose handles mean nothing to the MPI. */
    if (WN_UNLIKELY(!is_started) && (PMPI_Initialized(&is_started) != MPI_SUCCESS || !is_started)) {
        wn_fortran_forward(call);
        return;
    }

    MPI_Datatype datatype = PMPI_Type_f2c(*(const MPI_Fint *)call->datatype);
    MPI_Op op = PMPI_Op_f2c(*(const MPI_Fint *)call->op);
    MPI_Comm comm = PMPI_Comm_f2c(*(const MPI_Fint *)call->comm);

    /* A handle that was never valid converts to NULL. */
    fortran_request_t fortran = {{.source = buffer_of(call, call->source),
                                  .target = buffer_of(call, call->target),
                                  .datatype = datatype != NULL ? datatype : MPI_DATATYPE_NULL,
                                  .op = op != NULL ? op : MPI_OP_NULL,
                                  .comm = comm != NULL ? comm : MPI_COMM_NULL,
                                  .forward = fortran_forward},
                                 call,
                                 MPI_REQUEST_NULL};
    describe(call, &fortran.mpi_call);

    int error = wn_select(&fortran.mpi_call);
    if (call->routine == WN_FORTRAN_IALLREDUCE && error == MPI_SUCCESS) {
        *(MPI_Fint *)call->extra = PMPI_Request_c2f(fortran.request);
    }
    wn_fortran_return(call->ierror, error);
}

#else

bool wn_fortran_is_forwarding(void)
{
    return false;
}

/* Other MPIs' bindings convert the arguments and call C's function, where we take the call. */
void wn_fortran_reduction(const wn_fortran_reduction_t *call)
{
    wn_fortran_forward(call);
}

#endif
