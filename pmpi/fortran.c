#include "pmpi/fortran.h"

#include "pmpi/policy/allreduce.h"
#include "pmpi/runtime.h"

static void call_next(const wn_fortran_allreduce_t *call, void *ierror)
{
    call->next(call->source, call->target, call->count, call->datatype, call->op, call->comm,
               ierror);
}

#ifdef OPEN_MPI

typedef struct {
    wn_mpi_call_t mpi_call;
    const wn_fortran_allreduce_t *call;
} fortran_request_t;

static _Thread_local bool is_forwarding;

bool wn_fortran_is_forwarding(void)
{
    return is_forwarding;
}

static int fortran_forward(const wn_mpi_call_t *mpi_call)
{
    wn_fortran_allreduce_t call = *((const fortran_request_t *)mpi_call)->call;
    MPI_Fint error = MPI_SUCCESS;

    if (mpi_call->is_staged) {
        call.source = mpi_call->source == MPI_IN_PLACE ? call.source : (void *)mpi_call->source;
        call.target = mpi_call->target;
    }
    is_forwarding = true;
    call_next(&call, &error);
    is_forwarding = false;
    return error;
}

static void *buffer_of(const wn_fortran_allreduce_t *call, void *address)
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

/* Open MPI's bindings go straight to PMPI, so this is our only sight of the call. */
void wn_fortran_allreduce(const wn_fortran_allreduce_t *call)
{
    int is_started = wn_runtime_started != NULL;

    /* The routine may be a serial library's stand-in, whose handles mean nothing to the MPI. */
    if (WN_UNLIKELY(!is_started) && (PMPI_Initialized(&is_started) != MPI_SUCCESS || !is_started)) {
        call_next(call, call->ierror);
        return;
    }

    MPI_Datatype datatype = PMPI_Type_f2c(*(const MPI_Fint *)call->datatype);
    MPI_Op op = PMPI_Op_f2c(*(const MPI_Fint *)call->op);
    MPI_Comm comm = PMPI_Comm_f2c(*(const MPI_Fint *)call->comm);

    /* A handle that was never valid converts to NULL. */
    fortran_request_t fortran = {{.source = buffer_of(call, call->source),
                                  .target = buffer_of(call, call->target),
                                  .count = *(const MPI_Fint *)call->count,
                                  .datatype = datatype != NULL ? datatype : MPI_DATATYPE_NULL,
                                  .op = op != NULL ? op : MPI_OP_NULL,
                                  .comm = comm != NULL ? comm : MPI_COMM_NULL,
                                  .forward = fortran_forward},
                                 call};

    wn_fortran_return(call->ierror, wn_allreduce(&fortran.mpi_call));
}

#else

bool wn_fortran_is_forwarding(void)
{
    return false;
}

/* MPICH's bindings convert the arguments and call C's MPI_Allreduce, where we take the call. */
void wn_fortran_allreduce(const wn_fortran_allreduce_t *call)
{
    call_next(call, call->ierror);
}

#endif
