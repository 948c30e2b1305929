/* Times the links between the hosts, and keeps the faster of the transports that have connected.
 * Each team measures its round trip. The rates are measured only if some rank does not know them.
 */
#include "agg/coll/phase/phases.h"
#include "agg/core/steps.h"

enum {
    LATENCY_ROUNDS = 6,
    RATE_ROUNDS = 4,
    HOST_PACKETS = 8, /* that a host sends in a round, if it has few enough ranks */
};

#define PROBE_TIMEOUT   (20 * WN_SECOND)
#define LONG_ROUND_TRIP (2 * WN_MILLISECOND)

/* UCX, or a single stream, gives way only if it takes this much longer, which is more than the
 * noise. */
#define SLOWER_BY 1.4

static wn_status_t measure_probe(wn_coll_t *coll, wn_channel_t *channel, unsigned packets,
                                 unsigned rounds)
{
    wn_setup_state_t *setup = &coll->setup;

    if (!setup->is_probing) {
        wn_probe_begin(&setup->probe, &coll->team->proto.peers, channel, packets, rounds);
        setup->deadline = wn_now() + PROBE_TIMEOUT;
    }

    unsigned round = setup->probe.round;
    wn_status_t status = wn_probe_progress(&setup->probe);
    coll->team->activity += setup->probe.round != round;
    if (status == WN_IN_PROGRESS && wn_now() > setup->deadline) {
        status = WN_ERR_NETWORK;
    }
    setup->is_probing = status == WN_IN_PROGRESS;
    return setup->is_probing ? status : wn_explain(&coll->cause, status, "timing the links");
}

/* Puts the round trip, in microseconds, in the ballot. */
static wn_status_t measure_round_trip(wn_coll_t *coll)
{
    wn_status_t status = measure_probe(coll, coll->team->channel, 0, LATENCY_ROUNDS);

    coll->ballot.value = coll->setup.probe.best / WN_MICROSECOND;
    return status;
}

static unsigned packets_for_each_peer(const wn_team_t *team)
{
    int peers = WN_MIN(team->hosts, WN_PLAN_RADIX) - 1;

    return WN_MAX(HOST_PACKETS * team->hosts / team->params.ranks / peers, 1);
}

/* Puts the picoseconds that a byte takes in the ballot, or 0 if @kind has not connected. */
static wn_status_t measure_rate(wn_coll_t *coll, wn_transport_kind_t kind)
{
    wn_setup_state_t *setup = &coll->setup;
    const wn_team_t *team = coll->team;
    unsigned packets = packets_for_each_peer(team);
    uint64_t bytes = 0;

    if (setup->channels[kind] == NULL) {
        return WN_OK;
    }

    wn_status_t status = measure_probe(coll, setup->channels[kind], packets, RATE_ROUNDS);
    for (size_t i = 0; i < team->proto.peers.rank_count; i++) {
        bytes += team->proto.peers.peer[i].is_remote ? 2 * packets * WN_PACKET_MAX : 0;
    }
    coll->ballot.value = bytes > 0 ? WN_MIN(1 + 1000 * setup->probe.best / bytes, UINT32_MAX) : 0;
    return status;
}

static wn_status_t measure_ucx(wn_coll_t *coll)
{
    coll->team->round_trip = coll->votes.value * WN_MICROSECOND;
    return measure_rate(coll, WN_TRANSPORT_UCX);
}

/* Some networks limit each tcp connection. A larger team has several to a host in any case. */
static wn_status_t measure_ucx_streams(wn_coll_t *coll)
{
    wn_setup_state_t *setup = &coll->setup;
    wn_channel_t *channel = setup->channels[WN_TRANSPORT_UCX];

    setup->ucx_picoseconds = coll->votes.value;
    if (channel == NULL || coll->team->params.ranks > 2) {
        return WN_OK;
    }
    if (!setup->is_probing) {
        channel->ops->set_streams(channel, WN_STREAMS_MAX);
    }
    return measure_rate(coll, WN_TRANSPORT_UCX);
}

/* On a long link the probe is too short to tell, but one socket's buffer would not cover it. */
static void choose_streams(wn_coll_t *coll, uint32_t with_streams)
{
    wn_setup_state_t *setup = &coll->setup;
    wn_channel_t *channel = setup->channels[WN_TRANSPORT_UCX];

    if (with_streams == 0) {
        return;
    }
    if (setup->ucx_picoseconds > SLOWER_BY * with_streams ||
        coll->team->round_trip >= LONG_ROUND_TRIP) {
        setup->ucx_picoseconds = WN_MIN(with_streams, setup->ucx_picoseconds);
    } else {
        channel->ops->set_streams(channel, 1);
    }
}

static wn_status_t measure_mpi(wn_coll_t *coll)
{
    if (!coll->setup.is_probing) {
        choose_streams(coll, coll->votes.value);
    }
    return measure_rate(coll, WN_TRANSPORT_MPI);
}

static double in_gigabits(uint32_t picoseconds_per_byte)
{
    return 8000.0 / picoseconds_per_byte;
}

static void measure_choose(wn_coll_t *coll, uint32_t ucx, uint32_t mpi)
{
    wn_team_t *team = coll->team;
    wn_link_t *link = &team->link;

    if (ucx != 0 && mpi != 0) {
        link->transport = ucx > SLOWER_BY * mpi ? WN_TRANSPORT_MPI : WN_TRANSPORT_UCX;
        wn_cause_set(&link->reason,
                     "a short probe ran at %.2g Gbit/s over UCX, and %.2g over the MPI",
                     in_gigabits(ucx), in_gigabits(mpi));
    }
    link->picoseconds_per_byte = link->transport == WN_TRANSPORT_UCX ? ucx : mpi;
    team->channel = coll->setup.channels[link->transport];
    wn_context_note_link(team->context, link);
}

/* A transport may carry a wireup message and yet lose full packets. The other one then serves. */
static void measure_survive_failure(wn_coll_t *coll)
{
    wn_setup_state_t *setup = &coll->setup;
    wn_channel_t *failed = setup->probe.channel;

    if (setup->channels[WN_TRANSPORT_UCX] == NULL || setup->channels[WN_TRANSPORT_MPI] == NULL) {
        if (coll->votes.objector == coll->team->params.rank) {
            wn_context_fail_transport(coll->team->context, coll->team->link.transport,
                                      &coll->cause);
        }
        setup->objector = coll->votes.objector;
    } else if (failed == setup->channels[WN_TRANSPORT_MPI]) {
        measure_choose(coll, setup->ucx_picoseconds, 0);
    } else {
        wn_setup_give_up_on_ucx(coll);
        coll->team->channel = setup->channels[WN_TRANSPORT_MPI];
    }
}

static bool measure_is_needed(const wn_coll_t *coll)
{
    return coll->setup.objector == WN_NO_RANK && coll->team->hosts > 1;
}

static wn_status_t measure_progress(wn_coll_t *coll)
{
    static const wn_voted_step_t steps[] = {
        {NULL, measure_round_trip},
        {NULL, measure_ucx},
        {NULL, measure_ucx_streams},
        {NULL, measure_mpi},
    };
    wn_team_t *team = coll->team;
    bool knows_rate = team->link.picoseconds_per_byte != 0;
    wn_status_t status = wn_steps_progress(coll, steps, knows_rate ? 1 : WN_COUNT_OF(steps));

    if (status != WN_OK) {
        return status;
    }
    if (coll->votes.objector != WN_NO_RANK) {
        measure_survive_failure(coll);
    } else if (knows_rate) {
        team->round_trip = coll->votes.value * WN_MICROSECOND;
        if (team->params.ranks == 2 && team->round_trip >= LONG_ROUND_TRIP) {
            team->channel->ops->set_streams(team->channel, WN_STREAMS_MAX);
        }
    } else {
        measure_choose(coll, coll->setup.ucx_picoseconds, coll->votes.value);
    }
    return WN_OK;
}

const wn_phase_t wn_phase_measure = {
    .name = "measure", .is_needed = measure_is_needed, .progress = measure_progress};
