/* Builds the team from its plan, and connects each rank to its peers. */
#include "agg/coll/phase/phases.h"
#include "agg/core/steps.h"

/* How long a connection may take before it counts as failed. */
#define WIREUP_TIMEOUT (20 * WN_SECOND)

static wn_status_t connect_gather_addresses(wn_coll_t *coll)
{
    return wn_exchange_allgather(coll, coll->setup.addresses, coll->setup.address_size);
}

/* Two groups exchange their sums directly, and so already send each value just once. */
static bool wants_aggregators(const wn_coll_t *coll)
{
    const wn_plan_t *plan = &coll->team->plan;
    bool can_use = plan->ranks > 1 && plan->ranks <= WN_LANE_REQUEST_RANKS_MAX &&
                   (plan->levels == 1 || plan->level[plan->levels - 1].widest > 2);

    if (coll->setup.all_name_aggregators && !can_use && wn_coll_is_first_rank(coll)) {
        wn_info("aggregators are of no use to %d ranks on %d hosts", plan->ranks, plan->hosts);
    }
    return coll->setup.all_name_aggregators && can_use;
}

static wn_workers_t *find_workers(const wn_team_t *team, const int *host_of)
{
    int local_rank = 0;
    int local_ranks = 0;

    for (int rank = 0; rank < team->params.ranks; rank++) {
        if (host_of[rank] == host_of[team->params.rank]) {
            local_rank += rank < team->params.rank;
            local_ranks++;
        }
    }
    return wn_context_workers(team->context, local_rank, local_ranks);
}

static wn_status_t connect_build_team(wn_coll_t *coll)
{
    const wn_setup_state_t *setup = &coll->setup;
    wn_team_t *team = coll->team;
    wn_status_t status = WN_OK;

    if (!setup->has_plan_file) {
        status = wn_plan_init(&team->plan, team->params.ranks, setup->host_of, WN_PLAN_RADIX);
    }
    if (status == WN_OK) {
        team->workers = find_workers(team, setup->host_of);
        team->plan.may_use_aggregators = wants_aggregators(coll);
        status = wn_team_build(team);
    }
    return wn_explain(&coll->cause, status, "making a plan");
}

static wn_status_t connect_to_peers(wn_coll_t *coll)
{
    wn_setup_state_t *setup = &coll->setup;
    wn_team_t *team = coll->team;
    wn_status_t status = setup->has_bad_plan ? WN_ERR_INVALID : connect_build_team(coll);

    for (size_t i = 0; status == WN_OK && i < team->schedule.neighbour_count; i++) {
        int rank = team->schedule.neighbours[i].rank;
        wn_contact_t contact = {rank, setup->addresses + rank * setup->address_size,
                                setup->address_size,
                                setup->host_of[rank] == setup->host_of[team->params.rank]};

        if (rank != team->params.rank) {
            status = team->channel->ops->connect(team->channel, &contact, &coll->cause);
        }
    }
    return status;
}

/* On one host, dense data gains only if packets are read in place. */
static wn_status_t connect_check_channel(wn_coll_t *coll, const wn_channel_attr_t *attr)
{
    const wn_settings_t *settings = wn_coll_settings(coll);
    wn_team_t *team = coll->team;

    team->sends_from_gpu = settings->gpudirect != WN_GPUDIRECT_OFF && attr->takes_gpu_memory &&
                           (attr->is_rdma || settings->gpudirect == WN_GPUDIRECT_ON) &&
                           team->hosts > 1 && team->ipc.reduce.members <= 1;
    if (settings->min_bytes == WN_SIZE_AUTO && team->hosts == 1 && attr->shared_ranks == 0) {
        return wn_fail(&coll->cause, WN_ERR_NETWORK,
                       "no shared memory (6 MiB a rank): check UCX_TLS, /dev/shm and "
                       "kernel.shmmax, or set WINNOW_MIN_BYTES to offload without it");
    }
    return WN_OK;
}

/* UCX connects lazily, so only the arrival of a first message, our wireup message, shows that a
 * connection works. */
static wn_status_t connect_await_wireups(wn_coll_t *coll)
{
    wn_setup_state_t *setup = &coll->setup;
    wn_channel_t *channel = coll->team->channel;
    wn_status_t status = channel->ops->progress(channel);
    wn_channel_attr_t attr = channel->ops->query(channel);
    uint64_t now = wn_context_now(coll->team->context);

    if (setup->wireup_deadline == 0) {
        setup->wireup_deadline = now + WIREUP_TIMEOUT;
    }
    if (status != WN_OK) {
        return wn_explain(&coll->cause, status, "a message was lost");
    }
    if (attr.unconnected_rank < 0) {
        return connect_check_channel(coll, &attr);
    }
    if (now < setup->wireup_deadline) {
        return WN_IN_PROGRESS;
    }
    return wn_fail(&coll->cause, WN_ERR_NETWORK,
                   "rank %d on %s cannot reach us over UCX: check UCX_NET_DEVICES and UCX_TLS",
                   attr.unconnected_rank, setup->places[attr.unconnected_rank].host);
}

static bool connect_is_needed(const wn_coll_t *coll)
{
    return coll->setup.objector == WN_NO_RANK;
}

static wn_status_t connect_progress(wn_coll_t *coll)
{
    static const wn_voted_step_t steps[] = {
        {connect_gather_addresses, connect_to_peers},
        {NULL, connect_await_wireups},
    };
    wn_status_t status = wn_steps_progress(coll, steps, WN_COUNT_OF(steps));

    if (status == WN_OK) {
        coll->setup.objector = coll->votes.objector;
    }
    return status;
}

const wn_phase_t wn_phase_connect = {
    .name = "connect", .is_needed = connect_is_needed, .progress = connect_progress};
