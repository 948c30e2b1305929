/* A slot is one rank's part of a local team in shared memory. Only that rank writes it, apart from
 * the abort fields. Whoever publishes anything stores its flag last, with release order, and
 * readers load the flag first, with acquire order. unit_tests/agg/local.pml models the protocol. */
#ifndef WN_AGG_LOCAL_SLOT_H
#define WN_AGG_LOCAL_SLOT_H

#include "base/util.h"
#include "codec/codec.h"
#include "net/shm/segment.h"

#include <assert.h>
#include <stdalign.h>
#include <stdatomic.h>

/* A sum of up to this many bytes travels in the cache line of its header. */
enum { WN_LOCAL_INLINE_BYTES = 56 };

/* The shape (agg/mem/recipients.h) and the type with which a rank has come. */
typedef struct {
    uint64_t shape;
    int32_t rank;
    uint32_t type;
} wn_local_signature_t;

typedef struct {
    /* The flag: see exchange.c. It is 0 until the team's first sum. */
    alignas(WN_SHM_ALIGNMENT) atomic_uint_least64_t header;
    union {
        uint8_t data[WN_LINE_BYTES]; /* the codec reads whole lines, so this has room for one */
        wn_shm_offset_t buffer;      /* where data lies that is too long for that */
        uint64_t shape;              /* unless the sum is an allreduce, whose header says it all */
        wn_local_signature_t differing[2];
    };
} wn_local_message_t;

typedef struct {
    /* Odd and even sums use these in turn. A rank can finish sum n + 1 only after all have finished
     * sum n, so it never overwrites a message that another has yet to read. */
    wn_local_message_t up[2];

    /* The result, for the ranks below a member of the top group. It is written only after they have
     * all come to the next sum, so one is enough. */
    wn_local_message_t down;

    /* The last sum for which this rank has read all that it needs. It keeps rising when the slot
     * passes to a new team, because ranks of the old team may still look at it. */
    alignas(WN_SHM_ALIGNMENT) atomic_uint_least64_t finished;
    atomic_uint_least64_t waiting_at;   /* the time at which it was last seen in a long wait */
    atomic_uint_least64_t aborted;      /* the id of a team in which some rank has timed out */
    atomic_uint_least64_t aborted_from; /* the first sum that fails */
    atomic_int aborted_by;

    /* For bulk sums. Both counters run over all the chunks of all the team's sums. */
    alignas(WN_CACHE_LINE) atomic_uint_least64_t packed;
    atomic_uint_least64_t added;
    wn_shm_offset_t rings;
} wn_local_slot_t;

static_assert(sizeof(wn_local_slot_t) == 512, "docs/internals.md gives this size");

#endif
