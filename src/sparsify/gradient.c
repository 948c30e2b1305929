#include "sparsify/gradient.h"

#include "base/util.h"
#include "codec/half.h"

#include <float.h>
#include <string.h>

/* The fp32 bits of the largest finite 16-bit floats, of infinity and of the canonical NaN. */
#define FLOAT16_MAX  UINT32_C(0x477fe000)
#define BFLOAT16_MAX UINT32_C(0x7f7f0000)
#define INFINITE     UINT32_C(0x7f800000)
#define QUIET_NAN    UINT32_C(0x7fc00000)

enum { LANES = sizeof(wn_vector_t) / sizeof(float), PARTIAL_SUMS = 8 };

typedef uint16_t halves_t __attribute__((vector_size(LANES * sizeof(uint16_t))));

/* Works on @count halves, at most LANES, and their residual. */
typedef void step_t(winnow_type_t type, uint16_t *data, float *residual, size_t count);

WN_INLINE wn_vector_f32_t widen(winnow_type_t type, wn_vector_t halves)
{
    return (wn_vector_f32_t)(type == WINNOW_FLOAT16 ? wn_float16_to_float32(halves) : halves << 16);
}

/* Narrows with saturation, so as not to create an infinity that the caller's gradients never
 * had. */
WN_INLINE wn_vector_t narrow(winnow_type_t type, wn_vector_t bits)
{
    wn_vector_t most = (wn_vector_t){0} + (type == WINNOW_FLOAT16 ? FLOAT16_MAX : BFLOAT16_MAX);
    wn_vector_t magnitude = bits & INT32_MAX;
    wn_vector_t is_large = (wn_vector_t)((magnitude > most) & (magnitude < INFINITE));

    bits = wn_vector_select(is_large, (bits ^ magnitude) | most, bits);
    bits =
        wn_vector_select((wn_vector_t)(magnitude > INFINITE), (wn_vector_t){0} + QUIET_NAN, bits);
    return type == WINNOW_FLOAT16 ? wn_float16_from_float32(bits) : wn_bfloat16_round(bits) >> 16;
}

WN_INLINE void accumulate_halves(winnow_type_t type, uint16_t *data, float *residual, size_t count)
{
    halves_t halves = {0};
    wn_vector_f32_t totals = {0};

    memcpy(&halves, data, count * sizeof *data);
    memcpy(&totals, residual, count * sizeof *residual);
    totals += widen(type, __builtin_convertvector(halves, wn_vector_t));
    memcpy(residual, &totals, count * sizeof *residual);
    memset(data, 0, count * sizeof *data);
}

WN_INLINE void extract_halves(winnow_type_t type, uint16_t *data, float *residual, size_t count)
{
    wn_vector_t totals = {0};

    memcpy(&totals, residual, count * sizeof *residual);

    wn_vector_t sent = narrow(type, totals);
    halves_t halves = __builtin_convertvector(sent, halves_t);
    wn_vector_t left = (wn_vector_t)((wn_vector_f32_t)totals - widen(type, sent));

    left &= (wn_vector_t)((totals & INT32_MAX) < INFINITE);
    memcpy(data, &halves, count * sizeof *data);
    memcpy(residual, &left, count * sizeof *residual);
}

WN_INLINE void for_halves(const wn_gradient_t *gradient, step_t *step)
{
    const wn_gradient_t run = *gradient; /* a local copy, which no store can alias */
    uint16_t *data = run.data;
    float *residual = run.residual;
    size_t i = 0;

    for (; i + LANES <= run.count; i += LANES) {
        step(run.type, data + i, residual + i, LANES);
    }
    if (i < run.count) {
        step(run.type, data + i, residual + i, run.count - i);
    }
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define DEFINE_LOOPS(real)                                                                    \
    static void accumulate_##real(real *restrict data, real *restrict residual, size_t count) \
    {                                                                                         \
        for (size_t i = 0; i < count; i++) {                                                  \
            residual[i] += data[i];                                                           \
            data[i] = 0;                                                                      \
        }                                                                                     \
    }                                                                                         \
                                                                                              \
    static double squares_##real(const real *values, size_t count)                            \
    {                                                                                         \
        double sums[PARTIAL_SUMS] = {0};                                                      \
        double sum = 0;                                                                       \
                                                                                              \
        for (; count >= PARTIAL_SUMS; count -= PARTIAL_SUMS, values += PARTIAL_SUMS) {        \
            for (size_t i = 0; i < PARTIAL_SUMS; i++) {                                       \
                sums[i] += (double)values[i] * values[i];                                     \
            }                                                                                 \
        }                                                                                     \
        for (size_t i = 0; i < count; i++) {                                                  \
            sum += (double)values[i] * values[i];                                             \
        }                                                                                     \
        for (size_t i = 0; i < PARTIAL_SUMS; i++) {                                           \
            sum += sums[i];                                                                   \
        }                                                                                     \
        return sum;                                                                           \
    }                                                                                         \
                                                                                              \
    static bool exceeds_##real(const real *values, size_t count, real limit)                  \
    {                                                                                         \
        int are_within = 1;                                                                   \
                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                  \
            are_within &= (values[i] <= limit) & (values[i] >= -limit);                       \
        }                                                                                     \
        return !are_within;                                                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_LOOPS(float)
DEFINE_LOOPS(double)

void wn_gradient_accumulate(const wn_gradient_t *gradient)
{
    if (gradient->type == WINNOW_FLOAT32) {
        accumulate_float(gradient->data, gradient->residual, gradient->count);
    } else if (gradient->type == WINNOW_FLOAT64) {
        accumulate_double(gradient->data, gradient->residual, gradient->count);
    } else {
        for_halves(gradient, accumulate_halves);
    }
}

void wn_gradient_extract(const wn_gradient_t *gradient)
{
    size_t size = wn_gradient_data_size(gradient->type);

    if (size == sizeof(uint16_t)) {
        for_halves(gradient, extract_halves);
    } else {
        memcpy(gradient->data, gradient->residual, gradient->count * size);
        memset(gradient->residual, 0, gradient->count * size);
    }
}

double wn_gradient_squares(const wn_gradient_t *gradient)
{
    return gradient->type == WINNOW_FLOAT64 ? squares_double(gradient->residual, gradient->count)
                                            : squares_float(gradient->residual, gradient->count);
}

/* Returns the largest finite float that is at most @limit. @limit must not be negative. */
static float float_at_most(double limit)
{
    float nearest = (float)WN_MIN(limit, FLT_MAX);
    uint32_t bits;

    memcpy(&bits, &nearest, sizeof bits);
    bits -= nearest > limit;
    memcpy(&nearest, &bits, sizeof bits);
    return nearest;
}

bool wn_gradient_exceeds(const wn_gradient_t *gradient, double limit)
{
    return gradient->type == WINNOW_FLOAT64
               ? exceeds_double(gradient->residual, gradient->count, WN_MIN(limit, DBL_MAX))
               : exceeds_float(gradient->residual, gradient->count, float_at_most(limit));
}
