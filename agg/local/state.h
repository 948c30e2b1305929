/* The objects that the files of agg/local share. sum.h is the interface, and explains them. */
#ifndef WN_AGG_LOCAL_STATE_H
#define WN_AGG_LOCAL_STATE_H

#include "agg/local/copy_choice.h"
#include "agg/local/slot.h"
#include "agg/mem/host_mem.h"
#include "agg/topo/plan.h"

#include <pthread.h>

enum {
    WN_LOCAL_LEVELS_MAX = 4,
    WN_LOCAL_RANKS_MAX = WN_PLAN_RADIX * WN_PLAN_RADIX * WN_PLAN_RADIX * WN_PLAN_RADIX,

    /* The longest eager sums. A pair gains least from sharing out the work, and so goes further. */
    WN_LOCAL_EAGER_BYTES = 8 * 1024,
    WN_LOCAL_EAGER_PAIR_BYTES = 16 * 1024,
    WN_LOCAL_EAGER_SPARSE_BYTES = 1024,

    /* A bulk buffer holds a ring of the rank's packed input, and one of the sums that it owns. */
    WN_LOCAL_INPUT_RING_BYTES = (1024 + 16) * 1024,
    WN_LOCAL_SUM_RING_BYTES = 384 * 1024,
    WN_LOCAL_WINDOW_MAX = 256, /* chunks */
};

typedef struct wn_local_team wn_local_team_t;

/* The private memory that goes with a bulk buffer. */
typedef struct {
    wn_host_mem_t mem;
    wn_copy_choice_t copy_choice;
    uint8_t *scratch;       /* a chunk for each member of a group, at each level but the lowest */
    const uint8_t *rings[]; /* each rank's bulk buffer, in the current sum */
} wn_local_workspace_t;

typedef enum { WN_LOCAL_EAGER, WN_LOCAL_BULK, WN_LOCAL_BUFFER_KINDS } wn_local_buffer_kind_t;

/* Shared memory that the process lends to one sum at a time. Nobody gives it back: it is free once
 * all ranks have finished that sum. */
typedef struct wn_local_buffer {
    struct wn_local_buffer *next;
    wn_shm_offset_t offset;
    const wn_local_team_t *team; /* of its latest sum, or NULL */
    uint64_t sequence;
    wn_local_workspace_t *workspace; /* for a bulk buffer */
} wn_local_buffer_t;

/* What all the local teams of a process share. Any thread may use it. */
typedef struct {
    wn_shm_segment_t *segment;
    const wn_codec_t *codec;
    int ranks; /* of the job, on this host */

    pthread_mutex_t lock; /* guards the rest */
    wn_local_buffer_t *buffers[WN_LOCAL_BUFFER_KINDS];
    wn_local_team_t *closed; /* destroyed, but other ranks may still read their slots */
    wn_local_team_t *spare;  /* kept for their slots */
    wn_plan_t **plans;       /* by the number of ranks; NULL until a team needs one */
} wn_local_host_t;

/* A group of the plan, as the ranks that speak for its members. Each is its member's lowest. */
typedef struct {
    unsigned size;
    int ranks[WN_PLAN_RADIX];
} wn_local_group_t;

struct wn_local_team {
    wn_local_host_t *host;
    int rank;
    int ranks;
    uint64_t sequence; /* of the latest sum */
    uint64_t id;       /* the sequence of the first sum */
    uint64_t chunks;   /* in all bulk sums so far */
    size_t eager_bytes;
    wn_local_slot_t *slot;   /* ours */
    wn_local_slot_t **slots; /* by rank */

    const wn_plan_t *plan;
    int top_rank; /* the member of the top group that speaks for us, perhaps this rank */
    unsigned led; /* the levels, from the lowest, whose groups we add; the top one is not */
    wn_local_group_t group[WN_LOCAL_LEVELS_MAX]; /* ours, at each level */

    wn_local_team_t *next; /* in the host's lists */
};

/* A rank raises these to stop a sum. It then moves no data, and every rank learns all the flags. */
typedef enum {
    WN_LOCAL_OWNER_FLAGS = 0x3f,
    WN_LOCAL_NO_BUFFER = 0x40, /* the rank's region is full */
    WN_LOCAL_MISMATCH = 0x80,
} wn_local_flag_t;

typedef struct {
    unsigned level;  /* whose group we are gathering */
    unsigned member; /* the first of it whose message has not been seen */
    bool has_sent_up;
    uint64_t header;     /* ours, without the flags */
    const void *partial; /* the sum so far, readable up to a whole line */
    uint8_t *space;      /* for that, if it is not the source: @line, or the eager buffer */
    uint8_t line[WN_LINE_BYTES];
} wn_local_exchange_t;

typedef struct {
    wn_buffer_t buffer;
    wn_local_workspace_t *workspace;
    uint64_t first_chunk; /* the team's count of chunks, when this sum began */
    size_t stride;        /* of the places in both rings */
    size_t window;        /* we pack at most this many chunks beyond those that we have stored */
    size_t input_places;
    size_t sum_places;

    /* The cursors. */
    size_t packed;
    size_t all_packed; /* by every rank, as far as we have seen */
    size_t added;      /* the next chunk that we own */
    size_t stored;
} wn_local_bulk_t;

typedef struct {
    wn_local_team_t *team;
    const wn_call_t *call;
    size_t bytes;
    wn_local_buffer_t *buffer; /* NULL if the sum needs none */
    uint64_t activity;         /* rises whenever a bulk sum gets further */
    bool is_eager;
    bool is_in_bulk; /* the exchange is over, and the chunks are moving */

    /* The outcome. */
    unsigned flags;                    /* ours at first, and in the end all ranks' */
    wn_local_signature_t differing[2]; /* with WN_LOCAL_MISMATCH: the least and the greatest */
    uint64_t bytes_sent;
    uint64_t all_arrived;   /* when tracing: the time at which the exchange was over */
    wn_input_stats_t input; /* of a bulk sum */

    wn_local_exchange_t exchange;
    wn_local_bulk_t bulk;
} wn_local_sum_t;

/* Whether every rank has finished the team's sum @sequence. It reads a cache line of each. */
static inline bool wn_local_team_has_finished(const wn_local_team_t *team, uint64_t sequence)
{
    for (int rank = 0; rank < team->ranks; rank++) {
        if (atomic_load_explicit(&team->slots[rank]->finished, memory_order_acquire) < sequence) {
            return false;
        }
    }
    return true;
}

#endif
