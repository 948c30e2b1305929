#include "pmpi/init_check.h"

#include "agg/proto/wire.h"
#include "pmpi/wait.h"
#include "pmpi/world.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CURE                                                                                   \
    "Give it to every rank: use 'winnow run', or mpirun -x (Open MPI), -genv (MPICH) or srun " \
    "--export. A plain VARIABLE=value before mpirun reaches only the first host"

#define NOTICE_AFTER (5 * WN_SECOND)

/* Tells our exchange from a collective of a rank that has no Winnow. */
enum { MARK = 0x57494e00 + WN_TEAM_VERSION };

/* MPI_LONG_INT */
typedef struct {
    long value;
    int rank;
} located_t;

/* After MPI_MAXLOC: the greatest of each value and of its complement, and a rank that has it. */
typedef struct {
    located_t greatest;
    located_t least;
} range_t;

/* Its size is the same in every version, so that any two can tell that they differ. */
typedef struct {
    range_t mark;
    range_t is_strict;
    range_t setting[WN_SETTINGS_AGREED_MAX];
} exchange_t;

static range_t range_of(uint64_t value, int rank)
{
    return (range_t){{(long)value, rank}, {~(long)value, rank}};
}

static bool range_differs(const range_t *range)
{
    return range->greatest.value != ~range->least.value;
}

static int abort_job(const char *why)
{
    wn_error("%s. Is LD_PRELOAD missing on some? " CURE
             ". WINNOW_INIT_TIMEOUT=0 on all ranks skips this check",
             why);
    return PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

typedef struct {
    wn_mpi_waiter_t super;
    MPI_Request request;
    uint64_t started;
    uint64_t timeout;
    bool has_warned;
} exchange_waiter_t;

static wn_status_t exchange_test(wn_waiter_t *waiter, wn_activity_t *activity)
{
    exchange_waiter_t *self = (exchange_waiter_t *)waiter;
    uint64_t waited = wn_now() - self->started;
    int is_done = 0;

    *activity = WN_ACTIVITY_NONE;
    if (PMPI_Test(&self->request, &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS) {
        return WN_ERR_MPI;
    }
    if (!is_done && !self->has_warned && waited > NOTICE_AFTER) {
        self->has_warned = true;
        wn_warn("still waiting in MPI_Init for some ranks. Is LD_PRELOAD missing on them?");
    }
    return is_done ? WN_OK : waited < self->timeout ? WN_IN_PROGRESS : WN_ERR_TIMEOUT;
}

static int exchange_run(const wn_runtime_t *runtime, exchange_t *exchange)
{
    exchange_waiter_t waiter = {.super = wn_mpi_waiter(exchange_test),
                                .started = wn_now(),
                                .timeout = runtime->settings.init_timeout * WN_SECOND};

    waiter.super.super.is_crowded = true; /* it may be, and we cannot tell yet */
    if (PMPI_Iallreduce(MPI_IN_PLACE, exchange, sizeof *exchange / sizeof(located_t), MPI_LONG_INT,
                        MPI_MAXLOC, MPI_COMM_WORLD, &waiter.request) != MPI_SUCCESS ||
        wn_mpi_wait(&waiter.super) != WN_OK) {
        return abort_job("some ranks did not answer Winnow in MPI_Init");
    }
    if (range_differs(&exchange->mark)) {
        return abort_job("some ranks have another version of Winnow, or none");
    }
    return MPI_SUCCESS;
}

/* The two ranks at the ends of the range each say what they have. */
static void report_difference(const wn_runtime_t *runtime, const char *name, const range_t *range)
{
    char text[512];
    int one = range->least.rank;
    int other = range->greatest.rank;

    if (runtime->rank == one || runtime->rank == other) {
        wn_settings_describe(name, environ, text, sizeof text);
        wn_error("%s is %s here but differs on rank %d, so Winnow is off on all ranks. " CURE, name,
                 text, runtime->rank == one ? other : one);
    }
}

/* The exchange holds only the number of aggregators. Once that agrees, all compare with rank 0. */
static range_t compare_aggregators(const wn_runtime_t *runtime)
{
    const wn_endpoints_t *own = &runtime->settings.aggregators;
    wn_endpoints_t first = *own;

    PMPI_Bcast(&first, sizeof first, MPI_BYTE, 0, MPI_COMM_WORLD);

    range_t range = range_of(!wn_endpoints_are_equal(own, &first), runtime->rank);
    PMPI_Allreduce(MPI_IN_PLACE, &range, 2, MPI_LONG_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    return range;
}

int wn_init_check(const wn_runtime_t *runtime)
{
    const wn_settings_t *settings = &runtime->settings;
    wn_agreed_t agreed[WN_SETTINGS_AGREED_MAX] = {0};
    size_t count = wn_settings_list_agreed(settings, agreed);
    exchange_t exchange = {0};
    bool differs = false;

    if (settings->init_timeout == 0 ||
        (runtime->ranks == 1 && settings->transport != WN_CHOOSE_MPI &&
         !wn_settings_list(settings, WN_SUM_IALLREDUCE))) {
        return MPI_SUCCESS;
    }
    exchange.mark = range_of(MARK, runtime->rank);
    exchange.is_strict = range_of(settings->fallback == WN_FALLBACK_ERROR, runtime->rank);
    for (size_t i = 0; i < WN_SETTINGS_AGREED_MAX; i++) {
        exchange.setting[i] = range_of(agreed[i].value, runtime->rank);
    }

    int error = exchange_run(runtime, &exchange);
    for (size_t i = 0; i < count && error == MPI_SUCCESS; i++) {
        if (strcmp(agreed[i].name, "WINNOW_AGGREGATORS") == 0 && agreed[i].value > 0 &&
            !range_differs(&exchange.setting[i])) {
            exchange.setting[i] = compare_aggregators(runtime);
        }
        if (range_differs(&exchange.setting[i])) {
            report_difference(runtime, agreed[i].name, &exchange.setting[i]);
            differs = true;
        }
    }
    if (!differs) {
        if (error == MPI_SUCCESS && !runtime->is_off) {
            wn_world_open(runtime);
        }
        return error;
    }
    wn_runtime_turn_off();
    if (!exchange.is_strict.greatest.value) {
        return MPI_SUCCESS;
    }
    PMPI_Barrier(MPI_COMM_WORLD); /* so that no rank ends the job before the cause is printed */
    return wn_raise(MPI_COMM_WORLD, MPI_ERR_ARG);
}
