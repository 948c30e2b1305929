/* Says which ranks get which part of a sum. That is all that sets an allreduce, a reduce and a
 * reduce-scatter apart: they add the same chunks in the same groups, and so have the same bits. */
#ifndef WN_AGG_MEM_RECIPIENTS_H
#define WN_AGG_MEM_RECIPIENTS_H

#include <stddef.h>
#include <stdint.h>

typedef enum { WN_ALLREDUCE, WN_REDUCE, WN_REDUCE_SCATTER } wn_collective_t;

/* From @start up to, but not including, @end. */
typedef struct {
    size_t start;
    size_t end;
} wn_range_t;

/* All zeros stands for an allreduce. */
typedef struct {
    wn_collective_t collective;
    int rank; /* ours */
    int ranks;
    int root;           /* of a reduce */
    const size_t *ends; /* of the blocks of a reduce-scatter, in bytes; NULL if they are equal */
} wn_recipients_t;

/* Returns the bytes that @rank gets of a sum of @bytes. */
wn_range_t wn_recipients_block(const wn_recipients_t *recipients, size_t bytes, int rank);

/* Returns the ranks that get any of the bytes in @part, which is not empty. Ranks with empty blocks
 * may be among them. It is not for an allreduce. */
wn_range_t wn_recipients_find(const wn_recipients_t *recipients, size_t bytes, wn_range_t part);

/* A shape is the one word by which ranks compare their calls. From the lowest bit, it has the
 * count, a detail and the collective. The detail is a root, or a checksum of the blocks. So the
 * shape of an allreduce is its count. */
enum { WN_SHAPE_DETAIL_SHIFT = 44, WN_SHAPE_COLLECTIVE_SHIFT = 62 };

uint64_t wn_recipients_shape(const wn_recipients_t *recipients, size_t count, size_t bytes);

static inline uint64_t wn_shape_count(uint64_t shape)
{
    return shape % (UINT64_C(1) << WN_SHAPE_DETAIL_SHIFT);
}

static inline unsigned wn_shape_detail(uint64_t shape)
{
    return shape % (UINT64_C(1) << WN_SHAPE_COLLECTIVE_SHIFT) >> WN_SHAPE_DETAIL_SHIFT;
}

static inline wn_collective_t wn_shape_collective(uint64_t shape)
{
    return (wn_collective_t)(shape >> WN_SHAPE_COLLECTIVE_SHIFT);
}

/* Describes a call for a message, as in "100 float32 in a reduce to root 2". */
typedef struct {
    char text[96];
} wn_shape_text_t;

wn_shape_text_t wn_shape_text(uint64_t shape, const char *what);

#endif
