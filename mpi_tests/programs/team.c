/* The API of winnow_team.h, in host memory. */
#include "mpi_tests/support/test_sum.h"
#include "mpi_tests/support/test_team.h"

#include <stdio.h>
#include <string.h>

static winnow_sum_t describe(test_sum_t *sum)
{
    test_sum_prepare(sum);
    return (winnow_sum_t){.type = WINNOW_FLOAT32,
                          .count = sum->count,
                          .input = sum->input == MPI_IN_PLACE ? sum->receive.data : sum->input,
                          .output = sum->receive.data};
}

static void expect_result(int result, int expected, const char *words)
{
    test_expect(result == expected && strstr(winnow_team_error(), words) != NULL,
                "got %d, where %d and '%s' were expected: %s", result, expected, words,
                winnow_team_error());
}

/* All are posted on two teams before any is waited for, and the teams come in either order. */
static void many_at_once(void)
{
    winnow_team_t *teams[] = {test_team_create(0), test_team_create(0)};
    winnow_request_t *requests[2 * ORACLE_PATTERNS];
    test_sum_t sums[2 * ORACLE_PATTERNS];

    for (int turn = 0; turn < 2 * ORACLE_PATTERNS; turn++) {
        int i = turn ^ test_rank % 2;

        sums[i] = test_sum_make(MPI_FLOAT, 1 + 7001 * (size_t)i, i / 2);
        sums[i].seed = i;
        sums[i].placement = i % TEST_SUM_PLACEMENTS;

        winnow_sum_t sum = describe(&sums[i]);
        test_expect(winnow_team_post(teams[i % 2], &sum, &requests[i]) == WINNOW_OK, "no post");
        test_count(TEST_ELIGIBLE);
    }
    for (int i = 2 * ORACLE_PATTERNS - 1; i >= 0; i--) {
        expect_result(winnow_request_wait(requests[i], -1), WINNOW_OK, "");
        expect_result(winnow_request_test(requests[i]), WINNOW_OK, "");
        winnow_request_free(requests[i]);
        test_sum_check(&sums[i]);
        test_sum_release(&sums[i]);
    }
    winnow_team_destroy(teams[0]);
    winnow_team_destroy(teams[1]);
}

static void reduce_scatter(void)
{
    enum { PART = 50001 };
    static float part[PART];
    winnow_team_t *team = test_team_create(0);
    test_sum_t whole = test_sum_make(MPI_FLOAT, PART * (size_t)test_ranks, ORACLE_PATCHWORK);
    winnow_sum_t sum = describe(&whole);

    expect_result(test_team_sum(team, sum), WINNOW_OK, "");
    test_sum_check(&whole);
    sum.collective = WINNOW_REDUCE_SCATTER;
    sum.output = part;
    expect_result(test_team_sum(team, sum), WINNOW_OK, "");
    test_expect(memcmp((char *)whole.receive.data + test_rank * sizeof part, (char *)part,
                       sizeof part) == 0,
                "the part is not that of the allreduce");
    test_sum_release(&whole);
    winnow_team_destroy(team);
}

static int32_t values[8];
static const winnow_sum_t small = {
    .type = WINNOW_INT32, .count = 4, .input = values, .output = values};

/* The others post only once rank 0 has posted and tested. */
static void posting_waits_for_nobody(void)
{
    winnow_team_t *team = test_team_create(0);
    winnow_request_t *request = NULL;

    values[0] = 1;
    if (test_rank == 0) {
        winnow_team_post(team, &small, &request);
        test_expect(winnow_request_test(request) == WINNOW_IN_PROGRESS &&
                        winnow_request_wait(request, 0.05) == WINNOW_IN_PROGRESS,
                    "the sum has ended without the others");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (test_rank != 0) {
        winnow_team_post(team, &small, &request);
        winnow_request_wait(request, -1);
    }
    MPI_Barrier(MPI_COMM_WORLD); /* rank 0 has made no call since */
    winnow_team_destroy(team);
    expect_result(winnow_request_test(request), WINNOW_OK, "");
    test_expect(values[0] == test_ranks, "the sum is %d", values[0]);
    winnow_request_free(request);
    test_count(TEST_ELIGIBLE);
}

static void mistakes(void)
{
    winnow_team_t *team = test_team_create(0);
    winnow_team_t *other;
    winnow_sum_t sum = small;

    expect_result(
        winnow_team_create(&(winnow_team_params_t){2, 2, test_team_allgather, NULL, 0}, &other),
        WINNOW_BAD_ARGUMENT, "no rank 2 in a team of 2");
    expect_result(test_team_try(MPI_COMM_WORLD, -1, &other), WINNOW_BAD_ARGUMENT, "timeout");
    expect_result(test_team_sum(team, (winnow_sum_t){.count = 1}), WINNOW_BAD_ARGUMENT, "NULL");
    expect_result(test_team_sum(team, (winnow_sum_t){.type = 99}), WINNOW_BAD_ARGUMENT, "type");
    expect_result(
        test_team_sum(team, (winnow_sum_t){.collective = WINNOW_REDUCE_SCATTER, .count = 1}),
        WINNOW_BAD_ARGUMENT, "scattered equally");
    expect_result(
        test_team_sum(team,
                      (winnow_sum_t){.count = 4, .input = values, .output = (char *)values + 1}),
        WINNOW_BAD_ARGUMENT, "overlaps");
    sum.count += test_rank == 1;
    expect_result(test_team_sum(team, sum), WINNOW_MISMATCH, "rank 1 has 5");
    expect_result(test_team_sum(team, small), WINNOW_OK, "");
    if (test_rank != 1) {
        expect_result(test_team_sum(team, small), WINNOW_FAILED, "rank 1 has left");
    }
    winnow_team_destroy(team);
}

static void a_rank_never_comes(void)
{
    winnow_team_t *team = test_team_create(0.2);

    for (int i = 0; i < 2 && test_rank != 1; i++) {
        expect_result(test_team_sum(team, small), WINNOW_TIMED_OUT, "");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    winnow_team_destroy(team);
}

/* It prints the result, as that depends on the settings. */
static void only_create(void)
{
    winnow_team_t *team;
    int result = test_team_try(MPI_COMM_WORLD, 0, &team);

    printf("create gives %d: %s\n", result, winnow_team_error());
    winnow_team_destroy(team);
}

static const test_case_t cases[] = {{"many_at_once", many_at_once},
                                    {"reduce_scatter", reduce_scatter},
                                    {"posting_waits_for_nobody", posting_waits_for_nobody},
                                    {"mistakes", mistakes},
                                    {"a_rank_never_comes", a_rank_never_comes},
                                    {"only_create", only_create},
                                    {0}};

const test_program_t test_program = {MPI_THREAD_FUNNELED, cases};
