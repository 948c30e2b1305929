/* One call on a large simulated cluster, and what it costs each rank. A program that uses this has
 * the linker wrap its allocations, which is how a team's heap is measured. */
#ifndef WN_UNIT_AGG_SUPPORT_SCALE_H
#define WN_UNIT_AGG_SUPPORT_SCALE_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    SCALE_SAME,   /* 1% of the runs of 256 bytes, the same on every rank */
    SCALE_RANDOM, /* 1%, others on each rank */
    SCALE_DENSE,
    SCALE_DATA_COUNT
} scale_data_t;

typedef struct {
    int ranks;
    int ranks_a_host;
    scale_data_t data;
    size_t bytes; /* of floats, summed in place */
} scale_case_t;

typedef struct {
    double mean;
    double worst;
} scale_figure_t;

typedef struct {
    bool is_right; /* the call ended on every rank with the oracle's bits, and leaked no packet */
    int levels;
    scale_figure_t sent; /* bytes, with headers */
    scale_figure_t peers;
    scale_figure_t heap;   /* bytes of the team */
    scale_figure_t memory; /* that, and the most packets held at once, each at its full size */
} scale_result_t;

scale_result_t scale_run(scale_case_t spec);

#endif
