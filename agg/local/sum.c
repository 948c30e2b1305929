#include "agg/local/sum.h"

#include "agg/local/bulk.h"
#include "agg/local/exchange.h"
#include "agg/local/host.h"
#include "base/assert.h"
#include "base/trace.h"

#include <inttypes.h>

static bool sum_has_timed_out(const wn_local_team_t *team)
{
    return wn_local_team_has_timed_out(team) && team->sequence >= team->slot->aborted_from;
}

static void sum_borrow_buffer(wn_local_sum_t *sum)
{
    wn_local_team_t *team = sum->team;

    sum->buffer =
        wn_local_host_lend(team->host, team, sum->is_eager ? WN_LOCAL_EAGER : WN_LOCAL_BULK);
    if (sum->buffer == NULL) {
        sum->flags |= WN_LOCAL_NO_BUFFER;
    } else if (!sum->is_eager && team->slot->rings != sum->buffer->offset) {
        /* The others read this before they pack, so all have read the last sum's by now. */
        team->slot->rings = sum->buffer->offset;
    }
}

void wn_local_sum_begin(wn_local_sum_t *sum, wn_local_team_t *team, const wn_call_t *call,
                        bool is_likely_sparse, unsigned flags)
{
    wn_assert((flags & ~WN_LOCAL_OWNER_FLAGS) == 0, "flags %#x", flags);
    team->sequence++;

    /* Clearing the whole struct would take a fifth of the time of a small sum. */
    sum->buffer = NULL;
    sum->is_in_bulk = false;
    sum->activity = 0;
    sum->bytes_sent = 0;
    sum->all_arrived = 0;
    sum->team = team;
    sum->call = call;
    sum->bytes = wn_call_bytes(call);
    sum->flags = flags;
    sum->is_eager = wn_local_sum_is_eager(team, call, is_likely_sparse);
    if (WN_UNLIKELY(sum_has_timed_out(team))) {
        return;
    }
    if (flags == 0 && (sum->bytes > WN_LOCAL_INLINE_BYTES || !sum->is_eager)) {
        sum_borrow_buffer(sum);
    }
    wn_local_exchange_begin(sum);
}

static wn_status_t sum_progress(wn_local_sum_t *sum)
{
    if (WN_UNLIKELY(sum_has_timed_out(sum->team))) {
        return WN_ERR_TIMEOUT;
    }
    if (!sum->is_in_bulk) {
        wn_status_t status = wn_local_exchange_progress(sum);

        if (wn_trace_is_on()) {
            sum->all_arrived = wn_now();
        }
        if (status != WN_OK || sum->flags != 0 || sum->is_eager) {
            return status;
        }
        sum->is_in_bulk = true;
        wn_local_bulk_begin(sum);
    }
    return wn_local_bulk_progress(sum);
}

wn_status_t wn_local_sum_test(wn_local_sum_t *sum)
{
    wn_status_t status = sum_progress(sum);

    if (status != WN_IN_PROGRESS && sum->is_in_bulk) {
        wn_local_bulk_end(sum);
    }
    if (status == WN_OK) {
        atomic_store_explicit(&sum->team->slot->finished, sum->team->sequence,
                              memory_order_release);
    }
    return status;
}

void wn_local_sum_dump(const wn_local_sum_t *sum, FILE *stream)
{
    const wn_local_team_t *team = sum->team;
    const wn_local_bulk_t *bulk = &sum->bulk;

    fprintf(stream, "  rank %d, sum %" PRIu64 " of %zu %s: in shared memory, ", team->rank,
            team->sequence - team->id + 1, sum->call->count, wn_type_name(sum->call->type));
    if (sum->is_in_bulk) {
        fprintf(stream, "of %zu chunks: packed %zu, next to add %zu, stored %zu\n",
                bulk->buffer.chunks, bulk->packed, bulk->added, bulk->stored);
    } else {
        fprintf(stream, "in the exchange, at level %u\n", sum->exchange.level);
    }
}
