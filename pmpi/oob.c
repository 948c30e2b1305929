#include "pmpi/oob.h"

#include "base/assert.h"

#include <stdlib.h>

static void oob_allgather(wn_oob_t *oob, void *table, size_t row_size)
{
    wn_mpi_oob_t *self = (wn_mpi_oob_t *)oob;

    wn_assert(self->has_met, "set-up starts with a vote, not with rows of %zu bytes", row_size);
    self->error = PMPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, table, (int)row_size,
                                  MPI_BYTE, self->comm, &self->request);
}

static void oob_max(wn_oob_t *oob, int64_t *values, size_t count)
{
    wn_mpi_oob_t *self = (wn_mpi_oob_t *)oob;

    self->values = values;
    self->count = count;
    self->error = self->has_met ? PMPI_Iallreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T,
                                                  MPI_MAX, self->comm, &self->request)
                                : PMPI_Ibarrier(self->comm, &self->request);
}

static wn_status_t oob_test(wn_oob_t *oob, wn_cause_t *cause)
{
    wn_mpi_oob_t *self = (wn_mpi_oob_t *)oob;
    int is_done = 0;

    if (self->error == MPI_SUCCESS) {
        self->error = PMPI_Test(&self->request, &is_done, MPI_STATUS_IGNORE);
    }
    if (self->error != MPI_SUCCESS) {
        return wn_fail(cause, WN_ERR_MPI, "a collective gave MPI error %d", self->error);
    }
    if (is_done && !self->has_met) {
        self->has_met = true;
        oob_max(oob, self->values, self->count);
        return WN_IN_PROGRESS;
    }
    return is_done ? WN_OK : WN_IN_PROGRESS;
}

/* We start our part of the first vote and do not wait for it. The ranks that come later find it
 * there, and so all stop after the same two collectives. MPI lets nobody free those requests, so
 * the buffer is never freed either. */
static void oob_cancel(wn_oob_t *oob, const int64_t *values, size_t count)
{
    wn_mpi_oob_t *self = (wn_mpi_oob_t *)oob;
    int64_t *copy = self->has_met ? NULL : malloc(count * sizeof *copy);

    if (copy == NULL) {
        wn_error("aborting, as the ranks could not get back in step");
        PMPI_Abort(self->comm, EXIT_FAILURE);
        return;
    }
    self->has_met = true;
    oob_max(oob, memcpy(copy, values, count * sizeof *copy), count);
}

wn_mpi_oob_t wn_mpi_oob(MPI_Comm comm)
{
    static const wn_oob_ops_t ops = {
        .allgather = oob_allgather, .max = oob_max, .test = oob_test, .cancel = oob_cancel};

    return (wn_mpi_oob_t){.super.ops = &ops, .comm = comm};
}
