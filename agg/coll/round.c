#include "agg/coll/round.h"

void wn_round_begin_vote(wn_round_t *round, wn_workspace_t *workspace, const wn_call_t *call,
                         wn_ballot_t ballot)
{
    wn_proto_t *proto = workspace->proto;
    wn_signature_t signature = {wn_call_shape(call), workspace->schedule->rank, call->type, 0};

    round->workspace = workspace;
    round->has_pipeline = false;
    round->used_aggregators = false;
    wn_agreement_begin(&round->agreement, workspace->schedule, signature, ballot);
    wn_proto_begin_round(proto, (wn_round_id_t){wn_proto_sequence(proto) + 1, call->type,
                                                signature.shape, call->stripe > 0});
}

void wn_round_begin_sum(wn_round_t *round, wn_workspace_t *workspace, const wn_call_t *call,
                        wn_ballot_t ballot, uint64_t timeout)
{
    wn_round_begin_vote(round, workspace, call, ballot);
    round->has_pipeline = true;
    round->must_announce = workspace->schedule->rank == 0;
    round->share = call->share;
    round->keepalive = (wn_keepalive_t){.timeout = timeout};
    wn_pipeline_begin(&round->pipeline, workspace, call);
}

wn_status_t wn_round_receive(wn_round_t *round, wn_recv_desc_t *desc)
{
    wn_status_t status;

    /* A rank that proposes to attach may have other routes than the rest, so data is dropped. */
    if (wn_wire_is_data(&desc->header) && round->has_pipeline &&
        !(round->agreement.summary.ballot.flags & WN_VOTE_ATTACH)) {
        return wn_pipeline_receive(&round->pipeline, desc);
    }
    if (wn_wire_is_data(&desc->header)) {
        status =
            round->has_pipeline || (round->agreement.summary.ballot.flags & WN_VOTE_FORCE_DEFERRAL)
                ? WN_OK
                : wn_pipeline_malformed(desc);
    } else if (desc->header.kind == WN_KIND_INTERRUPT) {
        status = WN_ERR_AGGREGATOR;
    } else {
        round->workspace->activity++;
        status = wn_agreement_receive(&round->agreement, desc);
    }
    wn_recv_desc_release(desc);
    return status;
}

/* The aggregators hear of a round only once all ranks have come, and serve others until then. */
static wn_status_t round_announce(wn_round_t *round)
{
    const wn_pipeline_t *pipeline = &round->pipeline;

    if (!round->used_aggregators || !round->must_announce || !round->agreement.is_complete) {
        return WN_OK;
    }
    round->must_announce = false;
    return wn_send_announcements(pipeline->tx, round->share,
                                 pipeline->may_switch ? pipeline->algo_switch.end : 0);
}

static wn_status_t round_move_data(wn_round_t *round)
{
    wn_workspace_t *workspace = round->workspace;
    wn_proto_t *proto = workspace->proto;
    uint64_t activity = workspace->activity;

    proto->tx.lacks_credit = false;
    round->pipeline.have_all_agreed = round->agreement.is_complete;

    wn_status_t status = wn_pipeline_progress(&round->pipeline);
    if (round->agreement.is_complete && !workspace->schedule->is_on_one_host) {
        wn_compressor_observe(&proto->tx.compressor,
                              proto->tx.lacks_credit && workspace->activity == activity);
    }
    round->used_aggregators = wn_pipeline_uses_aggregators(&round->pipeline);
    proto->peers.uses_aggregators = round->used_aggregators;
    return wn_is_error(status) ? status : wn_first_not_ok(round_announce(round), status);
}

wn_status_t wn_round_progress(wn_round_t *round)
{
    wn_status_t agreed = wn_agreement_progress(&round->agreement, &round->workspace->proto->tx);

    if (wn_is_error(agreed) || !round->has_pipeline ||
        !wn_ballot_moves_data(round->agreement.summary.ballot)) {
        return agreed;
    }
    return wn_first_not_ok(round_move_data(round), agreed);
}

wn_status_t wn_round_end(wn_round_t *round, bool is_interrupted)
{
    wn_proto_t *proto = round->workspace->proto;
    wn_channel_t *agg_channel = proto->peers.agg_channel;

    /* Nobody polls that channel between rounds, so its last sends must leave now. If it has failed,
     * the next round that uses it will find out. */
    if (proto->peers.uses_aggregators) {
        agg_channel->ops->progress(agg_channel);
        proto->peers.uses_aggregators = false;
    }
    if (round->has_pipeline) {
        wn_pipeline_end(&round->pipeline, &round->result);
    }
    return is_interrupted ? wn_send_to_ranks(&proto->tx, WN_KIND_INTERRUPT, NULL) : WN_OK;
}
