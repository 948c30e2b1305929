#include "pmpi/setup.h"

#include "agg/client/lane_request.h"
#include "base/trace.h"
#include "pmpi/aid/aid.h"
#include "pmpi/collect.h"
#include "pmpi/planning.h"
#include "pmpi/policy/horovod.h"
#include "pmpi/wait.h"

#include <stdlib.h>
#include <string.h>

/* How long a connection may take before it counts as failed. */
#define WIREUP_TIMEOUT (20 * WN_SECOND)

/* What a rank needs to connect to another; its net's address follows. */
typedef struct {
    uint64_t channel_id;
} card_t;

typedef struct {
    const wn_runtime_t *runtime;
    wn_collect_t collect;
    wn_comm_t *comm;
    int rank;
    int ranks;
    uint64_t channel_id;
    bool has_aggregators; /* every rank names some */

    size_t card_size; /* with the address: ours, and after the first vote the largest */
    uint8_t *cards;
    wn_place_t *places;
    int *host_of;
} setup_t;

/* The maximum of each field over all ranks. */
typedef struct {
    int64_t vote;
    int64_t has_left; /* without waiting for this vote */
    int64_t card_size;
    int64_t lacks_horovod;
    int64_t lacks_aggregators;
    int64_t version;
    int64_t negated_version;
} ballot_t;

enum { BALLOT_VALUES = sizeof(ballot_t) / sizeof(int64_t) };

static wn_status_t out_of_memory(setup_t *setup)
{
    return wn_fail(&setup->collect.cause, WN_ERR_NO_MEMORY, "out of memory");
}

static void setup_complain(const setup_t *setup)
{
    switch ((wn_fallback_t)setup->runtime->settings.fallback) {
    case WN_FALLBACK_WARN:
        wn_warn("passing the sums of a communicator of %d ranks to the real MPI: %s", setup->ranks,
                setup->collect.cause.text);
        break;
    case WN_FALLBACK_SILENT:
        wn_debug("falling back: %s", setup->collect.cause.text);
        break;
    case WN_FALLBACK_ERROR:
        wn_error("cannot offload, and WINNOW_FALLBACK=error: %s", setup->collect.cause.text);
        break;
    }
}

/* Whether the last step went well on all ranks. If not, the lowest that failed says why. */
static wn_status_t setup_vote(setup_t *setup, wn_status_t status)
{
    ballot_t ballot = {.card_size = (int64_t)setup->card_size,
                       .lacks_horovod = !wn_horovod_is_known(),
                       .lacks_aggregators = setup->runtime->settings.aggregators.count == 0,
                       .version = WN_WIRE_VERSION,
                       .negated_version = -WN_WIRE_VERSION};
    int culprit = wn_collect_vote(&setup->collect, status == WN_OK, &ballot, BALLOT_VALUES);

    if (ballot.has_left) {
        return WN_ERR_TIMEOUT;
    }
    if (ballot.version != -ballot.negated_version) {
        wn_cause_set(&setup->collect.cause, "the ranks run different versions of Winnow");
        culprit = 0;
    }
    if (culprit == setup->rank) {
        setup_complain(setup);
    }
    if (culprit >= 0) {
        return WN_ERR_PEER;
    }
    setup->card_size = ballot.card_size;
    setup->comm->knows_horovod = !ballot.lacks_horovod;
    setup->has_aggregators = !ballot.lacks_aggregators;
    return WN_OK;
}

/* A rank that gives up waiting leaves its first ballot behind. Those who come later find it there,
 * and so all stop after the same two collectives. */
static wn_status_t setup_meet(setup_t *setup)
{
    static const ballot_t fin = {.has_left = true};
    static ballot_t scratch;

    if (wn_collect_meet(&setup->collect) != WN_ERR_TIMEOUT) {
        return WN_OK;
    }
    wn_collect_leave_max(&setup->collect, &fin, &scratch, BALLOT_VALUES);
    return WN_ERR_TIMEOUT;
}

static wn_status_t setup_open(setup_t *setup)
{
    wn_status_t status = wn_runtime_net(&setup->collect.net, &setup->collect.cause);
    size_t address_size;

    if (status != WN_OK) {
        return status;
    }
    if (setup->comm == NULL ||
        wn_channel_create(setup->collect.net, setup->rank, &setup->comm->channel,
                          &setup->channel_id) != WN_OK) {
        return out_of_memory(setup);
    }
    wn_net_address(setup->collect.net, &address_size);
    setup->card_size = wn_round_up(sizeof(card_t) + address_size, sizeof(card_t));
    return WN_OK;
}

static card_t *setup_card(const setup_t *setup, int rank)
{
    return (card_t *)(setup->cards + rank * setup->card_size);
}

static wn_status_t setup_write_card(setup_t *setup)
{
    size_t address_size;
    const void *address = wn_net_address(setup->collect.net, &address_size);

    setup->cards = calloc(setup->ranks, setup->card_size);
    setup->places = calloc(setup->ranks, sizeof *setup->places);
    setup->host_of = calloc(setup->ranks, sizeof *setup->host_of);
    if (setup->cards == NULL || setup->places == NULL || setup->host_of == NULL) {
        return out_of_memory(setup);
    }

    card_t *card = setup_card(setup, setup->rank);
    card->channel_id = setup->channel_id;
    memcpy(card + 1, address, address_size);
    wn_place_init(&setup->places[setup->rank]);
    return WN_OK;
}

static wn_workers_t *setup_workers(const setup_t *setup)
{
    int local_rank = 0;
    int local_ranks = 0;

    for (int rank = 0; rank < setup->ranks; rank++) {
        if (setup->host_of[rank] == setup->host_of[setup->rank]) {
            local_rank += rank < setup->rank;
            local_ranks++;
        }
    }
    return wn_runtime_workers(local_rank, local_ranks);
}

static void setup_find_local_peers(const setup_t *setup, const wn_plan_t *plan)
{
    static_assert((int)WN_PLAN_RADIX <= (int)WN_JOB_TERMS_MAX, "a GPU adds a group at once");
    wn_ipc_t *ipc = &setup->comm->ipc;
    int group = plan->level[0].group_of[setup->rank];

    if (plan->hosts == plan->ranks) {
        return;
    }
    ipc->is_enabled = setup->runtime->settings.cuda_ipc;
    ipc->reduce.members = wn_plan_group_size(plan, 0, group);
    ipc->reduce.is_partial = plan->levels > 1;
    for (unsigned i = 0; i < ipc->reduce.members; i++) {
        ipc->local_peers[i] = wn_plan_member(plan, 0, group, (int)i);
        if (ipc->local_peers[i] == setup->rank) {
            ipc->reduce.position = i;
        }
    }
}

/* Two groups exchange their sums directly, and so already send each just once. */
static bool setup_wants_agg(const setup_t *setup, const wn_plan_t *plan)
{
    bool can_use = plan->ranks > 1 && plan->ranks <= WN_LANE_REQUEST_RANKS_MAX &&
                   (plan->levels == 1 || plan->level[plan->levels - 1].widest > 2);

    if (setup->has_aggregators && !can_use && setup->rank == 0) {
        wn_info("aggregators are of no use to %d ranks on %d hosts", plan->ranks, plan->hosts);
    }
    return setup->has_aggregators && can_use;
}

static wn_status_t setup_follow_plan(setup_t *setup, wn_plan_t *plan)
{
    wn_comm_t *comm = setup->comm;

    plan->may_use_aggregators = setup_wants_agg(setup, plan);
    setup_find_local_peers(setup, plan);

    wn_status_t status = wn_schedule_init(&comm->schedule, plan, setup->rank);
    if (status == WN_OK && plan->may_use_aggregators &&
        (comm->agg = wn_client_create(&setup->runtime->settings, plan)) == NULL) {
        status = WN_ERR_NO_MEMORY;
    }
    return status;
}

static wn_status_t setup_build_engine(setup_t *setup)
{
    wn_comm_t *comm = setup->comm;
    wn_plan_t plan;

    comm->rank = setup->rank;
    comm->ranks = setup->ranks;
    comm->is_crowded = wn_places_are_crowded(setup->places, setup->ranks, setup->rank);

    bool is_numbered =
        wn_places_number_hosts(setup->places, setup->ranks, setup->host_of, &comm->hosts) == WN_OK;
    wn_planning_t planning = {&setup->runtime->settings,
                              &setup->collect,
                              setup->rank,
                              setup->ranks,
                              setup->places,
                              is_numbered ? setup->host_of : NULL};

    wn_status_t status = wn_planning_run(&planning, &plan, &comm->hybrid.rule);
    if (status != WN_OK) {
        return status;
    }
    comm->workers = setup_workers(setup);
    status = setup_follow_plan(setup, &plan);
    wn_plan_cleanup(&plan);
    if (status == WN_OK) {
        status =
            wn_engine_create(&comm->schedule, setup->runtime->codec, comm->channel, &comm->engine);
    }
    return wn_explain(&setup->collect.cause, status, "making a plan");
}

static wn_status_t setup_connect(setup_t *setup)
{
    const wn_schedule_t *schedule = &setup->comm->schedule;

    wn_status_t status = wn_collect_all(&setup->collect, setup->cards, setup->card_size);
    if (status == WN_OK) {
        status = wn_collect_all(&setup->collect, setup->places, sizeof *setup->places);
    }
    if (status == WN_OK) {
        status = setup_build_engine(setup);
    }
    for (size_t i = 0; i < schedule->neighbour_count && status == WN_OK; i++) {
        int rank = schedule->neighbours[i].rank;
        const card_t *card = setup_card(setup, rank);
        wn_contact_t contact = {rank, card->channel_id, card + 1,
                                setup->host_of[rank] == setup->host_of[setup->rank]};

        if (rank != setup->rank) {
            status = wn_channel_connect(setup->comm->channel, &contact, &setup->collect.cause);
        }
    }
    return status;
}

/* UCX connects lazily, so only a wireup message shows that a link works. */
static wn_status_t setup_await_wireups(setup_t *setup)
{
    uint64_t deadline = wn_now() + WIREUP_TIMEOUT;
    wn_wait_t wait = wn_wait_begin(setup->comm->is_crowded);
    wn_status_t status;
    int silent;

    do {
        status = wn_net_progress(setup->collect.net);
        silent = wn_channel_find_silent(setup->comm->channel);
    } while (status == WN_OK && silent >= 0 && wn_wait_idle(&wait) < deadline);
    wn_wait_end(&wait);

    if (status != WN_OK) {
        return wn_explain(&setup->collect.cause, status, "a message was lost");
    }
    if (silent >= 0) {
        return wn_fail(&setup->collect.cause, WN_ERR_NETWORK,
                       "rank %d on %s cannot reach us over UCX: check UCX_NET_DEVICES and UCX_TLS",
                       silent, setup->places[silent].host);
    }
    return WN_OK;
}

/* With one host, there is a gain on dense data only if packets are read where they lie. */
static wn_status_t setup_choose_min_bytes(setup_t *setup)
{
    wn_comm_t *comm = setup->comm;

    comm->min_bytes = setup->runtime->settings.min_bytes;
    if (comm->min_bytes != WN_SIZE_AUTO) {
        return WN_OK;
    }
    comm->min_bytes = comm->hosts > 1 ? WN_AUTO_MIN_BYTES_NETWORK : WN_AUTO_MIN_BYTES_ONE_HOST;
    if (comm->hosts == 1 && wn_channel_count_borrowers(comm->channel) == 0) {
        return wn_fail(&setup->collect.cause, WN_ERR_NETWORK,
                       "no shared memory (6 MiB a rank): check UCX_TLS, /dev/shm and "
                       "kernel.shmmax, or set WINNOW_MIN_BYTES to offload without it");
    }
    return WN_OK;
}

static void setup_choose_gpudirect(const setup_t *setup)
{
    wn_gpudirect_t choice = setup->runtime->settings.gpudirect;
    wn_comm_t *comm = setup->comm;

    comm->takes_device_memory =
        choice != WN_GPUDIRECT_OFF && comm->hosts > 1 && comm->ipc.reduce.members <= 1 &&
        wn_channel_takes_device_memory(comm->channel, choice == WN_GPUDIRECT_AUTO);
}

static wn_status_t setup_finish(setup_t *setup)
{
    wn_status_t status = setup_await_wireups(setup);

    setup_choose_gpudirect(setup);
    return status == WN_OK ? setup_choose_min_bytes(setup) : status;
}

wn_status_t wn_setup(const wn_runtime_t *runtime, const wn_occasion_t *first, wn_comm_t *comm)
{
    static wn_status_t (*const steps[])(setup_t *) = {setup_open, setup_write_card, setup_connect,
                                                      setup_finish};
    setup_t setup = {.runtime = runtime, .collect.occasion = first, .comm = comm};
    uint64_t start = wn_now();

    PMPI_Comm_rank(first->handle, &setup.rank);
    PMPI_Comm_size(first->handle, &setup.ranks);

    wn_status_t status = setup_meet(&setup);
    for (size_t i = 0; i < WN_COUNT_OF(steps) && status == WN_OK; i++) {
        status = setup_vote(&setup, steps[i](&setup));
    }
    free(setup.host_of);
    free(setup.places);
    free(setup.cards);
    wn_trace("set-up", start, wn_now(), "{si}", "ranks", setup.ranks);

    if (status == WN_OK && setup.rank == 0) {
        wn_info("ready: ranks %d, hosts %d, tiers %u, kernels %s, sharing memory with %u%s",
                comm->ranks, comm->hosts, comm->schedule.tiers, runtime->codec->name,
                wn_channel_count_borrowers(comm->channel), comm->is_crowded ? ", crowded" : "");
    }
    return status;
}
