/* Medians of one or more numbers. Both functions leave @values in rising order. */
#ifndef WN_BASE_MEDIAN_H
#define WN_BASE_MEDIAN_H

#include <stdlib.h>

static inline int wn_compare_reals(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Returns one of the values: for an even count, the higher of the middle two. */
static inline double wn_median_high(double *values, size_t count)
{
    qsort(values, count, sizeof *values, wn_compare_reals);
    return values[count / 2];
}

static inline double wn_median(double *values, size_t count)
{
    double high = wn_median_high(values, count);

    return (values[(count - 1) / 2] + high) / 2;
}

#endif
