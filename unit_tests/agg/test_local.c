/* Local sums, with all ranks in this process. They take turns at random, or each has a thread. */
#include "agg/local/host.h"
#include "agg/local/sum.h"
#include "unit_tests/agg/support/oracle.h"
#include "unit_tests/unit.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RANKS_MAX = 128, BYTES_MAX = 3 * 1024 * 1024 };

static int ranks;
static uint64_t seed;
static wn_shm_segment_t segments[RANKS_MAX];
static wn_local_host_t hosts[RANKS_MAX];

typedef struct {
    wn_local_team_t *rank[RANKS_MAX];
} teams_t;

typedef struct {
    wn_call_t call[RANKS_MAX];
    unsigned flags[RANKS_MAX];
    wn_local_sum_t sum[RANKS_MAX];
    uint8_t *expected;
} sums_t;

/* All ranks use rank 0's mapping, so that ThreadSanitizer sees them share memory. */
static void hosts_open(int count)
{
    wn_cause_t cause;

    seed = ranks = count;
    ck_assert_int_eq(wn_shm_segment_create(&segments[0], ranks, &cause), WN_OK);
    for (int rank = 0; rank < ranks; rank++) {
        wn_shm_segment_t *segment = &segments[rank];

        if (rank > 0) {
            ck_assert_int_eq(wn_shm_segment_attach(segment, rank, &segments[0].key, &cause), WN_OK);
            munmap(segment->base, segment->size);
            segment->base = segments[0].base;
        }
        wn_local_host_init(&hosts[rank], segment, ranks, wn_codec_at(0));
    }
}

static void hosts_close(void)
{
    for (int rank = 0; rank < ranks; rank++) {
        wn_local_host_cleanup(&hosts[rank]);
    }
    for (int rank = 1; rank < ranks; rank++) {
        close(segments[rank].descriptor);
    }
    wn_shm_segment_close(&segments[0]);
}

static teams_t teams_create(void)
{
    wn_local_address_t addresses[RANKS_MAX];
    teams_t teams = {0};

    for (int rank = 0; rank < ranks; rank++) {
        teams.rank[rank] = wn_local_team_create(&hosts[rank], rank, ranks, &addresses[rank]);
    }
    for (int rank = 0; rank < ranks; rank++) {
        ck_assert(wn_local_team_connect(teams.rank[rank], addresses));
    }
    return teams;
}

static void teams_destroy(const teams_t *teams)
{
    for (int rank = 0; rank < ranks; rank++) {
        wn_local_team_destroy(teams->rank[rank]);
    }
}

/* Random bits, whose sum depends on the order of addition, with stretches of zeros. One bit of
 * every byte is clear, so that few floats are NaN. */
static uint8_t *input_create(size_t bytes)
{
    uint8_t *input = calloc(1, bytes + 1);
    uint64_t density = 1 + unit_below(&seed, 4);

    for (size_t at = 0, end; at < bytes; at = end) {
        bool is_live = unit_below(&seed, 4) < density;

        end = at + 1 + unit_below(&seed, density == 1 ? 50000 : 500);
        for (end = WN_MIN(end, bytes); is_live && at < end; at++) {
            input[at] = (uint8_t)((unit_random(&seed) & 0x87) | 0x38);
        }
    }
    return input;
}

/* Odd ranks sum in place. */
static sums_t *sums_create(wn_type_t type, size_t count)
{
    static const int host_of[RANKS_MAX];
    size_t bytes = count * wn_type_size(type);
    sums_t *sums = calloc(1, sizeof *sums);
    uint8_t *inputs[RANKS_MAX];
    wn_plan_t plan;

    for (int rank = 0; rank < ranks; rank++) {
        inputs[rank] = input_create(bytes);
        sums->call[rank] = (wn_call_t){.type = type, .count = count, .source = inputs[rank]};
        sums->call[rank].target = rank % 2 ? inputs[rank] : memset(malloc(bytes + 1), 0xee, bytes);
    }
    sums->expected = malloc(bytes + 1);
    ck_assert_int_eq(wn_plan_init(&plan, ranks, host_of, WN_PLAN_RADIX), WN_OK);
    sim_oracle_sum(&plan, type, count, inputs, sums->expected);
    wn_plan_cleanup(&plan);
    return sums;
}

static void sums_destroy(sums_t *sums)
{
    for (int rank = 0; rank < ranks; rank++) {
        free((void *)sums->call[rank].source);
        free(rank % 2 ? NULL : sums->call[rank].target);
    }
    free(sums->expected);
    free(sums);
}

static void sums_verify(sums_t *sums)
{
    for (int rank = 0; rank < ranks; rank++) {
        const wn_call_t *call = &sums->call[rank];
        wn_range_t block = wn_call_block(call);
        const uint8_t *target = call->target;

        ck_assert_uint_eq(sums->sum[rank].flags, 0);
        ck_assert(rank % 2 || block.start == 0 || target[block.start - 1] == 0xee);
        ck_assert(rank % 2 || block.end == wn_call_bytes(call) || target[block.end] == 0xee);
        ck_assert_msg(memcmp(target + block.start, sums->expected + block.start,
                             block.end - block.start) == 0,
                      "rank %d of %d has a wrong sum of %zu %s", rank, ranks, call->count,
                      wn_type_name(call->type));
    }
    sums_destroy(sums);
}

/* One rank's way through a series of sums, the i-th of which is on teams[i / 3 % team_count]. */
typedef struct {
    const teams_t *teams;
    size_t team_count;
    sums_t **series;
    size_t length;
    size_t done;
    int rank;
    bool has_begun;
} runner_t;

static void runner_step(runner_t *runner)
{
    sums_t *sums = runner->series[runner->done];
    int rank = runner->rank;

    if (!runner->has_begun) {
        wn_local_sum_begin(&sums->sum[rank],
                           runner->teams[runner->done / 3 % runner->team_count].rank[rank],
                           &sums->call[rank], runner->done % 4 == 3, sums->flags[rank]);
    }
    runner->has_begun = wn_local_sum_test(&sums->sum[rank]) == WN_IN_PROGRESS;
    runner->done += !runner->has_begun;
}

/* A rank takes many steps at once, so that it gets as far ahead as the protocol lets it. */
static void run_in_turns(runner_t model)
{
    runner_t runners[RANKS_MAX];

    for (int rank = 0; rank < ranks; rank++) {
        runners[rank] = model;
        runners[rank].rank = rank;
    }
    for (int finished = 0; finished < ranks;) {
        runner_t *runner = &runners[unit_below(&seed, ranks)];

        for (uint64_t steps = unit_below(&seed, 40); steps > 0 && runner->done < model.length;
             steps--) {
            runner_step(runner);
            finished += runner->done == model.length;
        }
    }
}

static void *run_thread(void *argument)
{
    runner_t *runner = argument;

    while (runner->done < runner->length) {
        runner_step(runner);
        sched_yield();
    }
    return NULL;
}

static void run_in_threads(runner_t model)
{
    runner_t runners[RANKS_MAX];
    pthread_t threads[RANKS_MAX];

    for (int rank = 0; rank < ranks; rank++) {
        runners[rank] = model;
        runners[rank].rank = rank;
        ck_assert_int_eq(pthread_create(&threads[rank], NULL, run_thread, &runners[rank]), 0);
    }
    for (int rank = 0; rank < ranks; rank++) {
        pthread_join(threads[rank], NULL);
    }
}

static void run_one(const teams_t *teams, sums_t *sums)
{
    run_in_turns((runner_t){.teams = teams, .team_count = 1, .series = &sums, .length = 1});
}

/* Sizes on either side of each change of algorithm, and one that goes round the rings. */
static void sum_every_size(int count, void (*run)(runner_t model))
{
    static const size_t sizes[] = {0,    8, 56,   64,    72,    128,   1000, 8192,
                                   8200, 8, 8192, 16384, 16392, 70008, 8};
    enum { LENGTH = 3 * WN_COUNT_OF(sizes) + 1 };
    sums_t *series[LENGTH];

    hosts_open(count);

    teams_t teams[] = {teams_create(), teams_create()};
    for (size_t i = 0; i < LENGTH; i++) {
        wn_type_t type = i == 0 ? WN_TYPE_FLOAT64 : i % WN_TYPE_COUNT;
        size_t bytes = i > 0 ? sizes[i % WN_COUNT_OF(sizes)] : BYTES_MAX / (ranks > 17 ? 2 : 1);

        series[i] = sums_create(type, bytes / wn_type_size(type));
    }
    run((runner_t){.teams = teams, .team_count = 2, .series = series, .length = LENGTH});
    for (size_t i = 0; i < LENGTH; i++) {
        sums_verify(series[i]);
    }
    teams_destroy(&teams[0]);
    teams_destroy(&teams[1]);
    hosts_close();
}

static const int shapes[] = {2, 3, 9, 8, 17, 65, RANKS_MAX};

START_TEST(every_size_has_the_bits_of_the_plan)
{
    sum_every_size(shapes[_i], run_in_turns);
}
END_TEST

START_TEST(ranks_may_run_at_once)
{
    sum_every_size(shapes[_i], run_in_threads);
}
END_TEST

static void sums_set_recipients(sums_t *sums, wn_collective_t collective, int root)
{
    for (int rank = 0; rank < ranks; rank++) {
        sums->call[rank].recipients = (wn_recipients_t){collective, rank, ranks, root, NULL};
    }
}

START_TEST(reduces_and_reduce_scatters_have_the_same_bits)
{
    static const size_t blocks[] = {0, 1, 1, 17, 1001, 0, 40001, 40001, 1001, 3};
    sums_t *series[WN_COUNT_OF(blocks)];

    hosts_open(shapes[_i]);

    teams_t teams = teams_create();
    for (size_t i = 0; i < WN_COUNT_OF(blocks); i++) {
        series[i] = sums_create(WN_TYPE_FLOAT32, blocks[i] * ranks);
        sums_set_recipients(series[i], i % 2 ? WN_REDUCE : WN_REDUCE_SCATTER, (int)i / 2 % ranks);
    }
    run_in_turns((runner_t){
        .teams = &teams, .team_count = 1, .series = series, .length = WN_COUNT_OF(blocks)});
    for (size_t i = 0; i < WN_COUNT_OF(blocks); i++) {
        sums_verify(series[i]);
    }
    teams_destroy(&teams);
    hosts_close();
}
END_TEST

static void expect_stopped(const teams_t *teams, sums_t *sums, unsigned flags)
{
    run_one(teams, sums);
    for (int rank = 0; rank < ranks; rank++) {
        ck_assert_uint_eq(sums->sum[rank].flags, flags);
        ck_assert(rank % 2 || *(uint8_t *)sums->call[rank].target == 0xee);
    }
}

START_TEST(every_rank_learns_of_a_mismatch_or_a_flag)
{
    hosts_open(shapes[_i]);

    teams_t teams = teams_create();
    for (int odd = ranks - 1; odd >= 0; odd -= 1 + ranks / 8) {
        sums_t *sums = sums_create(WN_TYPE_INT32, odd % 2 ? 2 : 5000);

        sums->call[odd].count--;
        expect_stopped(&teams, sums, WN_LOCAL_MISMATCH);
        for (int rank = 0; rank < ranks; rank++) {
            ck_assert_int_eq(sums->sum[rank].differing[0].rank, odd);
            ck_assert_int_ne(sums->sum[rank].differing[1].rank, odd);
            ck_assert_uint_eq(sums->sum[rank].differing[1].shape, sums->call[odd].count + 1);
            ck_assert_uint_eq(sums->sum[rank].differing[0].shape, sums->call[odd].count);
        }
        sums->call[odd].count++;
        sums_set_recipients(sums, WN_REDUCE, 0);
        sums->call[odd].recipients.root = 1;
        expect_stopped(&teams, sums, WN_LOCAL_MISMATCH);
        sums_set_recipients(sums, WN_ALLREDUCE, 0);
        sums->call[odd].recipients.collective = WN_REDUCE;
        expect_stopped(&teams, sums, WN_LOCAL_MISMATCH);
        sums->call[odd].recipients.collective = WN_ALLREDUCE;
        sums->flags[odd] = 2;
        expect_stopped(&teams, sums, 2);
        sums->flags[odd] = 0;
        run_one(&teams, sums);
        sums_verify(sums);
    }
    teams_destroy(&teams);
    hosts_close();
}
END_TEST

START_TEST(a_slot_is_reused_only_once_all_have_finished)
{
    hosts_open(2);

    teams_t teams = teams_create();
    sums_t *sums = sums_create(WN_TYPE_FLOAT32, 100);
    wn_local_slot_t *slot = teams.rank[0]->slot;
    wn_local_address_t address;

    for (int rank = 1; rank >= 0; rank--) {
        wn_local_sum_begin(&sums->sum[rank], teams.rank[rank], &sums->call[rank], false, 0);
        ck_assert_int_eq(wn_local_sum_test(&sums->sum[rank]), rank ? WN_IN_PROGRESS : WN_OK);
    }
    wn_local_team_destroy(teams.rank[0]);

    wn_local_team_t *other = wn_local_team_create(&hosts[0], 0, 2, &address);
    ck_assert_ptr_ne(other->slot, slot);
    ck_assert_int_eq(wn_local_sum_test(&sums->sum[1]), WN_OK);
    sums_verify(sums);
    wn_local_team_destroy(teams.rank[1]);

    teams = teams_create();
    ck_assert_ptr_eq(teams.rank[0]->slot, slot);
    sums = sums_create(WN_TYPE_FLOAT32, 100);
    run_one(&teams, sums);
    sums_verify(sums);
    teams_destroy(&teams);
    wn_local_team_destroy(other);
    hosts_close();
}
END_TEST

START_TEST(a_full_region_stops_a_sum_on_every_rank)
{
    hosts_open(3);

    teams_t teams = teams_create();
    sums_t *sums = sums_create(WN_TYPE_FLOAT32, 100);
    wn_local_address_t address;

    segments[1].end = segments[1].allocated;
    expect_stopped(&teams, sums, WN_LOCAL_NO_BUFFER);
    sums_destroy(sums);
    ck_assert_ptr_null(wn_local_team_create(&hosts[1], 1, 3, &address));
    ck_assert_uint_eq(address.slot, 0);

    sums = sums_create(WN_TYPE_FLOAT32, 2);
    run_one(&teams, sums);
    sums_verify(sums);
    teams_destroy(&teams);
    hosts_close();
}
END_TEST

/* Rank 1 has done its part of the first sum, and is then stopped until rank 0 gives up the next. */
START_TEST(a_timeout_fails_no_earlier_sum)
{
    int values[2] = {1, 2};
    wn_call_t calls[2];
    wn_local_sum_t sums[2];

    hosts_open(2);

    teams_t teams = teams_create();
    for (int rank = 1; rank >= 0; rank--) {
        calls[rank] = (wn_call_t){
            .type = WN_TYPE_INT32, .count = 1, .source = &values[rank], .target = &values[rank]};
        wn_local_sum_begin(&sums[rank], teams.rank[rank], &calls[rank], false, 0);
        ck_assert_int_eq(wn_local_sum_test(&sums[rank]), rank == 1 ? WN_IN_PROGRESS : WN_OK);
    }
    wn_local_sum_begin(&sums[0], teams.rank[0], &calls[0], false, 0);
    wn_local_team_time_out(teams.rank[0]);
    ck_assert_int_eq(wn_local_sum_test(&sums[0]), WN_ERR_TIMEOUT);

    ck_assert_int_eq(wn_local_sum_test(&sums[1]), WN_OK);
    ck_assert_int_eq(values[1], 3);
    wn_local_sum_begin(&sums[1], teams.rank[1], &calls[1], false, 0);
    ck_assert_int_eq(wn_local_sum_test(&sums[1]), WN_ERR_TIMEOUT);
    teams_destroy(&teams);
    hosts_close();
}
END_TEST

/* Makes a period's copies at these costs, and returns how many were non-temporal. */
static unsigned copy_for_a_period(wn_copy_choice_t *choice, double cached, double non_temporal)
{
    unsigned count = 0;

    for (int i = 0; i < WN_COPY_CHOICE_PERIOD; i++) {
        bool is_non_temporal = wn_copy_choice_is_non_temporal(choice);

        count += is_non_temporal;
        wn_copy_choice_count(choice, is_non_temporal ? non_temporal : cached);
    }
    return count;
}

START_TEST(copies_go_past_the_caches_only_while_that_is_far_faster)
{
    wn_copy_choice_t choice = {0};

    ck_assert_uint_eq(copy_for_a_period(&choice, 1, 1), 1);
    copy_for_a_period(&choice, 1000, 1); /* an interrupt */
    ck_assert_uint_eq(copy_for_a_period(&choice, 1, 1), 1);

    copy_for_a_period(&choice, 4, 1);
    copy_for_a_period(&choice, 4, 1);
    ck_assert_uint_eq(copy_for_a_period(&choice, 4, 1000), WN_COPY_CHOICE_PERIOD - 1);
    ck_assert_uint_eq(copy_for_a_period(&choice, 1.5, 1), WN_COPY_CHOICE_PERIOD - 1);
    ck_assert_uint_eq(copy_for_a_period(&choice, 1.5, 1), 1);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("local");
    TCase *sums = unit_case(suite, "sums");
    TCase *threads = unit_case(suite, "threads");

    tcase_add_loop_test(sums, every_size_has_the_bits_of_the_plan, 0, WN_COUNT_OF(shapes));
    tcase_add_loop_test(sums, every_rank_learns_of_a_mismatch_or_a_flag, 0, WN_COUNT_OF(shapes));
    tcase_add_loop_test(sums, reduces_and_reduce_scatters_have_the_same_bits, 0, 5);
    tcase_add_test(sums, a_slot_is_reused_only_once_all_have_finished);
    tcase_add_test(sums, a_full_region_stops_a_sum_on_every_rank);
    tcase_add_loop_test(threads, ranks_may_run_at_once, 0, 3);
    tcase_add_test(sums, a_timeout_fails_no_earlier_sum);
    tcase_add_test(sums, copies_go_past_the_caches_only_while_that_is_far_faster);
    return suite;
}
