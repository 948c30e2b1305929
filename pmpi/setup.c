#include "pmpi/setup.h"

#include "base/trace.h"
#include "pmpi/horovod.h"
#include "pmpi/place.h"
#include "pmpi/wait.h"

#include <stdlib.h>
#include <string.h>

/* How long a connection may take before it counts as failed. */
#define GREETING_TIMEOUT (20 * WN_SECOND)

/* What a rank needs to connect to another; its net's address follows. */
typedef struct {
    uint64_t channel_id;
} card_t;

typedef struct {
    const wn_runtime_t *runtime;
    MPI_Comm handle;
    wn_comm_t *comm;
    int rank;
    int ranks;
    wn_net_t *net;
    uint64_t channel_id;
    wn_cause_t cause;

    size_t card_size; /* with the address: ours, and after the first vote the largest */
    uint8_t *cards;
    wn_place_t *places;
    int *host_of;
} setup_t;

/* The maximum of each field over all ranks. */
typedef struct {
    int64_t failed; /* ranks less the lowest rank that failed, or 0 */
    int64_t card_size;
    int64_t lacks_horovod;
    int64_t version;
    int64_t negated_version;
} ballot_t;

static wn_status_t out_of_memory(setup_t *setup)
{
    return wn_fail(&setup->cause, WN_ERR_NO_MEMORY, "out of memory");
}

/* Waits for a collective that started with @error, while UCX makes its connections. */
static wn_status_t setup_await(setup_t *setup, int error, MPI_Request *request)
{
    wn_wait_t wait = wn_wait_begin(false);

    for (int is_done = 0; error == MPI_SUCCESS && !is_done;) {
        if (setup->net != NULL) {
            wn_net_progress(setup->net);
        }
        error = PMPI_Test(request, &is_done, MPI_STATUS_IGNORE);
        wn_wait_idle(&wait);
    }
    wn_wait_end(&wait);
    return error == MPI_SUCCESS
               ? WN_OK
               : wn_fail(&setup->cause, WN_ERR_MPI, "a collective gave MPI error %d", error);
}

static void setup_complain(const setup_t *setup)
{
    switch ((wn_fallback_t)setup->runtime->settings.fallback) {
    case WN_FALLBACK_WARN:
        wn_warn("passing the sums of a communicator of %d ranks to the real MPI: %s", setup->ranks,
                setup->cause.text);
        break;
    case WN_FALLBACK_SILENT:
        wn_debug("falling back: %s", setup->cause.text);
        break;
    case WN_FALLBACK_ERROR:
        wn_error("cannot offload, and WINNOW_FALLBACK=error: %s", setup->cause.text);
        break;
    }
}

/* Whether the last step went well on all ranks. If not, the lowest that failed says why. */
static bool setup_vote(setup_t *setup, wn_status_t status)
{
    ballot_t ballot = {.failed = status == WN_OK ? 0 : setup->ranks - setup->rank,
                       .card_size = (int64_t)setup->card_size,
                       .lacks_horovod = !wn_horovod_is_known(),
                       .version = WN_WIRE_VERSION,
                       .negated_version = -WN_WIRE_VERSION};
    MPI_Request request;

    int error = PMPI_Iallreduce(MPI_IN_PLACE, &ballot, sizeof ballot / sizeof(int64_t), MPI_INT64_T,
                                MPI_MAX, setup->handle, &request);
    if (setup_await(setup, error, &request) != WN_OK) {
        ballot.failed = setup->ranks - setup->rank;
    } else if (ballot.version != -ballot.negated_version) {
        wn_cause_set(&setup->cause, "the ranks run different versions of Winnow");
        ballot.failed = setup->ranks;
    }
    if (ballot.failed == setup->ranks - setup->rank) {
        setup_complain(setup);
    }
    if (ballot.failed == 0) {
        setup->card_size = ballot.card_size;
        setup->comm->knows_horovod = !ballot.lacks_horovod;
    }
    return ballot.failed == 0;
}

static wn_status_t setup_open(setup_t *setup)
{
    wn_status_t status = wn_runtime_net(&setup->net, &setup->cause);
    size_t address_size;

    if (status != WN_OK) {
        return status;
    }
    if (setup->comm == NULL || wn_channel_create(setup->net, setup->rank, &setup->comm->channel,
                                                 &setup->channel_id) != WN_OK) {
        return out_of_memory(setup);
    }
    wn_net_address(setup->net, &address_size);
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
    const void *address = wn_net_address(setup->net, &address_size);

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

static wn_status_t setup_gather(setup_t *setup, void *table, size_t size)
{
    MPI_Request request;
    int error = PMPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, table, (int)size, MPI_BYTE,
                                setup->handle, &request);

    return setup_await(setup, error, &request);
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

static void setup_find_mates(const setup_t *setup, const wn_plan_t *plan)
{
    static_assert((int)WN_PLAN_RADIX <= (int)WN_JOB_TERMS_MAX, "a GPU adds a group at once");
    wn_ipc_t *ipc = &setup->comm->ipc;
    int group = plan->level[0].group_of[setup->rank];

    if (plan->hosts == plan->ranks) {
        return;
    }
    ipc->is_enabled = setup->runtime->settings.cuda_ipc;
    ipc->relay.members = wn_plan_group_size(plan, 0, group);
    ipc->relay.is_partial = plan->levels > 1;
    for (unsigned i = 0; i < ipc->relay.members; i++) {
        ipc->mates[i] = wn_plan_member(plan, 0, group, (int)i);
        if (ipc->mates[i] == setup->rank) {
            ipc->relay.position = i;
        }
    }
}

static wn_status_t setup_build_engine(setup_t *setup)
{
    wn_comm_t *comm = setup->comm;
    wn_plan_t plan;

    comm->rank = setup->rank;
    comm->ranks = setup->ranks;
    comm->is_crowded = wn_places_are_crowded(setup->places, setup->ranks, setup->rank);

    wn_status_t status =
        wn_places_number_hosts(setup->places, setup->ranks, setup->host_of, &comm->hosts);
    if (status == WN_OK) {
        comm->workers = setup_workers(setup);
        status = wn_plan_init(&plan, setup->ranks, setup->host_of, WN_PLAN_RADIX);
    }
    if (status == WN_OK) {
        setup_find_mates(setup, &plan);
        status = wn_schedule_init(&comm->schedule, &plan, setup->rank);
        wn_plan_cleanup(&plan);
    }
    if (status == WN_OK) {
        status =
            wn_engine_create(&comm->schedule, setup->runtime->codec, comm->channel, &comm->engine);
    }
    return status == WN_OK
               ? WN_OK
               : wn_fail(&setup->cause, status, "making a plan: %s", wn_status_string(status));
}

static wn_status_t setup_connect(setup_t *setup)
{
    const wn_schedule_t *schedule = &setup->comm->schedule;

    wn_status_t status = setup_gather(setup, setup->cards, setup->card_size);
    if (status == WN_OK) {
        status = setup_gather(setup, setup->places, sizeof *setup->places);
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
            status = wn_channel_connect(setup->comm->channel, &contact, &setup->cause);
        }
    }
    return status;
}

/* UCX connects lazily, so only a greeting shows that a link works. */
static wn_status_t setup_await_greetings(setup_t *setup)
{
    uint64_t deadline = wn_now() + GREETING_TIMEOUT;
    wn_wait_t wait = wn_wait_begin(setup->comm->is_crowded);
    wn_status_t status = WN_OK;
    int silent;

    while ((silent = wn_channel_find_silent(setup->comm->channel)) >= 0 && status == WN_OK) {
        status = wn_now() < deadline ? wn_net_progress(setup->net) : WN_ERR_NETWORK;
        wn_wait_idle(&wait);
    }
    wn_wait_end(&wait);
    if (silent >= 0) {
        return wn_fail(&setup->cause, status,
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
        return wn_fail(&setup->cause, WN_ERR_NETWORK,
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
        choice != WN_GPUDIRECT_OFF && comm->hosts > 1 && comm->ipc.relay.members <= 1 &&
        wn_channel_takes_device_memory(comm->channel, choice == WN_GPUDIRECT_AUTO);
}

static wn_status_t setup_finish(setup_t *setup)
{
    wn_status_t status = setup_await_greetings(setup);

    setup_choose_gpudirect(setup);
    if (status == WN_OK && (status = wn_net_progress(setup->net)) != WN_OK) {
        return wn_fail(&setup->cause, status, "an earlier message was lost");
    }
    return status == WN_OK ? setup_choose_min_bytes(setup) : status;
}

bool wn_setup(const wn_runtime_t *runtime, MPI_Comm handle, wn_comm_t *comm)
{
    static wn_status_t (*const steps[])(setup_t *) = {setup_open, setup_write_card, setup_connect,
                                                      setup_finish};
    setup_t setup = {.runtime = runtime, .handle = handle, .comm = comm};
    uint64_t start = wn_now();
    bool is_agreed = true;

    PMPI_Comm_rank(handle, &setup.rank);
    PMPI_Comm_size(handle, &setup.ranks);
    for (size_t i = 0; i < WN_COUNT_OF(steps) && is_agreed; i++) {
        is_agreed = setup_vote(&setup, steps[i](&setup));
    }
    free(setup.host_of);
    free(setup.places);
    free(setup.cards);
    wn_trace("set-up", start, wn_now(), "\"ranks\":%d", setup.ranks);

    if (is_agreed && setup.rank == 0) {
        wn_info("ready: ranks %d, hosts %d, tiers %u, kernels %s, sharing memory with %u%s",
                comm->ranks, comm->hosts, comm->schedule.tiers, runtime->codec->name,
                wn_channel_count_borrowers(comm->channel), comm->is_crowded ? ", crowded" : "");
    }
    return is_agreed;
}
