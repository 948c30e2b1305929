/* The packet pool, and its loans to other processes. */
#include "net/ucx/pool.h"
#include "unit_tests/unit.h"

#include <string.h>

static wn_segment_t segment;
static wn_pool_t pool;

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
    enum { PACKETS = 3 * WN_SEGMENT_PACKETS };
    int resident = _i == 0 ? 0 : WN_SEGMENT_PACKETS;
    wn_packet_t *packets[PACKETS];

    wn_pool_init(&pool, resident > 0 ? &segment : NULL);
    for (int i = 0; i < PACKETS; i++) {
        packets[i] = wn_pool_get(&pool);
        ck_assert_uint_eq((uintptr_t)packets[i]->data % WN_CACHE_LINE, 0);
        ck_assert_int_eq(wn_pool_index(&pool, packets[i]), i < resident ? i : -1);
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
static int next_index(void)
{
    wn_packet_t *packet = wn_pool_get(&pool);
    int index = wn_pool_index(&pool, packet);

    ck_assert_uint_eq(packet->size, 0);
    wn_packet_release(packet);
    return index;
}

START_TEST(a_lent_packet_waits_for_its_last_borrower)
{
    wn_packet_t *borrowed[2];

    wn_pool_init(&pool, &segment);
    wn_packet_t *packet = wn_pool_get(&pool);
    int index = wn_pool_index(&pool, packet);
    packet->size = 100;
    for (int i = 0; i < 2; i++) {
        wn_pool_lend(&pool, index);
        borrowed[i] =
            wn_pool_borrow(&pool, segment.data[index], packet->size, &segment.loans[index].count);
        ck_assert_ptr_eq(borrowed[i]->data, packet->data);
        ck_assert_uint_eq(borrowed[i]->size, 100);
        ck_assert_int_eq(wn_pool_index(&pool, borrowed[i]), -1);
    }
    wn_packet_release(packet);
    wn_packet_release(borrowed[0]);

    wn_packet_t *other = wn_pool_get(&pool);
    ck_assert_int_ne(wn_pool_index(&pool, other), index);
    wn_packet_release(borrowed[1]);
    ck_assert_int_eq(next_index(), index);
    wn_packet_release(other);
    wn_pool_cleanup(&pool);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("pool");
    TCase *tcase = unit_case(suite, "packets");

    tcase_add_loop_test(tcase, the_heap_takes_over_from_the_segment, 0, 2);
    tcase_add_test(tcase, a_lent_packet_waits_for_its_last_borrower);
    return suite;
}
