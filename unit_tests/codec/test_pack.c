/* Tests scan(), measure(), pack(), pack_shared() and unpack(). Each test runs once for each kernel
 * set. */
#include "unit_tests/codec/fixture.h"

enum { ROUNDS = 1200 };
enum { SOURCE_SLOT, BODY_SLOT, TARGET_SLOT };

static void expect_packed(const wn_codec_t *codec, uint64_t *random, wn_type_t type, uint8_t *chunk,
                          unsigned lines, const wn_packed_t *expected)
{
    wn_scan_t expected_scan = oracle_scan(type, chunk, lines);
    wn_scan_t scan;

    memset(&scan, FIXTURE_JUNK, sizeof(scan));
    codec->scan(type, chunk, lines, &scan);
    ck_assert_msg(fixture_scans_equal(&scan, &expected_scan), "%s: wrong scan of %u lines of %s",
                  codec->name, lines, wn_type_name(type));

    wn_packed_t packed = codec->measure(&scan, lines);
    ck_assert_uint_eq(packed.packing, expected->packing);
    ck_assert_uint_eq(packed.size, expected->size);
    ck_assert_uint_eq(packed.pages, expected->pages);

    unsigned live = 0;
    for (int page = 0; page < WN_CHUNK_PAGES; page++) {
        live += __builtin_popcountll(scan.live.page[page]);
    }
    fixture_spoil(chunk, lines, &scan.live);
    enum { PRIVATE, SHARED, NON_TEMPORAL };
    for (int way = PRIVATE; way <= NON_TEMPORAL; way++) {
        uint8_t *body = fixture_place(random, BODY_SLOT, packed.size);
        bool is_copied = way != PRIVATE && packed.packing == WN_PACKING_RAW && live == lines;

        if (way == PRIVATE) {
            codec->pack(type, chunk, lines, &scan, &packed, body);
        } else {
            codec->pack_shared(type, chunk, lines, &scan, &packed, body, way == NON_TEMPORAL);
        }
        ck_assert_msg(memcmp(body, is_copied ? chunk : expected->data, packed.size) == 0 &&
                          fixture_is_intact(BODY_SLOT),
                      "%s: wrong bytes for %u lines of %s in packing %u, way %d", codec->name,
                      lines, wn_type_name(type), packed.packing, way);
    }
}

static void expect_unpacked(const wn_codec_t *codec, uint64_t *random, const wn_packed_t *packed,
                            const uint8_t *chunk, unsigned lines)
{
    static uint8_t expected[WN_CHUNK_BYTES];
    size_t size = (size_t)lines * WN_LINE_BYTES;
    uint8_t *target = fixture_place(random, TARGET_SLOT, size);
    wn_lines_t to_clear = fixture_lines_to_clear(random);

    memcpy(expected, target, size);
    oracle_write(chunk, lines, expected, &to_clear);
    codec->unpack(packed, lines, target, &to_clear);
    ck_assert_msg(memcmp(target, expected, size) == 0 && fixture_is_intact(TARGET_SLOT),
                  "%s: wrong unpacking of %u lines in packing %u", codec->name, lines,
                  packed->packing);
}

START_TEST(random_chunks_pack_as_the_oracle_does)
{
    unsigned seen[WN_PACKING_RAW + 1] = {0};
    uint64_t random = 1;

    for (unsigned round = 0; round < ROUNDS; round++) {
        wn_type_t type = round % WN_TYPE_COUNT;
        unsigned lines = fixture_lines(&random);
        uint8_t *chunk = fixture_place(&random, SOURCE_SLOT, (size_t)lines * WN_LINE_BYTES);

        fixture_fill(&random, type, chunk, lines);
        wn_packed_t expected = oracle_pack_smallest(type, chunk, lines);
        expect_packed(wn_codec_at(_i), &random, type, chunk, lines, &expected);
        seen[expected.packing]++;
    }
    for (size_t packing = 0; packing < WN_COUNT_OF(seen); packing++) {
        ck_assert_uint_ge(seen[packing], 10);
    }
}
END_TEST

START_TEST(unpacking_writes_only_live_lines_and_those_to_clear)
{
    static uint8_t chunk[WN_CHUNK_BYTES];
    uint64_t random = 2;

    for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned lines = fixture_lines(&random);

        fixture_fill(&random, WN_TYPE_INT32, chunk, lines);
        wn_packed_t packed = oracle_pack(WN_TYPE_INT32, chunk, lines, WN_PACKING_LINES + round % 3);
        packed = fixture_place_packed(&random, BODY_SLOT, packed);
        expect_unpacked(wn_codec_at(_i), &random, &packed, chunk, lines);
    }
}
END_TEST

START_TEST(every_mask_packs_and_unpacks)
{
    enum { LINES = 256 };
    static uint32_t words[LINES][WN_LINE_WORDS];
    uint8_t *chunk = (uint8_t *)words;
    uint64_t random = 3;

    for (unsigned high = 0; high < 256; high++) {
        for (unsigned line = 0; line < LINES; line++) {
            for (unsigned i = 0; i < WN_LINE_WORDS; i++) {
                words[line][i] = ((high << 8 | line) >> i & 1) * (line << 8 | (i + 1));
            }
        }
        wn_packed_t packed = oracle_pack(WN_TYPE_INT32, chunk, LINES, WN_PACKING_WORDS);
        expect_unpacked(wn_codec_at(_i), &random, &packed, chunk, LINES);
        expect_packed(wn_codec_at(_i), &random, WN_TYPE_INT32, chunk, LINES, &packed);
    }
}
END_TEST

START_TEST(the_wire_format_is_as_documented)
{
    static const uint8_t bytes[] = {0x04, 0, 0, 0, 0,    0,    0, 0, 0x02, 0x80,
                                    0,    0, 0, 0, 0x80, 0x3f, 0, 0, 0,    0xc0};
    static float chunk[67][WN_LINE_WORDS] = {[0][0] = -0.0F, [66] = {-0.0F, 1.0F, [15] = -2.0F}};
    wn_packed_t expected = {
        .data = bytes, .size = sizeof(bytes), .packing = WN_PACKING_WORDS, .pages = 0x02};
    uint64_t random = 4;

    expect_packed(wn_codec_at(_i), &random, WN_TYPE_FLOAT32, (uint8_t *)chunk, 67, &expected);
}
END_TEST

START_TEST(a_tie_goes_to_the_cheaper_packing)
{
    const wn_codec_t *codec = wn_codec_at(_i);
    wn_scan_t scan = {.live = {{1}}, .words = 13};

    ck_assert_uint_eq(codec->measure(&scan, 1).packing, WN_PACKING_RAW);
    scan.words = 12;
    ck_assert_uint_eq(codec->measure(&scan, 1).packing, WN_PACKING_WORDS);
    scan.words = 15;
    ck_assert_uint_eq(codec->measure(&scan, 2).packing, WN_PACKING_LINES);

    memset(&scan.live, 0xff, sizeof(scan.live));
    scan.live.page[0]--;
    scan.words = (WN_CHUNK_LINES - 1) * WN_LINE_WORDS;
    ck_assert_uint_eq(codec->measure(&scan, WN_CHUNK_LINES).packing, WN_PACKING_RAW);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("codec pack");
    TCase *tcase = unit_case(suite, "pack");
    int codecs = fixture_codec_count();

    tcase_add_loop_test(tcase, random_chunks_pack_as_the_oracle_does, 0, codecs);
    tcase_add_loop_test(tcase, unpacking_writes_only_live_lines_and_those_to_clear, 0, codecs);
    tcase_add_loop_test(tcase, every_mask_packs_and_unpacks, 0, codecs);
    tcase_add_loop_test(tcase, the_wire_format_is_as_documented, 0, codecs);
    tcase_add_loop_test(tcase, a_tie_goes_to_the_cheaper_packing, 0, codecs);
    return suite;
}
