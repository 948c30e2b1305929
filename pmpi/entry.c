/* The engine's entry points, apart from the reductions. Each does Winnow's part, and forwards the
 * rest untouched. */
#include "agg/owner/api.h"
#include "base/isolate.h"
#include "pmpi/api.h"
#include "pmpi/comm.h"
#include "pmpi/fortran.h"
#include "pmpi/init_check.h"
#include "pmpi/local/host.h"
#include "pmpi/policy/horovod.h"
#include "pmpi/reductions.h"

#include <errno.h>
#include <string.h>

static const wn_mpi_calls_t *next;

static bool mpi_is_started(void)
{
    int is_started = 0;

    PMPI_Initialized(&is_started);
    return is_started;
}

/* Some Fortran bindings lead into our C entry points, and so come here twice. The check is a
 * collective, which every rank must make exactly once whatever its language. A serial library's
 * stand-in for Init leaves the MPI as it was. */
static int after_init(int error)
{
    static bool has_checked;
    int own_errno = errno;

    if (error != MPI_SUCCESS || has_checked || !mpi_is_started()) {
        return error;
    }
    has_checked = true;

    const wn_runtime_t *runtime = wn_runtime_get(MPI_COMM_WORLD);
    error = runtime->is_valid ? wn_init_check(runtime) : wn_raise(MPI_COMM_WORLD, MPI_ERR_ARG);
    errno = own_errno;
    return error;
}

static int entry_init(int *argc, char ***argv)
{
    int provided;

    return after_init(wn_runtime_needs_threads()
                          ? next->init_thread(argc, argv, MPI_THREAD_MULTIPLE, &provided)
                          : next->init(argc, argv));
}

static int entry_init_thread(int *argc, char ***argv, int required, int *provided)
{
    required = wn_runtime_needs_threads() ? MPI_THREAD_MULTIPLE : required;
    return after_init(next->init_thread(argc, argv, required, provided));
}

static void close_all(WN_UNUSED void *unused)
{
    wn_comm_destroy_all();
    wn_mpi_host_close();
    wn_runtime_stop();
}

/* We close after the real MPI. Its callbacks may still call MPI_Allreduce, and its barrier tells
 * us that every rank has all that we sent, at no cost to a job that never used us. */
static int after_finalize(int error)
{
    static bool has_closed;
    int has_ended = 0;

    PMPI_Finalized(&has_ended);
    if (has_ended && !has_closed) {
        has_closed = true;
        wn_isolate(close_all, NULL);
    }
    return error;
}

static int entry_finalize(void)
{
    return after_finalize(next->finalize());
}

/* A binding's integers may have 8 bytes where MPI_Fint has 4, as with Intel MPI's ILP64. So the
 * binding itself fills in the caller's @ierror, and we touch only the low bytes of that. */
static void entry_fortran_init(wn_fortran_plain_fn_t *init,
                               wn_fortran_init_thread_fn_t *init_thread, void *ierror)
{
    if (init_thread != NULL && wn_runtime_needs_threads()) {
        init_thread(&(int64_t){MPI_THREAD_MULTIPLE}, &(int64_t){0}, ierror);
    } else {
        init(ierror);
    }
    wn_fortran_return(ierror, after_init(wn_fortran_error(ierror)));
}

static void entry_fortran_init_thread(wn_fortran_init_thread_fn_t *init_thread, void *required,
                                      void *provided, void *ierror)
{
    init_thread(wn_runtime_needs_threads() ? &(int64_t){MPI_THREAD_MULTIPLE} : required, provided,
                ierror);
    wn_fortran_return(ierror, after_init(wn_fortran_error(ierror)));
}

static void entry_fortran_finalize(wn_fortran_plain_fn_t *finalize, void *ierror)
{
    finalize(ierror);
    after_finalize(MPI_SUCCESS);
}

static int entry_op_create(void *function, int commutes, void *op)
{
    int error = next->op_create(function, commutes, op);

    if (error == MPI_SUCCESS) {
        wn_horovod_note_op(*(MPI_Op *)op, function);
    }
    return error;
}

static int entry_op_free(void *op)
{
    if (op != NULL) {
        wn_horovod_forget_op(*(MPI_Op *)op);
    }
    return next->op_free(op);
}

WN_EXPORT wn_attach_t winnow_engine_attach;

const wn_calls_t *winnow_engine_attach(const char *version, const wn_mpi_calls_t *next_calls)
{
    static wn_calls_t calls = {
        .mpi.init = entry_init,
        .mpi.init_thread = entry_init_thread,
        .mpi.finalize = entry_finalize,
        .mpi.op_create = entry_op_create,
        .mpi.op_free = entry_op_free,
        .fortran.init = entry_fortran_init,
        .fortran.init_thread = entry_fortran_init_thread,
        .fortran.finalize = entry_fortran_finalize,
        .fortran.reduction = wn_fortran_reduction,
        .api_allreduce = wn_api_allreduce,
        .api_counter = wn_api_counter,
    };

    if (strcmp(version, PACKAGE_VERSION) != 0) {
        return NULL;
    }
    next = next_calls;
    wn_reductions_attach(&calls.mpi, next_calls);
    return &calls;
}
