/* Any bytes as a control frame. One that is accepted must encode to a frame that decodes the same,
 * and a stats must print in each of winnow status's forms. */
#include "agg/control/frame.h"
#include "base/json.h"
#include "tools/winnow/status/format.h"
#include "unit_tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static uint8_t *encode(const wn_frame_t *frame, size_t *size)
{
    *size = wn_frame_encode(frame, NULL);

    uint8_t *bytes = calloc(*size, 1);
    fuzz_require(bytes != NULL && wn_frame_encode(frame, bytes) == *size);
    return bytes;
}

void fuzz_write_seeds(void)
{
    static const wn_job_stats_t job = {.lane = 1, .name = "a \"job\"", .peer = "host", .ranks = 4};

    for (wn_frame_kind_t kind = 0; kind < WN_FRAME_COUNT; kind++) {
        wn_frame_t frame = {.kind = kind, .payload = (const uint8_t *)"payload", .payload_size = 7};
        FILE *seed = fuzz_seed();
        size_t size;

        frame.stats =
            (wn_daemon_stats_t){.version = "some text", .job_count = 2, .jobs = {job, job}};

        uint8_t *bytes = encode(&frame, &size);
        fwrite(bytes, size, 1, seed);
        fclose(seed);
        free(bytes);
    }
}

static void expect_round_trip(const wn_frame_t *frame, size_t size)
{
    size_t sizes[2];
    uint8_t *first = encode(frame, &sizes[0]);
    wn_frame_t again;
    wn_cause_t cause;

    fuzz_require(sizes[0] == size && wn_frame_decode(first, size, &again, &cause) == WN_OK);

    uint8_t *second = encode(&again, &sizes[1]);
    fuzz_require(sizes[1] == size && memcmp(first, second, size) == 0);
    free(second);
    free(first);
}

static void try_frame(const uint8_t *bytes, size_t size)
{
    wn_frame_t frame;
    wn_cause_t cause = {""};

    if (wn_frame_decode(bytes, size, &frame, &cause) != WN_OK) {
        fuzz_require(*cause.text != '\0');
        return;
    }
    expect_round_trip(&frame, size);
    if (frame.kind == WN_FRAME_STATS) {
        wn_stats_print_table(&frame.stats);
        fuzz_require(wn_json_load(&cause) && wn_stats_print_json(&frame.stats));
        wn_stats_print_prometheus(&frame.stats);
    }
}

/* Few changes of length keep the header's size true, so a second try has it put right. */
void fuzz_try(fuzz_input_t input)
{
    uint32_t size = input.left;
    uint8_t *bytes = fuzz_take(&input, size);

    try_frame(bytes, size);
    if (size >= WN_FRAME_HEADER_SIZE) {
        memcpy(bytes + WN_FRAME_HEADER_SIZE - sizeof size, &size, sizeof size);
        try_frame(bytes, size);
    }
    free(bytes);
}
