/* Teams of winnow_team.h over the ranks of a communicator. The MPI only lends its allgather. */
#ifndef WN_TEST_TEAM_H
#define WN_TEST_TEAM_H

#include "include/winnow_team.h"
#include "mpi_tests/support/harness.h"

static inline int test_team_allgather(const void *row, void *table, size_t size, void *comm)
{
    return PMPI_Allgather(row, (int)size, MPI_BYTE, table, (int)size, MPI_BYTE, *(MPI_Comm *)comm);
}

static inline int test_team_try(MPI_Comm comm, double timeout, winnow_team_t **team)
{
    winnow_team_params_t params = {
        .allgather = test_team_allgather, .argument = &comm, .timeout = timeout};

    PMPI_Comm_rank(comm, &params.rank);
    PMPI_Comm_size(comm, &params.size);
    return winnow_team_create(&params, team);
}

static inline winnow_team_t *test_team_create(double timeout)
{
    winnow_team_t *team;

    if (test_team_try(MPI_COMM_WORLD, timeout, &team) != WINNOW_OK) {
        test_abort(winnow_team_error());
    }
    return team;
}

/* Posts a sum, and returns its result. */
static inline int test_team_sum(winnow_team_t *team, winnow_sum_t sum)
{
    winnow_request_t *request;
    int result = winnow_team_post(team, &sum, &request);

    result = result == WINNOW_OK ? winnow_request_wait(request, -1) : result;
    winnow_request_free(request);
    test_count(result == WINNOW_OK ? TEST_ELIGIBLE : TEST_REFUSED);
    return result;
}

#endif
