/* Tests the GPU's kernels against the portable codec, byte for byte. Run it in the build
 * directory. */
#include "agg/mem/gpu/batch.h"
#include "unit_tests/codec/fixture.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CHUNKS = 5, /* and a tail */
    BYTES = (CHUNKS + 1) * WN_CHUNK_BYTES,
    MARGIN = 64,
    ROOM = BYTES + 2 * MARGIN,
    ROUNDS = 40,
    EXIT_SKIPPED = 77,
};

/* One rank's input in three forms: on the host, on the device, and packed by the device into pinned
 * memory. */
typedef struct {
    uint8_t values[BYTES]; /* zero past the end */
    uint8_t *room;
    wn_batch_t batch;
} input_t;

static const wn_codec_t *codec;
static wn_device_t *device;
static input_t inputs[WN_JOB_TERMS_MAX];
static uint8_t *target_room;

static const char *open_device(void)
{
    static wn_cause_t cause;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*init)(unsigned flags) = driver != NULL ? dlsym(driver, "cuInit") : NULL;
    wn_location_t location = {.is_on_device = true};
    uint64_t id;

    if (init == NULL || init(0) != 0) {
        return "there is no GPU";
    }

    void *library = dlopen("src/cuda/.libs/cuda.so", RTLD_NOW);
    if (library == NULL) {
        return "this build has no CUDA module";
    }

    const wn_cuda_module_t *module = dlsym(library, WN_CUDA_MODULE_SYMBOL);
    if (module->identify(&location, &id, &cause) != WN_OK ||
        module->open(&location, &device, &cause) != WN_OK) {
        fprintf(stderr, "%s\n", cause.text);
        exit(EXIT_FAILURE);
    }
    return NULL;
}

static void finish(void)
{
    ck_assert_msg(device->ops->end(device) == WN_OK, "%s", device->cause.text);
    device->ops->begin(device, NULL);
}

static void set_up(void)
{
    codec = wn_codec_named("portable");
    device->ops->begin(device, NULL);
    for (input_t *input = inputs; input < inputs + WN_JOB_TERMS_MAX; input++) {
        input->room = device->ops->allocate(device, WN_MEMORY_DEVICE, ROOM);
        input->batch.data = device->ops->allocate(device, WN_MEMORY_PINNED, ROOM);
        input->batch.entries =
            device->ops->allocate(device, WN_MEMORY_PINNED, (CHUNKS + 1) * sizeof(wn_entry_t));
    }
    target_room = device->ops->allocate(device, WN_MEMORY_DEVICE, ROOM);
    finish();
}

/* Up to CHUNKS whole chunks, the last perhaps shorter, and perhaps a tail. */
static wn_buffer_t random_shape(uint64_t *random, wn_type_t type)
{
    unsigned lines = fixture_lines(random);
    wn_buffer_t shape = {.type = type, .chunk_bytes = (size_t)lines * WN_LINE_BYTES};

    shape.whole_bytes = unit_below(random, CHUNKS * lines + 1) * WN_LINE_BYTES;
    shape.tail_bytes = unit_below(random, WN_LINE_BYTES / wn_type_size(type)) * wn_type_size(type);
    shape.tail_bytes += shape.whole_bytes + shape.tail_bytes == 0 ? wn_type_size(type) : 0;
    shape.whole_chunks = wn_div_up(shape.whole_bytes, shape.chunk_bytes);
    shape.chunks = shape.whole_chunks + (shape.tail_bytes > 0);
    if (unit_below(random, 3) == 0) {
        shape.drop_limit = wn_type_floor(type, (double)(1 << unit_below(random, 12)) / 16);
    }
    return shape;
}

static size_t chunk_start(const wn_buffer_t *shape, size_t chunk)
{
    return WN_MIN(chunk * shape->chunk_bytes, shape->whole_bytes);
}

static size_t random_offset(uint64_t *random)
{
    return MARGIN - unit_below(random, 2) * unit_below(random, 17);
}

/* Fills @image with junk, and then copies @values, if there are any, to @offset. */
static void make_image(uint8_t *image, const wn_buffer_t *shape, size_t offset,
                       const uint8_t *values)
{
    memset(image, FIXTURE_JUNK, ROOM);
    if (values != NULL) {
        memcpy(image + offset, values, shape->whole_bytes + shape->tail_bytes);
    }
}

static void upload(uint8_t *room, const wn_buffer_t *shape, size_t offset, const uint8_t *values)
{
    static uint8_t image[ROOM];

    make_image(image, shape, offset, values);
    device->ops->copy(device, room, image, ROOM);
    finish();
}

static void expect_image(const uint8_t *room, const wn_buffer_t *shape, size_t offset,
                         const uint8_t *values)
{
    static uint8_t expected[ROOM];
    static uint8_t found[ROOM];

    make_image(expected, shape, offset, values);
    device->ops->copy(device, found, room, ROOM);
    finish();
    for (size_t i = 0; i < ROOM; i++) {
        if (found[i] != expected[i]) {
            ck_abort_msg("%s, byte %zd: %#x, not %#x", wn_type_name(shape->type),
                         (ssize_t)(i - offset), found[i], expected[i]);
        }
    }
}

static void fill_and_pack(uint64_t *random, input_t *input, wn_buffer_t shape, size_t offset,
                          uint32_t capacity)
{
    size_t bytes = shape.whole_bytes + shape.tail_bytes;

    for (size_t chunk = 0; chunk < shape.chunks; chunk++) {
        fixture_fill(random, shape.type, input->values + chunk_start(&shape, chunk),
                     wn_buffer_lines(&shape, chunk));
    }
    memset(input->values + bytes, 0, BYTES - bytes);
    upload(input->room, &shape, offset, input->values);

    shape.source = input->room + offset;
    wn_pack_job_t job = {
        .buffer = wn_job_buffer(&shape), .capacity = capacity, .batch = input->batch};
    device->ops->pack(device, &job, shape.chunks);
    finish();
}

/* Checks one packed chunk, and returns the bytes that it takes in the batch. */
static size_t expect_packed(const input_t *input, const wn_buffer_t *shape, size_t chunk)
{
    static uint8_t body[WN_CHUNK_BYTES];
    const uint8_t *values = input->values + chunk_start(shape, chunk);
    const wn_entry_t *entry = &input->batch.entries[chunk];
    unsigned lines = wn_buffer_lines(shape, chunk);
    wn_scan_t scan;

    codec->scan(shape->type, values, lines, &scan);
    ck_assert_uint_eq(entry->dropped, codec->drop(shape->type, values, shape->drop_limit, &scan));

    wn_packed_t packed = codec->measure(&scan, lines);
    codec->pack(shape->type, values, lines, &scan, &packed, body);
    ck_assert_uint_eq(entry->chunk, chunk);
    ck_assert_uint_eq(entry->words, scan.words);
    ck_assert_uint_eq(entry->packing, packed.packing);
    ck_assert_uint_eq(entry->pages, packed.pages);
    ck_assert_uint_eq(entry->size, packed.size);
    ck_assert(entry->state == WN_ENTRY_MISSING ||
              memcmp(input->batch.data + entry->offset, body, packed.size) == 0);
    return wn_round_up(packed.size, WN_LINE_BYTES);
}

START_TEST(packed_chunks_are_the_codecs_and_stay_within_the_capacity)
{
    uint64_t random = _i;

    for (int round = 0; round < 4 * ROUNDS; round++) {
        wn_buffer_t shape = random_shape(&random, _i);
        size_t offset = random_offset(&random);
        uint32_t capacity = round % 4 == 0 ? unit_below(&random, 512) * WN_LINE_BYTES : BYTES;
        size_t needed = 0;
        bool is_short = false;

        memset(inputs->batch.data, FIXTURE_JUNK, ROOM);
        fill_and_pack(&random, inputs, shape, offset, capacity);
        for (size_t chunk = 0; chunk < shape.chunks; chunk++) {
            needed += expect_packed(inputs, &shape, chunk);
            is_short |= inputs->batch.entries[chunk].state == WN_ENTRY_MISSING;
        }
        ck_assert(is_short == (needed > capacity));
        ck_assert(inputs->batch.data[capacity] == FIXTURE_JUNK &&
                  memcmp(inputs->batch.data + capacity, inputs->batch.data + capacity + 1,
                         ROOM - capacity - 1) == 0);
        expect_image(inputs->room, &shape, offset, inputs->values);
    }
}
END_TEST

static void sum_on_host(const wn_buffer_t *shape, const wn_add_job_t *job, uint8_t *sums)
{
    wn_packed_t operands[WN_JOB_TERMS_MAX];
    wn_scan_t scans[WN_JOB_TERMS_MAX + 1];

    memset(sums, 0, BYTES);
    for (size_t chunk = job->share; chunk < shape->chunks; chunk += job->shares) {
        unsigned lines = wn_buffer_lines(shape, chunk);
        size_t start = chunk_start(shape, chunk);

        for (unsigned i = 0; i < job->term_count; i++) {
            codec->scan(shape->type, inputs[i].values + start, lines, &scans[i]);
            codec->drop(shape->type, inputs[i].values + start, shape->drop_limit, &scans[i]);
            operands[i] = wn_packed_view(codec, inputs[i].values + start, &scans[i], lines);
        }
        codec->sum(shape->type, operands, job->term_count, lines, sums + start, &wn_lines_all,
                   &scans[WN_JOB_TERMS_MAX]);
    }
}

static void check_sum(uint64_t *random, wn_type_t type)
{
    static uint8_t sums[BYTES];
    wn_buffer_t shape = random_shape(random, type);
    wn_add_job_t job = {.term_count = 1 + unit_below(random, WN_JOB_TERMS_MAX),
                        .shares = unit_below(random, 4) == 0 ? 3 : 1};
    unsigned own = job.term_count > 1 ? unit_below(random, job.term_count + 1) : 1;
    bool is_in_place = own < job.term_count && unit_below(random, 2) == 0;
    size_t source_offset = random_offset(random);
    size_t target_offset = is_in_place ? source_offset : random_offset(random);
    uint8_t *room = is_in_place ? inputs[own].room : target_room;

    upload(target_room, &shape, target_offset, NULL);
    for (unsigned i = 0; i < job.term_count; i++) {
        fill_and_pack(random, &inputs[i], shape, source_offset, BYTES);
        job.terms[i] = i == own ? (wn_batch_t){0} : inputs[i].batch;
    }
    shape.source = own < job.term_count ? inputs[own].room + source_offset : NULL;
    shape.target = room + target_offset;
    job.buffer = wn_job_buffer(&shape);
    job.share = unit_below(random, job.shares);
    device->ops->add(device, &job, shape.chunks);

    sum_on_host(&shape, &job, sums);
    expect_image(room, &shape, target_offset, sums);
    if (own < job.term_count && !is_in_place) {
        expect_image(inputs[own].room, &shape, source_offset, inputs[own].values);
    }
}

START_TEST(sums_have_the_codecs_bits)
{
    uint64_t random = _i;

    for (int round = 0; round < ROUNDS; round++) {
        check_sum(&random, _i);
    }
}
END_TEST

Suite *unit_suite(void)
{
    const char *obstacle = open_device();

    if (obstacle != NULL) {
        printf("skipped: %s\n", obstacle);
        exit(EXIT_SKIPPED);
    }
    setenv("CK_FORK", "no", 1); /* CUDA does not survive a fork */

    Suite *suite = suite_create("GPU kernels");
    TCase *tcase = unit_case(suite, "kernels");

    tcase_add_unchecked_fixture(tcase, set_up, NULL);
    tcase_add_loop_test(tcase, packed_chunks_are_the_codecs_and_stay_within_the_capacity, 0,
                        WN_TYPE_COUNT);
    tcase_add_loop_test(tcase, sums_have_the_codecs_bits, 0, WN_TYPE_COUNT);
    return suite;
}
