#include "agg/local/exchange.h"

/* A header is one word, so a single comparison shows that a message is of this sum, that its sender
 * agrees with us, and that it has raised no flag. From the lowest bit: the tag, which is the sum's
 * sequence modulo 64 and a bit that is always set; a bit that is set if the shape follows; the
 * flags; the type; and the count. */
enum { TAG_MASK = 0x7f, TAG_VALID = 0x40, HAS_SHAPE = 0x80 };
enum { FLAGS_SHIFT = 8, TYPE_SHIFT = 16, COUNT_SHIFT = 20 };

static_assert(WN_TYPE_COUNT <= 1 << (COUNT_SHIFT - TYPE_SHIFT), "the type fits in a header");
static_assert(2 * WN_COUNT_MAX < INT64_C(1) << (64 - COUNT_SHIFT), "the count fits in a header");

static bool signature_precedes(wn_local_signature_t a, wn_local_signature_t b)
{
    return a.shape != b.shape ? a.shape < b.shape : a.type < b.type;
}

/* Keeps the least signature and the greatest, once one has been seen that is not ours. */
static void note_signature(wn_local_sum_t *sum, wn_local_signature_t signature)
{
    wn_local_signature_t *known = sum->differing;

    if (!(sum->flags & WN_LOCAL_MISMATCH)) {
        known[0] = known[1] =
            (wn_local_signature_t){wn_call_shape(sum->call), sum->team->rank, sum->call->type};
    }
    known[0] = signature_precedes(signature, known[0]) ? signature : known[0];
    known[1] = signature_precedes(known[1], signature) ? signature : known[1];
    sum->flags |= signature_precedes(known[0], known[1]) ? WN_LOCAL_MISMATCH : 0;
}

/* Takes in a message whose header alone does not show that its sender agrees with us. */
static __attribute__((cold)) void merge(wn_local_sum_t *sum, const wn_local_message_t *message,
                                        uint64_t header, int rank)
{
    uint8_t flags = header >> FLAGS_SHIFT;

    if (flags & WN_LOCAL_MISMATCH) {
        note_signature(sum, message->differing[0]);
        note_signature(sum, message->differing[1]);
    } else {
        note_signature(
            sum, (wn_local_signature_t){header & HAS_SHAPE ? message->shape : header >> COUNT_SHIFT,
                                        rank, header % (1 << COUNT_SHIFT) >> TYPE_SHIFT});
    }
    sum->flags |= flags;
}

/* Returns whether @rank's message has come. */
static inline bool receive(wn_local_sum_t *sum, const wn_local_message_t *message, int rank)
{
    uint64_t header = atomic_load_explicit(&message->header, memory_order_acquire);

    if ((header ^ sum->exchange.header) & TAG_MASK) {
        return false;
    }
    if (WN_UNLIKELY(header != sum->exchange.header || (header & HAS_SHAPE))) {
        merge(sum, message, header, rank);
    }
    return true;
}

static inline bool has_data(const wn_local_sum_t *sum)
{
    return sum->flags == 0 && sum->bytes > 0 && sum->is_eager;
}

static inline const void *data_of(const wn_local_sum_t *sum, const wn_local_message_t *message)
{
    return sum->bytes <= WN_LOCAL_INLINE_BYTES
               ? message->data
               : wn_shm_segment_at(sum->team->host->segment, message->buffer);
}

/* Publishes the sum so far. If it is too long for the message, it goes to the exchange's space. */
static inline void publish(wn_local_sum_t *sum, wn_local_message_t *message)
{
    const wn_local_exchange_t *exchange = &sum->exchange;

    if (has_data(sum) && sum->bytes <= WN_LOCAL_INLINE_BYTES) {
        memcpy(message->data, exchange->line, WN_LOCAL_INLINE_BYTES);
    } else if (has_data(sum)) {
        if (exchange->partial != exchange->space) {
            memcpy(exchange->space, exchange->partial, sum->bytes);
        }
        message->buffer = exchange->space - sum->team->host->segment->base;
    } else if (sum->flags & WN_LOCAL_MISMATCH) {
        memcpy(message->differing, sum->differing, sizeof message->differing);
    } else {
        message->shape = wn_call_shape(sum->call);
    }
    sum->bytes_sent += has_data(sum) ? sum->bytes : 0;
    atomic_store_explicit(&message->header, exchange->header | sum->flags << FLAGS_SHIFT,
                          memory_order_release);
}

/* Waits for the messages of our group at the current level. Once all are there, it adds them into
 * @result and returns true. */
static inline __attribute__((always_inline)) bool gather(wn_local_sum_t *sum, void *result)
{
    const wn_local_team_t *team = sum->team;
    wn_local_exchange_t *exchange = &sum->exchange;
    const wn_local_group_t *group = &team->group[exchange->level];
    unsigned turn = team->sequence % 2;
    const void *operands[WN_PLAN_RADIX];

    for (; exchange->member < group->size; exchange->member++) {
        int rank = group->ranks[exchange->member];

        if (rank != team->rank && !receive(sum, &team->slots[rank]->up[turn], rank)) {
            return false;
        }
    }
    if (has_data(sum)) {
        for (unsigned i = 0; i < group->size; i++) {
            int rank = group->ranks[i];

            operands[i] =
                rank == team->rank ? exchange->partial : data_of(sum, &team->slots[rank]->up[turn]);
        }
        team->host->codec->sum_dense(sum->call->type, operands, group->size, sum->bytes, result,
                                     result == sum->call->source);
    }
    exchange->partial = result;
    exchange->member = 0;
    exchange->level++;
    return true;
}

void wn_local_exchange_begin(wn_local_sum_t *sum)
{
    const wn_local_team_t *team = sum->team;
    const wn_call_t *call = sum->call;
    wn_local_exchange_t *exchange = &sum->exchange;

    exchange->level = 0;
    exchange->member = 0;
    exchange->has_sent_up = false;
    exchange->header = call->count << COUNT_SHIFT | (uint64_t)call->type << TYPE_SHIFT |
                       team->sequence % TAG_VALID | TAG_VALID |
                       (call->recipients.collective != WN_ALLREDUCE ? HAS_SHAPE : 0);
    exchange->partial = call->source;
    exchange->space = sum->buffer != NULL
                          ? wn_shm_segment_at(team->host->segment, sum->buffer->offset)
                          : exchange->line;

    /* The codec reads whole lines, and so must not be given a source that ends within one. Stale
     * bytes there could raise floating-point exceptions. */
    if (has_data(sum) && sum->bytes % WN_LINE_BYTES != 0) {
        memset(exchange->space + sum->bytes / WN_LINE_BYTES * WN_LINE_BYTES, 0, WN_LINE_BYTES);
        exchange->partial = memcpy(exchange->space, call->source, sum->bytes);
    }
}

/* For a member of the top group that has ranks under it. The other members may still be reading the
 * first half of our eager buffer, so the result goes to the second. */
static bool gather_and_broadcast(wn_local_sum_t *sum)
{
    wn_local_exchange_t *exchange = &sum->exchange;
    uint8_t *result = exchange->space + (sum->buffer != NULL ? WN_LOCAL_EAGER_BYTES : 0);

    if (!gather(sum, result)) {
        return false;
    }
    exchange->space = result;
    publish(sum, &sum->team->slot->down);
    if (has_data(sum)) {
        memcpy(sum->call->target, result, sum->bytes);
    }
    return true;
}

static bool receive_broadcast(wn_local_sum_t *sum)
{
    int rank = sum->team->top_rank;
    const wn_local_message_t *message = &sum->team->slots[rank]->down;

    if (!receive(sum, message, rank)) {
        return false;
    }
    if (has_data(sum)) {
        memcpy(sum->call->target, data_of(sum, message), sum->bytes);
    }
    return true;
}

wn_status_t wn_local_exchange_progress(wn_local_sum_t *sum)
{
    const wn_local_team_t *team = sum->team;
    wn_local_exchange_t *exchange = &sum->exchange;

    while (exchange->level < team->led) {
        if (!gather(sum, exchange->space)) {
            return WN_IN_PROGRESS;
        }
    }
    if (!exchange->has_sent_up) {
        exchange->has_sent_up = true;
        publish(sum, &team->slot->up[team->sequence % 2]);
    }

    bool is_done = team->top_rank != team->rank ? receive_broadcast(sum)
                   : team->led > 0              ? gather_and_broadcast(sum)
                                                : gather(sum, sum->call->target);
    return is_done ? WN_OK : WN_IN_PROGRESS;
}
