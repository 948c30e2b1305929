/* The packet pool, and its loans to other processes. */
#include "net/shm/pool.h"
#include "unit_tests/unit.h"

#include <string.h>

static wn_shm_segment_t segment;
static wn_pool_t pool;

static void open_pool(int ranks)
{
    wn_cause_t cause;

    ck_assert_int_eq(wn_shm_segment_create(&segment, ranks, &cause), WN_OK);
    wn_pool_init(&pool, &segment);
}

static unsigned count_spares(void)
{
    unsigned count = 0;

    for (size_t i = 0; i < WN_FREELIST_SLOTS; i++) {
        count += pool.heap_packets.slots[i] != NULL;
    }
    return count;
}

START_TEST(the_heap_takes_over_from_the_segment)
{
    enum { PACKETS = 3 * WN_POOL_SHARED_PACKETS };
    int resident = _i == 0 ? 0 : WN_POOL_SHARED_PACKETS;
    wn_packet_t *packets[PACKETS];

    if (resident > 0) {
        open_pool(1);
    } else {
        wn_pool_init(&pool, NULL);
    }
    for (int i = 0; i < PACKETS; i++) {
        packets[i] = wn_pool_get(&pool);
        ck_assert_uint_eq((uintptr_t)packets[i]->data % WN_CACHE_LINE, 0);
        ck_assert_int_eq(wn_pool_lend(&pool, packets[i], &(wn_loan_t){0}), i < resident);
        memset(packets[i]->data, i, WN_PACKET_MAX);
    }
    for (int i = 0; i < PACKETS; i++) {
        ck_assert_uint_eq(packets[i]->data[WN_PACKET_MAX - 1], (uint8_t)i);
        wn_packet_release(packets[i]);
    }
    ck_assert_uint_lt(count_spares(), PACKETS - resident);
    wn_pool_cleanup(&pool);
}
END_TEST

/* Which packet the pool would give out now. */
static const void *next_data(void)
{
    wn_packet_t *packet = wn_pool_get(&pool);
    const void *data = packet->data;

    ck_assert_uint_eq(packet->size, 0);
    wn_packet_release(packet);
    return data;
}

/* The borrower has the same segment, or none. */
START_TEST(a_lent_packet_waits_for_its_last_borrower)
{
    static wn_pool_t other;
    wn_packet_t *borrowed[2];
    wn_lender_t lender;
    wn_loan_t loan;

    open_pool(2);
    wn_pool_init(&other, _i == 0 ? &segment : NULL);

    wn_pool_address_t address = wn_pool_address(&pool);
    wn_lender_open(&lender, &other, &address);
    ck_assert_int_eq(lender.area == (uint8_t *)pool.area, _i == 0);

    wn_packet_t *packet = wn_pool_get(&pool);
    const void *data = memcpy(packet->data, "lent", packet->size = sizeof "lent");
    for (int i = 0; i < 2; i++) {
        ck_assert(wn_pool_lend(&pool, packet, &loan));
        ck_assert_int_eq(wn_pool_borrow(&other, &lender, loan, packet->size, &borrowed[i]), WN_OK);
        ck_assert_str_eq((char *)borrowed[i]->data, "lent");
        ck_assert_uint_eq(borrowed[i]->size, sizeof "lent");
        ck_assert(!wn_pool_lend(&other, borrowed[i], &loan));
    }
    wn_packet_release(packet);
    wn_packet_release(borrowed[0]);
    ck_assert_ptr_ne(next_data(), data);
    wn_packet_release(borrowed[1]);
    ck_assert_ptr_eq(next_data(), data);

    loan.data = lender.size;
    ck_assert_int_eq(wn_pool_borrow(&other, &lender, loan, 1, &packet), WN_ERR_PROTOCOL);
    wn_lender_close(&lender);
    wn_pool_cleanup(&other);
    wn_pool_cleanup(&pool);
}
END_TEST

/* With 64 ranks, a region has no room for it. */
START_TEST(the_staging_area_goes_to_the_first_caller)
{
    open_pool(_i == 0 ? 2 : 64);

    wn_staging_t *staging = wn_pool_claim_staging(&pool);
    ck_assert_int_eq(staging != NULL, _i == 0);
    ck_assert_uint_eq((uintptr_t)staging % alignof(wn_staging_t), 0);
    ck_assert_ptr_null(wn_pool_claim_staging(&pool));
    wn_pool_cleanup(&pool);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("pool");
    TCase *tcase = unit_case(suite, "packets");

    tcase_add_loop_test(tcase, the_heap_takes_over_from_the_segment, 0, 2);
    tcase_add_loop_test(tcase, a_lent_packet_waits_for_its_last_borrower, 0, 2);
    tcase_add_loop_test(tcase, the_staging_area_goes_to_the_first_caller, 0, 2);
    return suite;
}
