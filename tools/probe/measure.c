#include "tools/probe/measure.h"

#include "tools/probe/stream.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PING_TIME  (20 * WN_MILLISECOND)
#define COPY_BYTES (16 * WN_MIB)

enum { PINGS_MIN = 4, PINGS_MAX = 200, PING_TAG = 2, LOCAL_TRIES = 2, COPY_TRIES = 4 };

/* Returns the lowest rank of the job that has this host's name. */
static int find_leader(const char *name)
{
    char(*names)[WN_PROBE_NAME_MAX] =
        wn_probe_alloc((size_t)wn_probe_size(MPI_COMM_WORLD), sizeof(*names));
    MPI_Request request;
    int leader = 0;

    PMPI_Iallgather(name, sizeof(*names), MPI_CHAR, names, sizeof(*names), MPI_CHAR, MPI_COMM_WORLD,
                    &request);
    wn_probe_wait(&request);
    while (strcmp(names[leader], name) != 0) {
        leader++;
    }
    free(names);
    return leader;
}

static MPI_Comm split_job(bool takes_part, int color)
{
    MPI_Comm comm;

    PMPI_Comm_split(MPI_COMM_WORLD, takes_part ? color : MPI_UNDEFINED, 0, &comm);
    return comm;
}

/* This wait only yields, because a sleep would last longer than the latency being measured. */
static int receive_ping(MPI_Comm comm, int peer)
{
    MPI_Request request;
    int more, done;

    PMPI_Irecv(&more, 1, MPI_INT, peer, PING_TAG, comm, &request);
    for (;;) {
        PMPI_Test(&request, &done, MPI_STATUS_IGNORE);
        if (done) {
            return more;
        }
        sched_yield();
    }
}

/* Both ends time their round trips, and the lower rank says when to stop. */
static double measure_latency_us(MPI_Comm comm, int peer)
{
    bool leads = wn_probe_rank(comm) < peer;
    int more = leads ? 1 : receive_ping(comm, peer);
    uint64_t start = wn_now(), best = UINT64_MAX;

    for (int i = 0; more; i++) {
        uint64_t sent = wn_now();

        more = !leads || i < PINGS_MIN || (i < PINGS_MAX && sent - start < PING_TIME);
        PMPI_Send(&more, 1, MPI_INT, peer, PING_TAG, comm);
        if (more) {
            more = receive_ping(comm, peer);
            uint64_t trip = wn_now() - sent;

            best = WN_MIN(best, trip);
        }
    }
    return (double)best / 2 / WN_MICROSECOND;
}

static double measure_copy_mbit(void)
{
    void *(*volatile copy)(void *, const void *, size_t) = memcpy; /* not to be optimised away */
    char *memory = wn_probe_alloc(2, COPY_BYTES);
    double best = 0;

    memset(memory, 1, 2 * COPY_BYTES);
    for (int i = 0; i < COPY_TRIES; i++) {
        uint64_t start = wn_now();

        copy(memory, memory + COPY_BYTES, COPY_BYTES);
        best = fmax(best, 8e3 * COPY_BYTES / (double)(wn_now() - start));
    }
    free(memory);
    return best;
}

/* The second rank of @pair streams to the leader. */
static void measure_pair(MPI_Comm pair, wn_probe_host_t *host)
{
    wn_probe_stream_t *stream = wn_probe_stream_new();
    bool leads = wn_probe_rank(pair) == 0;

    for (int i = 0; i < LOCAL_TRIES; i++) {
        host->local_mbit =
            fmax(host->local_mbit, wn_probe_stream(stream, pair, leads ? WN_PROBE_NONE : 0, leads));
    }
    host->local_latency_us = measure_latency_us(pair, leads ? 1 : 0);
    free(stream);
}

typedef struct {
    MPI_Comm leaders;
    wn_probe_stream_t *stream;
} network_t;

static void run_round(void *context, const char *stage, const int *targets, double *rates)
{
    network_t *network = context;
    int hosts = wn_probe_size(network->leaders), me = wn_probe_rank(network->leaders);
    bool receives = false;

    wn_probe_show(stage);
    for (int host = 0; host < hosts; host++) {
        receives |= targets[host] == me;
        rates[host] = 0;
    }
    rates[me] = wn_probe_stream(network->stream, network->leaders, targets[me], receives);
    wn_probe_combine(rates, hosts, MPI_MAX, network->leaders);
}

static void keep_least(double *least, double value)
{
    if (*least == 0 || value < *least) {
        *least = value;
    }
}

static void measure_latencies(MPI_Comm leaders, const wn_probe_shape_t *shape,
                              wn_probe_host_t *host)
{
    int me = wn_probe_rank(leaders);

    for (int pairing = 0; pairing < wn_probe_pairing_count(shape->hosts); pairing++) {
        int peer = wn_probe_partner(shape->hosts, pairing, me);

        wn_probe_barrier(leaders);
        if (peer == WN_PROBE_NONE) {
            continue;
        }
        wn_probe_show("latency between hosts");
        double latency = measure_latency_us(leaders, peer);

        keep_least(&host->latency_us, latency);
        if (shape->switch_of[peer] != shape->switch_of[me]) {
            keep_least(&host->cross_latency_us, latency);
        }
    }
}

static void measure_network(MPI_Comm leaders, wn_probe_host_t *host, wn_probe_topology_t *topology)
{
    network_t network = {.leaders = leaders, .stream = wn_probe_stream_new()};
    int hosts = wn_probe_size(leaders);
    MPI_Request request;

    wn_probe_barrier(leaders);
    if (!wn_probe_infer(hosts, run_round, &network, &topology->shape)) {
        wn_probe_out_of_memory();
    }
    free(network.stream);
    measure_latencies(leaders, &topology->shape, host);
    topology->hosts = wn_probe_alloc((size_t)hosts, sizeof(*host));
    PMPI_Iallgather(host, sizeof(*host), MPI_BYTE, topology->hosts, sizeof(*host), MPI_BYTE,
                    leaders, &request);
    wn_probe_wait(&request);
}

void wn_probe_measure(wn_probe_topology_t *topology)
{
    wn_probe_host_t host = {0};

    wn_probe_show("within hosts");
    gethostname(host.name, sizeof(host.name) - 1);
    int leader = find_leader(host.name);
    MPI_Comm local = split_job(true, leader);
    MPI_Comm leaders = split_job(wn_probe_rank(local) == 0, 0);
    MPI_Comm pair = split_job(wn_probe_rank(local) < 2 && wn_probe_size(local) > 1, leader);

    host.ranks = wn_probe_size(local);
    PMPI_Comm_free(&local);
    if (pair != MPI_COMM_NULL) {
        measure_pair(pair, &host);
        PMPI_Comm_free(&pair);
    }
    if (leaders != MPI_COMM_NULL) {
        host.copy_mbit = measure_copy_mbit();
        measure_network(leaders, &host, topology);
        PMPI_Comm_free(&leaders);
    }
    wn_probe_barrier(MPI_COMM_WORLD);
}
