/* One pass adds all the data to the residual, and computes a key for each block while the block is
 * in the cache. The keys decide which blocks are kept, and only those are touched again, to move
 * them back to the data. */
#include "sparsify/sparsify.h"

#include "base/random.h"
#include "codec/float_mode.h"
#include "cuda/load.h"
#include "sparsify/select.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_MAX (UINT64_C(1) << 42)

/* The key of a block that is kept whatever the others hold. */
#define KEY_KEEP UINT64_MAX /* also the mark of wn_select_largest */

typedef struct {
    const wn_gradient_t *gradient;
    const winnow_sparsify_options_t *options;
    size_t blocks;
    uint64_t *keys;
} job_t;

static const char *find_error_in_options(const winnow_sparsify_options_t *options)
{
    if (options == NULL) {
        return "options is NULL";
    }
    if ((unsigned)options->method > WINNOW_KEEP_ABOVE) {
        return "the method is no winnow_method_t";
    }
    if (options->block_size == 0 || options->block_size > COUNT_MAX) {
        return "block_size must be 1 to 2^42";
    }
    if (options->method == WINNOW_KEEP_ABOVE && !(options->threshold >= 0)) {
        return "the threshold must be 0 or more";
    }
    return NULL;
}

static const char *find_error_in_buffers(const wn_gradient_t *gradient)
{
    uintptr_t data = (uintptr_t)gradient->data;
    uintptr_t residual = (uintptr_t)gradient->residual;
    size_t data_size = wn_gradient_data_size(gradient->type);
    size_t residual_size = wn_gradient_residual_size(gradient->type);

    if (data == 0 || residual == 0) {
        return "data or residual is NULL";
    }
    if (data % data_size != 0 || residual % residual_size != 0) {
        return "data or residual is not aligned to its elements";
    }
    if (data < residual + gradient->count * residual_size &&
        residual < data + gradient->count * data_size) {
        return "data and residual overlap: the residual needs count floats, or doubles, of its own";
    }
    return NULL;
}

static bool is_on_device(const void *address)
{
    return address != NULL && wn_cuda_is_loaded() && wn_cuda_locate(address).is_on_device;
}

static const char *find_error_in_call(const wn_gradient_t *gradient,
                                      const winnow_sparsify_options_t *options,
                                      const uint8_t *bitmap)
{
    if (gradient->type < WINNOW_FLOAT32 || gradient->type > WINNOW_BFLOAT16) {
        return "the type must be one of the four floats: sum integers as they are";
    }
    if (gradient->count > COUNT_MAX) {
        return "the count is over 2^42";
    }
    if (is_on_device(gradient->data) || is_on_device(gradient->residual) || is_on_device(bitmap)) {
        return "a buffer is on a GPU: copy it to the host, or use the hook of winnow.torch";
    }

    const char *error = find_error_in_options(options);
    return error == NULL && gradient->count > 0 ? find_error_in_buffers(gradient) : error;
}

static wn_gradient_t block_at(const job_t *job, size_t index)
{
    const wn_gradient_t *whole = job->gradient;
    size_t first = index * job->options->block_size;

    return (wn_gradient_t){.data = (char *)whole->data + first * wn_gradient_data_size(whole->type),
                           .residual = (char *)whole->residual +
                                       first * wn_gradient_residual_size(whole->type),
                           .count = WN_MIN(job->options->block_size, whole->count - first),
                           .type = whole->type};
}

/* The key is the bits of the squared norm, since non-negative doubles compare as their bits do. */
static uint64_t key_by_norm(const wn_gradient_t *block)
{
    double squares = wn_gradient_squares(block);
    uint64_t key;

    if (!isfinite(squares) && wn_gradient_exceeds(block, DBL_MAX)) {
        return KEY_KEEP;
    }
    memcpy(&key, &squares, sizeof key);
    return key;
}

static uint64_t key_of(const winnow_sparsify_options_t *options, const wn_gradient_t *block)
{
    if (options->method == WINNOW_KEEP_TOP_K) {
        return key_by_norm(block);
    }

    double limit = options->method == WINNOW_KEEP_ABOVE ? options->threshold : DBL_MAX;
    return wn_gradient_exceeds(block, limit) ? KEY_KEEP : 0;
}

/* A bijective hash. python/winnow/_error_feedback.py must compute the same one. */
static uint64_t mix_bits(uint64_t bits)
{
    return wn_random_at(bits, 0);
}

/* The random draws are kept apart from job->keys, so that a block which one rank must keep for its
 * NaN does not change which other blocks that rank keeps. */
static void choose_at_random(const job_t *job, uint64_t *draws)
{
    uint64_t origin = mix_bits(mix_bits(job->options->seed) + job->options->step);

    for (size_t i = 0; i < job->blocks; i++) {
        draws[i] = mix_bits(origin + i);
    }
    wn_select_largest(draws, job->blocks, job->options->k, job->keys);
}

static int64_t extract_chosen(const job_t *job, uint8_t *bitmap)
{
    int64_t kept = 0;

    if (bitmap != NULL) {
        memset(bitmap, 0, wn_div_up(job->blocks, 8));
    }
    for (size_t i = 0; i < job->blocks; i++) {
        if (job->keys[i] != KEY_KEEP) {
            continue;
        }

        wn_gradient_t block = block_at(job, i);
        wn_gradient_extract(&block);
        if (bitmap != NULL) {
            bitmap[i / 8] |= 1U << i % 8;
        }
        kept++;
    }
    return kept;
}

/* Not inlined, so that its arithmetic stays inside the default floating-point mode. */
static __attribute__((noinline)) int64_t run(const job_t *job, uint8_t *bitmap)
{
    for (size_t i = 0; i < job->blocks; i++) {
        wn_gradient_t block = block_at(job, i);

        wn_gradient_accumulate(&block);
        job->keys[i] = key_of(job->options, &block);
    }
    if (job->options->method == WINNOW_KEEP_TOP_K) {
        wn_select_largest(job->keys, job->blocks, job->options->k, job->keys);
    } else if (job->options->method == WINNOW_KEEP_RANDOM_K) {
        choose_at_random(job, job->keys + job->blocks);
    }
    return extract_chosen(job, bitmap);
}

int64_t wn_sparsify(const wn_gradient_t *gradient, const winnow_sparsify_options_t *options,
                    uint8_t *bitmap, wn_cause_t *cause)
{
    const char *error = find_error_in_call(gradient, options, bitmap);
    wn_float_mode_t mode;

    if (error != NULL) {
        wn_cause_set(cause, "%s", error);
        return WINNOW_BAD_ARGUMENT;
    }

    job_t job = {gradient, options, wn_div_up(gradient->count, options->block_size), NULL};
    if (job.blocks == 0) {
        return 0;
    }
    job.keys =
        malloc(job.blocks * (options->method == WINNOW_KEEP_RANDOM_K ? 2 : 1) * sizeof *job.keys);
    if (job.keys == NULL) {
        wn_cause_set(cause, "no memory to rank %zu blocks: raise block_size", job.blocks);
        return WINNOW_NO_MEMORY;
    }

    wn_float_mode_enter(&mode);
    int64_t kept = run(&job, bitmap);
    wn_float_mode_leave(&mode);
    free(job.keys);
    return kept;
}
