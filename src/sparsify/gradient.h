/* The arithmetic of error feedback, on an array of floats and its residual. The caller owns both.
 * All of these functions need the default floating-point mode. */
#ifndef WN_SPARSIFY_GRADIENT_H
#define WN_SPARSIFY_GRADIENT_H

#include "include/winnow_types.h"

#include <stdbool.h>

typedef struct {
    void *data;
    void *residual; /* doubles if the data is doubles, and otherwise floats */
    size_t count;
    winnow_type_t type;
} wn_gradient_t;

static inline size_t wn_gradient_residual_size(winnow_type_t type)
{
    return type == WINNOW_FLOAT64 ? sizeof(double) : sizeof(float);
}

static inline size_t wn_gradient_data_size(winnow_type_t type)
{
    return type == WINNOW_FLOAT16 || type == WINNOW_BFLOAT16 ? sizeof(uint16_t)
                                                             : wn_gradient_residual_size(type);
}

/* Adds the data to the residual, and sets the data to +0. */
void wn_gradient_accumulate(const wn_gradient_t *gradient);

/* Moves the residual to the data. For 16-bit data, a finite number is rounded to the nearest finite
 * value, and the rounding error stays in the residual. */
void wn_gradient_extract(const wn_gradient_t *gradient);

/* The sum of the residual's squares, with the same bits on every machine. */
double wn_gradient_squares(const wn_gradient_t *gradient);

/* Whether the residual has a magnitude over @limit, an infinity or a NaN. */
bool wn_gradient_exceeds(const wn_gradient_t *gradient, double limit);

#endif
