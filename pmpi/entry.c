/* The engine's entry points. Each does Winnow's part, and forwards the rest untouched. */
#include "pmpi/allreduce.h"
#include "pmpi/calls.h"
#include "pmpi/comm.h"

#include <string.h>

static const wn_calls_t *next;

static int after_init(int error)
{
    if (error != MPI_SUCCESS || wn_runtime_get(MPI_COMM_WORLD)->is_valid) {
        return error;
    }
    return wn_raise(MPI_COMM_WORLD, MPI_ERR_ARG);
}

static int entry_init(int *argc, char ***argv)
{
    return after_init(next->init(argc, argv));
}

static int entry_init_thread(int *argc, char ***argv, int required, int *provided)
{
    return after_init(next->init_thread(argc, argv, required, provided));
}

/* We close after the real MPI. Its callbacks may still call MPI_Allreduce, and its barrier tells
 * us that every rank has all that we sent, at no cost to a job that never used us. */
static int entry_finalize(void)
{
    int error = next->finalize();

    wn_comm_destroy_all();
    wn_runtime_stop();
    return error;
}

static int entry_allreduce(const void *source, void *target, int count, wn_handle_t datatype,
                           wn_handle_t op, wn_handle_t comm)
{
    int result =
        wn_allreduce(source, target, count, (MPI_Datatype)datatype, (MPI_Op)op, (MPI_Comm)comm);

    return result != WN_PASS_ON ? result
                                : next->allreduce(source, target, count, datatype, op, comm);
}

static int entry_allreduce_c(const void *source, void *target, int64_t count, wn_handle_t datatype,
                             wn_handle_t op, wn_handle_t comm)
{
    int result =
        wn_allreduce(source, target, count, (MPI_Datatype)datatype, (MPI_Op)op, (MPI_Comm)comm);

    return result != WN_PASS_ON ? result
                                : next->allreduce_c(source, target, count, datatype, op, comm);
}

WN_EXPORT wn_attach_t winnow_engine_attach;

const wn_calls_t *winnow_engine_attach(const char *version, const wn_calls_t *next_calls)
{
    static const wn_calls_t calls = {
        .init = entry_init,
        .init_thread = entry_init_thread,
        .finalize = entry_finalize,
        .allreduce = entry_allreduce,
        .allreduce_c = entry_allreduce_c,
    };

    if (strcmp(version, PACKAGE_VERSION) != 0) {
        return NULL;
    }
    next = next_calls;
    return &calls;
}
