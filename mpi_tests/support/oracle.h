/*
 * Inputs that any rank can work out for any other, and the sum that they must give.
 *
 * All values travel as the bits of one lane: a whole element, or half of a complex one. Nothing
 * here shares code with the library.
 */
#ifndef WN_TEST_ORACLE_H
#define WN_TEST_ORACLE_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name;
    MPI_Datatype handle;
    size_t lane_size;
    size_t lanes; /* in one element */
    bool real;
} oracle_type_t;

/* One lane of one rank's input. */
typedef struct {
    const oracle_type_t *type;
    uint64_t seed;
    size_t index;
    size_t length; /* lanes in the buffer */
    int rank;
    int ranks;
} oracle_cell_t;

typedef enum {
    ORACLE_DENSE,      /* of such mixed size that the order of addition shows */
    ORACLE_EMPTY,      /* all +0 */
    ORACLE_SCATTERED,  /* 1% of lanes */
    ORACLE_RUNS,       /* 10% of lanes, in runs that straddle any power of two */
    ORACLE_PATCHWORK,  /* stretches from empty to full */
    ORACLE_ENDS,       /* only the first lane and the last */
    ORACLE_ONE_DENSE,  /* one dense rank among empty ones */
    ORACLE_CANCELLING, /* pairs of ranks hold x and -x */
    ORACLE_LARGEST,    /* integers wrap, reals overflow */
    ORACLE_SIGN_BIT,   /* -0.0; as an integer, a value that must not be taken for it */
    ORACLE_DENORMALS,  /* of either sign */
    ORACLE_LONE_NANS,  /* of any sign and payload, among zeros */
    ORACLE_INFINITIES, /* of either sign, so that some sums are NaN */
    ORACLE_ISLANDS,    /* a few dense stretches among whole pages of zeros */
    ORACLE_HOLES,      /* a few whole pages of zeros in dense data */
    ORACLE_PATTERNS
} oracle_pattern_t;

/* Every type that Winnow sums. */
extern const oracle_type_t oracle_types[];
extern const size_t oracle_type_count;

const oracle_type_t *oracle_type_find(MPI_Datatype handle);
const char *oracle_pattern_name(oracle_pattern_t pattern);

uint64_t oracle_input(oracle_pattern_t pattern, const oracle_cell_t *cell);

/* ((+0 + rank 0) + rank 1) + ..., with any NaN made the positive quiet one. Ignores cell.rank. */
uint64_t oracle_sum(oracle_pattern_t pattern, oracle_cell_t cell);

#endif
