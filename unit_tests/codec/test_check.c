/* Tests check(). Each test runs once for each kernel set. */
#include "unit_tests/codec/fixture.h"

enum { ROUNDS = 4000 };
enum { BODY_SLOT, TARGET_SLOT };

/* An example of a packed chunk of 70 lines. Its data is the map, the masks, and then zeros. */
typedef struct {
    const char *fault; /* NULL if it is well formed */
    uint64_t map;
    uint8_t packing;
    uint8_t pages;
    uint16_t size;
    uint16_t masks[6];
} example_t;

static const example_t examples[] = {
    {NULL, 0, WN_PACKING_EMPTY, 0, 0, {0}},
    {"empty, with data", 0, WN_PACKING_EMPTY, 0, 4, {0}},
    {"empty, with pages", 0, WN_PACKING_EMPTY, 1, 0, {0}},
    {NULL, 0, WN_PACKING_RAW, 0, 4480, {0}},
    {"raw, too short", 0, WN_PACKING_RAW, 0, 4416, {0}},
    {"raw, too long", 0, WN_PACKING_RAW, 0, 4484, {0}},
    {"raw, with pages", 0, WN_PACKING_RAW, 1, 4480, {0}},
    {"a view", 0, WN_PACKING_VIEW, 0, 4480, {0}},
    {"an unknown packing", 0, 0xff, 0, 0, {0}},
    {NULL, 0x20, WN_PACKING_LINES, 2, 72, {0}},
    {"a line past the end", 0x40, WN_PACKING_LINES, 2, 72, {0}},
    {"a page past the end", 1, WN_PACKING_LINES, 4, 72, {0}},
    {"no pages", 0, WN_PACKING_LINES, 0, 0, {0}},
    {"half a map", 1, WN_PACKING_LINES, 1, 4, {0}},
    {"a missing map", 1, WN_PACKING_LINES, 3, 8, {0}},
    {"an empty map", 0, WN_PACKING_LINES, 1, 8, {0}},
    {"an empty second map", 1, WN_PACKING_LINES, 3, 80, {0}},
    {"a missing line", 3, WN_PACKING_LINES, 1, 72, {0}},
    {"a spare line", 1, WN_PACKING_LINES, 1, 136, {0}},
    {NULL, 0x1f, WN_PACKING_WORDS, 1, 44, {1, 0x8000, 3, 1, 1, 0}},
    {"a missing word", 0x1f, WN_PACKING_WORDS, 1, 40, {1, 0x8000, 3, 1, 1, 0}},
    {"a spare word", 0x1f, WN_PACKING_WORDS, 1, 48, {1, 0x8000, 3, 1, 1, 0}},
    {"a spare byte", 0x1f, WN_PACKING_WORDS, 1, 45, {1, 0x8000, 3, 1, 1, 0}},
    {"missing masks", 0x1f, WN_PACKING_WORDS, 1, 16, {1, 0x8000, 3, 1, 1, 0}},
    {"an empty mask", 0x1f, WN_PACKING_WORDS, 1, 40, {1, 0, 3, 1, 1, 0}},
    {"an empty last mask", 0x1f, WN_PACKING_WORDS, 1, 40, {1, 0x8000, 3, 1, 0, 0}},
    {"padding that is not 0", 0x1f, WN_PACKING_WORDS, 1, 44, {1, 0x8000, 3, 1, 1, 1}},
    {"words past the end", 0x40, WN_PACKING_WORDS, 2, 16, {1}},
};

START_TEST(each_fault_is_refused)
{
    static uint8_t body[WN_CHUNK_BYTES];
    uint64_t random = 1;

    for (size_t round = 0; round < 10 * WN_COUNT_OF(examples); round++) {
        const example_t *example = &examples[round % WN_COUNT_OF(examples)];
        wn_packed_t packed = {body, NULL, example->size, example->packing, example->pages};

        memcpy(body, &example->map, sizeof(example->map));
        memcpy(body + sizeof(example->map), example->masks, sizeof(example->masks));
        packed = fixture_place_packed(&random, BODY_SLOT, packed);
        ck_assert_msg(wn_codec_at(_i)->check(&packed, 70) == (example->fault == NULL),
                      "wrong verdict on %s",
                      example->fault ? example->fault : "a good packed chunk");
    }
}
END_TEST

START_TEST(a_packed_size_above_the_largest_chunk_is_refused)
{
    static uint8_t chunk[WN_CHUNK_BYTES];

    memset(chunk, 1, sizeof(chunk));
    for (wn_packing_t packing = WN_PACKING_LINES; packing <= WN_PACKING_RAW; packing++) {
        wn_packed_t packed = oracle_pack(WN_TYPE_INT8, chunk, WN_CHUNK_LINES, packing);

        ck_assert(wn_codec_at(_i)->check(&packed, WN_CHUNK_LINES) == (packing == WN_PACKING_RAW));
    }
}
END_TEST

static wn_packed_t damage(uint64_t *random, wn_packed_t packed)
{
    static uint8_t body[2 * WN_CHUNK_BYTES];
    uint8_t bit = (uint8_t)(1U << unit_below(random, 8));

    packed.data = memcpy(body, packed.data, packed.size);
    switch (unit_below(random, 5)) {
    case 0:
        packed.pages ^= bit;
        break;
    case 1:
        packed.size ^= bit;
        break;
    case 2:
        packed.packing = (uint8_t)unit_below(random, 6);
        break;
    default: /* Rotating a byte of a map or mask keeps the size right. */
        for (size_t at = 0; at < 96; at += 1 + unit_below(random, 8)) {
            body[at] = (uint8_t)(body[at] << 1 | body[at] >> 7);
        }
        break;
    }
    return fixture_place_packed(random, BODY_SLOT, packed);
}

static void expect_in_bounds(const wn_codec_t *codec, uint64_t *random, const wn_packed_t *packed,
                             unsigned lines)
{
    uint8_t *target = fixture_place(random, TARGET_SLOT, (size_t)lines * WN_LINE_BYTES);
    wn_lines_t to_clear = fixture_lines_to_clear(random);
    wn_scan_t scan;

    codec->unpack(packed, lines, target, &to_clear);
    codec->sum(WN_TYPE_INT32, packed, 1, lines, target, &to_clear, &scan);
    ck_assert(fixture_is_intact(TARGET_SLOT));
}

START_TEST(a_damaged_packed_chunk_is_refused_or_harmless)
{
    static uint8_t chunk[WN_CHUNK_BYTES];
    const wn_codec_t *codec = wn_codec_at(_i);
    unsigned refused = 0;
    uint64_t random = 2;

    for (unsigned round = 0; round < ROUNDS; round++) {
        unsigned lines = 1 + (unsigned)unit_below(&random, 140);

        fixture_fill(&random, WN_TYPE_INT32, chunk, lines);
        wn_packed_t packed = oracle_pack(WN_TYPE_INT32, chunk, lines, WN_PACKING_LINES + round % 3);
        packed = fixture_place_packed(&random, BODY_SLOT, packed);
        ck_assert(codec->check(&packed, lines));

        packed = damage(&random, packed);
        if (codec->check(&packed, lines)) {
            expect_in_bounds(codec, &random, &packed, lines);
        } else {
            refused++;
        }
    }
    ck_assert_uint_gt(refused, ROUNDS / 10);
    ck_assert_uint_gt(ROUNDS - refused, ROUNDS / 10);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("codec check");
    TCase *tcase = unit_case(suite, "check");
    int codecs = fixture_codec_count();

    tcase_add_loop_test(tcase, each_fault_is_refused, 0, codecs);
    tcase_add_loop_test(tcase, a_packed_size_above_the_largest_chunk_is_refused, 0, codecs);
    tcase_add_loop_test(tcase, a_damaged_packed_chunk_is_refused_or_harmless, 0, codecs);
    return suite;
}
