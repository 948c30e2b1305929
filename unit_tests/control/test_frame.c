#include "agg/control/client.h"
#include "agg/control/frame.h"
#include "unit_tests/unit.h"

#include <stdlib.h>
#include <string.h>

enum { ROOM = 2 * sizeof(wn_frame_t), MUTANTS = 20000 };

static const uint8_t payload[] = {1, 2, 3, 0, 255};

static size_t encode_sample(wn_frame_kind_t kind, uint8_t *bytes)
{
    wn_frame_t frame = {.kind = kind, .payload = payload, .payload_size = sizeof payload};

    if (kind == WN_FRAME_JOIN) {
        snprintf(frame.join.name, sizeof frame.join.name, "ab");
        frame.join.work = 0x0807060504030201;
    } else if (kind == WN_FRAME_STATS) {
        frame.stats = (wn_daemon_stats_t){.version = "1", .policy = WN_POLICY_SRTF, .job_count = 2};
        frame.stats.jobs[1] = (wn_job_stats_t){.name = "b", .usage.waited = UINT64_MAX};
    } else {
        snprintf(frame.cause.text, sizeof frame.cause.text, "no room");
    }
    memset(bytes, 0, ROOM);
    return wn_frame_encode(&frame, bytes);
}

/* Decodes a copy of exactly @size bytes, so that a sanitizer sees any read past the end. A frame
 * that is accepted must encode to the same number of bytes. */
static bool is_accepted(const uint8_t *bytes, size_t size)
{
    uint8_t *copy = memcpy(malloc(WN_MAX(size, 1)), bytes, size);
    wn_cause_t cause = {""};
    wn_frame_t frame;
    bool is_good = wn_frame_decode(copy, size, &frame, &cause) == WN_OK;

    if (is_good ? wn_frame_encode(&frame, NULL) != size : cause.text[0] == '\0') {
        ck_abort_msg("a frame of %zu bytes was misjudged", size);
    }
    free(copy);
    return is_good;
}

START_TEST(a_join_has_the_documented_layout)
{
    static const char expected[] = "WN\1\4\x3c\0\0\0\2ab\1\2\3\4\5\6\7\10\5\0\0\0\1\2\3\0\xff";
    uint8_t bytes[ROOM];

    ck_assert_uint_eq(encode_sample(WN_FRAME_JOIN, bytes), sizeof expected - 1 + WN_MAC_SIZE);
    ck_assert_mem_eq(bytes, expected, sizeof expected - 1);
}
END_TEST

START_TEST(every_kind_comes_back)
{
    uint8_t bytes[ROOM];
    uint8_t again[ROOM] = {0};
    size_t size = encode_sample(_i, bytes);
    wn_frame_t frame;
    wn_cause_t cause;

    ck_assert_int_eq(wn_frame_decode(bytes, size, &frame, &cause), WN_OK);
    ck_assert_int_eq(frame.kind, _i);
    ck_assert_uint_eq(wn_frame_encode(&frame, again), size);
    ck_assert_mem_eq(again, bytes, size);
}
END_TEST

START_TEST(no_other_length_will_do)
{
    uint8_t bytes[ROOM];
    size_t size = encode_sample(_i, bytes);

    for (size_t other = 0; other < size + 40; other++) {
        encode_sample(_i, bytes);
        ck_assert(is_accepted(bytes, other) == (other == size));
        bytes[4] = other;
        bytes[5] = other >> 8;
        ck_assert(is_accepted(bytes, other) == (other == size));
    }
}
END_TEST

START_TEST(a_bad_header_is_explained)
{
    static const struct {
        size_t at;
        uint8_t value;
        const char *words;
    } faults[] = {
        {0, 'G', "not Winnow's"},     {2, 9, "version 9"},  {3, WN_FRAME_COUNT, "kind 9"},
        {3, WN_FRAME_JOIN, "kind 4"}, {3, 255, "kind 255"}, {7, 255, "not 40 to 72"},
    };
    uint8_t bytes[ROOM];
    wn_cause_t cause;
    size_t size;

    for (size_t i = 0; i < WN_COUNT_OF(faults); i++) {
        encode_sample(WN_FRAME_RESPONSE, bytes);
        bytes[faults[i].at] = faults[i].value;
        ck_assert_int_eq(wn_frame_measure(bytes, WN_FRAME_BIT(WN_FRAME_RESPONSE), &size, &cause),
                         WN_ERR_PROTOCOL);
        ck_assert_msg(strstr(cause.text, faults[i].words) != NULL, "%s", cause.text);
    }
}
END_TEST

START_TEST(texts_come_out_printable)
{
    uint8_t bytes[ROOM];
    size_t size = encode_sample(WN_FRAME_REFUSAL, bytes);
    wn_frame_t frame;
    wn_cause_t cause;

    memcpy(bytes + WN_FRAME_HEADER_SIZE + 1, (uint8_t[]){'\n', 0x1b, 0, 0x7f, 0x9b}, 5);
    ck_assert_int_eq(wn_frame_decode(bytes, size, &frame, &cause), WN_OK);
    ck_assert_str_eq(frame.cause.text, "?????om");
}
END_TEST

START_TEST(full_stats_fit)
{
    wn_frame_t frame = {.kind = WN_FRAME_STATS, .stats.job_count = WN_JOBS_MAX};
    uint8_t bytes[ROOM] = {0};

    for (int i = 0; i < WN_JOBS_MAX; i++) {
        memset(frame.stats.jobs[i].name, 'n', WN_NAME_SIZE - 1);
        memset(frame.stats.jobs[i].peer, 'p', WN_NAME_SIZE - 1);
    }
    ck_assert(is_accepted(bytes, wn_frame_encode(&frame, bytes)));
}
END_TEST

static bool is_in_range(const wn_daemon_stats_t *stats)
{
    bool is_good = stats->policy < WN_POLICY_COUNT && stats->job_count <= WN_JOBS_MAX;

    for (unsigned i = 0; is_good && i < stats->job_count; i++) {
        is_good = stats->jobs[i].activity < WN_LANE_ACTIVITY_COUNT;
    }
    return is_good;
}

START_TEST(mutants_are_refused_or_sound)
{
    uint64_t seed = _i;
    uint8_t bytes[ROOM];
    unsigned accepted = 0;
    wn_frame_t frame;
    wn_cause_t cause;

    for (int i = 0; i < MUTANTS; i++) {
        size_t size = encode_sample(_i, bytes);

        for (uint64_t left = 1 + unit_below(&seed, 3); left > 0; left--) {
            bytes[unit_below(&seed, size)] = unit_random(&seed) >> (56 + unit_below(&seed, 8));
        }
        if (!is_accepted(bytes, size)) {
            continue;
        }
        accepted++;
        wn_frame_decode(bytes, size, &frame, &cause);
        if (frame.kind == WN_FRAME_STATS) {
            ck_assert(is_in_range(&frame.stats));
        }
    }
    ck_assert(accepted > 0 && accepted < MUTANTS);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("control frames");
    TCase *tcase = unit_case(suite, "decoder");

    tcase_add_test(tcase, a_join_has_the_documented_layout);
    tcase_add_loop_test(tcase, every_kind_comes_back, 0, WN_FRAME_COUNT);
    tcase_add_loop_test(tcase, no_other_length_will_do, 0, WN_FRAME_COUNT);
    tcase_add_test(tcase, a_bad_header_is_explained);
    tcase_add_test(tcase, texts_come_out_printable);
    tcase_add_test(tcase, full_stats_fit);
    tcase_add_loop_test(tcase, mutants_are_refused_or_sound, 0, WN_FRAME_COUNT);
    return suite;
}
