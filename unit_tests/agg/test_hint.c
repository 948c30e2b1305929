/* A scan that follows a bitmap finds what a full scan does, and reads no page that it need not.
 * Each test runs once for each kernel set. */
#include "agg/mem/hint.h"
#include "unit_tests/codec/fixture.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MOST_BYTES = 4 * WN_CHUNK_BYTES, ROUNDS = 4 * WN_TYPE_COUNT, BITMAP_SLOT = 0 };

/* In elements. */
static const size_t block_sizes[] = {1,   2,    3,    7,    15,   16,    17,    63,    64,
                                     100, 1023, 1024, 4097, 8192, 32768, 40001, 200000};

static uint8_t plain[MOST_BYTES];
static uint8_t *fenced; /* the same, where a block is flagged */

static bool is_flagged(const wn_hint_t *hint, size_t block)
{
    return hint->bitmap[block / 8] >> block % 8 & 1;
}

/* The bitmap is no longer than it must be, and its spare bits are as random as the others. */
static wn_hint_t draw_hint(uint64_t *random, size_t bytes, size_t block_bytes)
{
    static const uint64_t odds[] = {1, 2, 2, 5, 40, 3000};
    size_t size = wn_div_up(wn_div_up(bytes, block_bytes), 8);
    uint8_t *bitmap = memset(fixture_place(random, BITMAP_SLOT, size), 0, size);
    uint64_t one_in = odds[unit_below(random, WN_COUNT_OF(odds))];

    for (size_t block = 0; block < 8 * size; block++) {
        bitmap[block / 8] |= (uint8_t)((unit_below(random, one_in) == 0) << block % 8);
    }
    return (wn_hint_t){bitmap, block_bytes};
}

/* Flagged blocks may hold zeros too. */
static void fill_flagged(uint64_t *random, const wn_call_t *call, size_t bytes)
{
    size_t block_bytes = call->hint.block_bytes;

    for (size_t at = 0; at < bytes; at += WN_CHUNK_BYTES) {
        fixture_fill(random, call->type, plain + at, WN_CHUNK_LINES);
    }
    for (size_t at = 0; at < bytes; at += block_bytes) {
        if (!is_flagged(&call->hint, at / block_bytes)) {
            memset(plain + at, 0, WN_MIN(block_bytes, bytes - at));
        }
    }
}

/* Says how many pages of the buffer it has made unreadable. */
static size_t fence_unflagged(const wn_hint_t *hint, size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t hidden = 0;

    ck_assert_int_eq(mprotect(fenced, MOST_BYTES, PROT_READ | PROT_WRITE), 0);
    memcpy(fenced, plain, bytes);
    for (size_t at = 0; at + page <= bytes; at += page) {
        bool is_needed = false;

        for (size_t block = at / hint->block_bytes; block * hint->block_bytes < at + page;
             block++) {
            is_needed |= is_flagged(hint, block);
        }
        hidden += !is_needed && mprotect(fenced + at, page, PROT_NONE) == 0;
    }
    return hidden;
}

static void expect_as_full_scan(const wn_codec_t *codec, const wn_buffer_t *buffer)
{
    for (size_t chunk = 0; chunk < buffer->whole_chunks; chunk++) {
        wn_scan_t expected;
        wn_scan_t scan;

        memset(&scan, FIXTURE_JUNK, sizeof(scan));
        wn_hint_scan(codec, buffer, chunk, &scan);
        codec->scan(buffer->type, plain + chunk * buffer->chunk_bytes,
                    wn_buffer_lines(buffer, chunk), &expected);
        /* A sum may read any line of a thin chunk. */
        ck_assert_msg(fixture_scans_equal(&scan, &expected) && !scan.is_scattered,
                      "%s: wrong scan of chunk %zu of %zu bytes of %s, in blocks of %zu bytes",
                      codec->name, chunk, buffer->whole_bytes, wn_type_name(buffer->type),
                      buffer->hint.block_bytes);
    }
}

START_TEST(any_block_size_gives_the_full_scan)
{
    uint64_t random = 1;
    size_t hidden = 0;

    fenced = mmap(NULL, MOST_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(fenced, MAP_FAILED);
    for (size_t round = 0; round < ROUNDS * WN_COUNT_OF(block_sizes); round++) {
        wn_call_t call = {.type = round % WN_TYPE_COUNT, .source = fenced, .target = fenced};
        size_t size = wn_type_size(call.type);
        wn_buffer_t buffer;

        call.count = 1 + unit_below(&random, MOST_BYTES / size);
        call.hint = draw_hint(&random, call.count * size, block_sizes[round / ROUNDS] * size);
        fill_flagged(&random, &call, call.count * size);
        hidden += fence_unflagged(&call.hint, call.count * size);
        wn_buffer_begin(&buffer, &call, 1 + unit_below(&random, 5));
        expect_as_full_scan(wn_codec_at(_i), &buffer);
    }
    ck_assert_uint_gt(hidden, 0);
    munmap(fenced, MOST_BYTES);
}
END_TEST

Suite *unit_suite(void)
{
    Suite *suite = suite_create("hint");

    tcase_add_loop_test(unit_case(suite, "scan"), any_block_size_gives_the_full_scan, 0,
                        fixture_codec_count());
    return suite;
}
