/* The sum itself: one round, in which the ranks agree while the chunks go up and down.
 *
 * The first ballot of a coll also says what this rank would rather do: leave the sum to the owner,
 * add through CUDA IPC, or attach to the aggregators first. The first two happen only if all ranks
 * propose them, and the third if any does. The round then moves no data. */
#include "agg/coll/phase/phases.h"
#include "agg/core/exchange.h"
#include "agg/mem/sample.h"

/* Shorter stripes slow the scan, and longer ones would not fit in what a rank may have in flight.
 */
enum { STRIPE_CHUNKS = 4 };

/* The IPC reduce, and the redo after the loss of an aggregator, need a whole target on all ranks.
 */
static bool is_allreduce(const wn_coll_t *coll)
{
    return coll->call.recipients.collective == WN_ALLREDUCE;
}

static bool may_use_aggregators(const wn_coll_t *coll)
{
    return coll->team->client.connector != NULL && is_allreduce(coll);
}

static uint32_t sum_first_ballot(const wn_coll_t *coll)
{
    const wn_team_t *team = coll->team;
    const wn_team_ipc_t *ipc = &team->ipc;
    uint32_t flags = coll->args.flags | (coll->args.defers ? 0 : WN_VOTE_VETO_DEFERRAL);

    if (coll->call.mem == NULL || !ipc->is_enabled || ipc->unable == coll->gpu ||
        !is_allreduce(coll)) {
        flags |= WN_VOTE_VETO_IPC;
    } else if (ipc->mapped != coll->gpu) {
        flags |= WN_VOTE_IPC_UNMAPPED;
    }
    if (may_use_aggregators(coll) && !coll->args.is_small &&
        wn_client_wants_attach(&team->client, &team->context->absent_aggregators,
                               wn_proto_sequence(&team->proto), wn_coll_is_first_rank(coll),
                               wn_context_now(team->context))) {
        flags |= WN_VOTE_ATTACH;
    }
    return flags;
}

/* Interleaving slows the scan a little, so a rank proposes it only for an input that needs it. A
 * reduce-scatter always does, or the ranks would receive one after another. A GPU packs its chunks
 * in order, and the redo after the loss of an aggregator needs them so. */
static uint32_t sum_choose_order(const wn_coll_t *coll)
{
    const wn_call_t *call = &coll->call;

    if (call->mem != NULL || coll->team->hosts == 1 || may_use_aggregators(coll) ||
        (coll->decision & WN_VOTE_VETO_INTERLEAVING)) {
        return WN_VOTE_IN_ORDER | WN_VOTE_VETO_INTERLEAVING;
    }

    bool interleaves = coll->has_decided
                           ? coll->decision & WN_VOTE_INTERLEAVED
                           : call->recipients.collective == WN_REDUCE_SCATTER ||
                                 (call->hint.bitmap == NULL &&
                                  wn_sample_is_lumpy(call->source, wn_call_bytes(call)));
    return interleaves ? WN_VOTE_INTERLEAVED : WN_VOTE_IN_ORDER;
}

static wn_status_t sum_start(wn_coll_t *coll)
{
    const wn_client_t *client = &coll->team->client;
    uint32_t flags = coll->has_decided ? WN_VOTE_PIPELINE : sum_first_ballot(coll);

    if (coll->args.must_defer) {
        return wn_exchange_vote(coll, wn_ballot(flags | WN_VOTE_FORCE_DEFERRAL));
    }
    coll->call.share = client->attached > 0 && is_allreduce(coll) && !coll->args.is_small
                           ? client->share
                           : WN_AGG_SHARE_NONE;

    wn_call_t call = coll->call;
    call.allows_zero_copy = coll->team->allows_zero_copy;
    flags |= sum_choose_order(coll);
    call.stripe = flags & WN_VOTE_INTERLEAVED ? STRIPE_CHUNKS : 0;
    return wn_exchange_sum(coll, &call, wn_ballot(flags));
}

static void sum_note_result(wn_coll_t *coll)
{
    const wn_pipeline_result_t *result = &coll->round.result;
    wn_outcome_t *outcome = &coll->outcome;

    /* After an IPC reduce, the pipeline has read the local peers' sum and not our own input. */
    if (!outcome->used_ipc || coll->team->ipc.reduce.members <= 1) {
        outcome->live_bytes = result->input.live_words * sizeof(uint32_t);
        outcome->dropped_bytes = result->input.dropped_words * sizeof(uint32_t);
    }
    outcome->helped_bytes = result->input.helped_chunks * coll->round.pipeline.buffer.chunk_bytes;
    outcome->finished = result->finished;
}

static void sum_finish(wn_coll_t *coll)
{
    if (coll->round.has_pipeline) {
        sum_note_result(coll);
    }

    /* A rank whose round was interrupted has no result, and asks for one in the confirm phase. So
     * all must go there if any rank may have sent to an aggregator. With a flag that one rank can
     * raise alone, the ranks that did not raise it may have. */
    coll->needs_confirm = coll->was_interrupted || coll->round.used_aggregators ||
                          (coll->votes.flags & (WN_VOTE_ATTACH | WN_VOTE_FORCE_DEFERRAL));
    if (!coll->needs_confirm) {
        wn_coll_take_votes(coll);
    }
}

static bool sum_is_needed(const wn_coll_t *coll)
{
    return !coll->is_summed;
}

static wn_status_t sum_progress(wn_coll_t *coll)
{
    if (coll->step++ == 0) {
        return sum_start(coll);
    }
    sum_finish(coll);
    return WN_OK;
}

const wn_phase_t wn_phase_sum = {
    .name = "sum", .is_needed = sum_is_needed, .progress = sum_progress};
