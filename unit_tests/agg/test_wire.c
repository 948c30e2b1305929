/* Headers and records read back as they were written, and are refused when cut short. */
#include "agg/proto/wire.h"
#include "base/util.h"
#include "unit_tests/unit.h"

#include <string.h>

static uint8_t bytes[WN_PACKET_MAX];

START_TEST(headers_round_trip)
{
    wn_header_t sent = {.kind = _i, .type = 5, .sequence = 7, .shape = 1ULL << 40, .credits = 8};
    wn_packet_t packet = {.data = bytes};
    wn_packet_t *body = _i < WN_FLOW_COUNT ? &packet : NULL;
    wn_message_t message = {.header_size = wn_wire_header_size(&sent), .packet = body};
    wn_header_t read;

    sent.consumed[WN_FLOW_DOWN] = UINT16_MAX;
    if (_i == WN_KIND_AGREEMENT_CHILD || _i == WN_KIND_AGREEMENT_OUTSIDE) {
        sent.summary =
            (wn_summary_t){{5, 6, 7}, {1, 2, WN_TYPE_INT8, 0}, {3, 4, WN_TYPE_FLOAT64, 0}};
    }
    if (_i == WN_KIND_ANNOUNCEMENT) {
        sent.announcement =
            (wn_announcement_t){.first_chunk = 9, .share = 1, .aggregators = 3, .index = 2};
    }
    memset(message.header, 0xff, sizeof message.header);
    memcpy(message.header, &sent, message.header_size);
    ck_assert(wn_wire_read_header(&message, &read));
    ck_assert_int_eq(memcmp((uint8_t *)&read, (uint8_t *)&sent, sizeof sent), 0);

    for (message.header_size = 0; message.header_size <= WN_HEADER_MAX; message.header_size++) {
        ck_assert(wn_wire_read_header(&message, &read) ==
                  (message.header_size == wn_wire_header_size(&sent)));
    }
    message.header_size = wn_wire_header_size(&sent);
    message.packet = body == NULL ? &packet : NULL;
    ck_assert(!wn_wire_read_header(&message, &read));
}
END_TEST

static wn_packed_t packed_random(uint64_t *random)
{
    wn_packed_t packed = {.packing = unit_below(random, WN_PACKING_VIEW)};

    packed.size = 4 * unit_below(random, 1000);
    packed.pages = unit_below(random, 256);
    return packed;
}

START_TEST(records_round_trip)
{
    wn_packet_t packet = {.data = bytes};
    uint64_t random = _i;
    size_t offset = 0;
    size_t count = 0;
    wn_packed_t read;
    size_t chunk;

    for (wn_packed_t packed;
         packed = packed_random(&random), wn_wire_has_room(&packet, packed.size);) {
        memset(wn_wire_append(&packet, UINT32_MAX - count, &packed), (int)count, packed.size);
        count++;
    }
    ck_assert_uint_le(packet.size, WN_PACKET_MAX);

    random = _i;
    for (size_t i = 0; i < count; i++) {
        wn_packed_t packed = packed_random(&random);
        const uint8_t *data;

        ck_assert(wn_wire_read_record(&packet, &offset, &chunk, &read));
        data = read.data;
        ck_assert_uint_eq(chunk, UINT32_MAX - i);
        ck_assert(read.size == packed.size && read.packing == packed.packing &&
                  read.pages == packed.pages);
        ck_assert(read.size == 0 || (data[0] == i && data[read.size - 1] == i));
        ck_assert(read.packing != WN_PACKING_RAW || (data - bytes) % WN_LINE_BYTES == 0);
    }
    ck_assert_uint_eq(offset, packet.size);
}
END_TEST

START_TEST(a_cut_record_is_refused)
{
    wn_packed_t packed = {.size = WN_LINE_BYTES, .packing = WN_PACKING_RAW};
    wn_packet_t packet = {.data = bytes};
    size_t offset = 0;
    size_t chunk;

    wn_wire_append(&packet, 0, &packed);
    while (packet.size-- > 0) {
        ck_assert(!wn_wire_read_record(&packet, &offset, &chunk, &packed));
    }
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("wire");
    TCase *tcase = unit_case(suite, "format");

    tcase_add_loop_test(tcase, headers_round_trip, 0, WN_KIND_COUNT);
    tcase_add_loop_test(tcase, records_round_trip, 0, 10);
    tcase_add_test(tcase, a_cut_record_is_refused);
    return suite;
}
