/* The state of one coll: its arguments, its phase and its outcome. Owners use it through coll.h,
 * and read only its team, status and outcome. The rest is for the phases. */
#ifndef WN_AGG_CORE_COLL_STATE_H
#define WN_AGG_CORE_COLL_STATE_H

#include "agg/coll/round.h"
#include "agg/core/team.h"
#include "agg/proto/probe.h"
#include "agg/topo/place.h"

/* coll.c has the list of phases for each kind. */
typedef enum { WN_COLL_SUM, WN_COLL_SETUP } wn_coll_kind_t;

typedef struct {
    wn_coll_kind_t kind;
    wn_call_t call; /* the buffers stay the owner's, and must last until the coll is complete */
    wn_lossless_t lossless;
    bool is_small;       /* it is not worth the aggregators' while; the same on all ranks */
    bool may_bounce;     /* short buffers on a GPU are copied, and summed in host memory */
    void *gpu_event;     /* that buffers on a GPU are ready after; see cuda/device.h */
    bool defers;         /* if all ranks do, nothing is added, and the owner makes the sum */
    bool must_defer;     /* if any rank must, the same, and its buffers are not touched */
    bool is_last;        /* the team ends with it, so a failure is told to nobody */
    uint16_t flags;      /* the outcome has all that any rank has raised */
    wn_status_t failure; /* unless WN_OK, this rank comes only to say that it cannot take part */
} wn_coll_args_t;

typedef struct {
    bool is_deferred;
    bool was_forced_to_defer;
    uint16_t flags;

    /* After an error, its ballot's objector is the rank that first gave up, and the value is that
     * rank's status. After WN_ERR_MISMATCH, its signatures are those of two ranks that disagree. */
    wn_summary_t abort;

    bool used_aggregators;
    bool lost_aggregator; /* the ranks then finished the sum without it */
    bool used_gpu;
    bool used_ipc;

    uint64_t bytes_sent;
    uint64_t saved_bytes;   /* by lossless packing */
    uint64_t live_bytes;    /* of our input, counted in non-zero words */
    uint64_t dropped_bytes; /* likewise, and not among those */
    uint64_t helped_bytes;  /* of our input, scanned by workers; in whole chunks */
    wn_finished_t finished; /* how far the sum phase got */
} wn_outcome_t;

typedef struct wn_coll wn_coll_t;

/* A phase is one stage of a coll. None of its functions blocks. */
typedef struct {
    const char *name;

    /* Asked when the coll reaches the phase. All ranks must answer alike, if the phase exchanges
     * anything. NULL stands for always. */
    bool (*is_needed)(const wn_coll_t *coll);

    /* Called until it returns WN_OK, but not while an exchange that it has started is under way.
     * The coll's step is 0 at first, and is the phase's to change. An error fails the coll. */
    wn_status_t (*progress)(wn_coll_t *coll);

    /* Frees what the phase holds, however it has ended. It may be NULL. */
    void (*cleanup)(wn_coll_t *coll);

    /* A coll that has failed skips all phases but these. One that fails itself is called again. */
    bool is_final;
} wn_phase_t;

typedef enum { WN_EXCHANGE_NONE, WN_EXCHANGE_ROUND, WN_EXCHANGE_OOB } wn_exchange_t;

/* A vote as it travels out of band: the maximum of each field is taken. Its layout is the same in
 * every release, so that any two can tell that they differ. */
typedef struct {
    int64_t objection; /* the number of ranks less the objector's, or 0 */
    int64_t has_left;  /* the rank has timed out, and is not waiting for this vote */
    int64_t value;
    int64_t reserved[2];
    int64_t version;
    int64_t negated_version;
} wn_oob_ballot_t;

/* What the phases of set-up share. */
typedef struct {
    int objector; /* the lowest rank on which set-up has failed, or WN_NO_RANK */
    size_t address_size;
    uint8_t *addresses;
    wn_place_t *places;
    int *host_of;
    bool all_name_aggregators;
    bool wants_plan_file; /* rank 0 names one */
    bool has_plan_file;   /* and all ranks follow it */
    bool has_bad_plan;    /* it has failed here, and the default plan may not stand in */
    char *plan_text;
    size_t plan_size;

    bool tries[WN_TRANSPORT_COUNT];
    wn_channel_t *channels[WN_TRANSPORT_COUNT]; /* one of them becomes the team's */
    uint64_t deadline;                          /* for the wireup messages, or the probe */
    bool is_probing;
    wn_probe_t probe;
    uint32_t ucx_picoseconds; /* for a byte; 0 if UCX has not connected */
} wn_setup_state_t;

typedef struct {
    uint64_t started; /* for the trace */
    uint64_t began;   /* on the context's clock */
    uint32_t asked;   /* a bit for each aggregator that no rank knows to be absent */
    wn_channel_t *channel;
    size_t address_size;
    uint8_t *request;
    size_t request_size;
    wn_grants_t *grants;
} wn_attach_state_t;

struct wn_coll {
    wn_node_t node; /* first, so that a node is its coll */
    wn_team_t *team;
    wn_coll_args_t args;
    uint64_t number;    /* among the team's sums, from 1 */
    wn_status_t status; /* WN_IN_PROGRESS until the coll is complete */
    wn_outcome_t outcome;

    const wn_phase_t *const *phase; /* in its kind's list; NULL until the coll has started */
    bool is_in_phase;               /* the phase has been found to be needed */
    unsigned step;
    wn_status_t error; /* WN_OK unless the coll has failed */
    uint64_t started;
    uint64_t all_arrived; /* when tracing: the time by which all ranks were known to have come */
    uint64_t sent_before; /* the team's count of bytes, when the coll started */

    /* The exchange that is under way, or the latest. See exchange.h. */
    wn_exchange_t exchange;
    wn_ballot_t ballot;   /* ours */
    wn_ballot_t votes;    /* all ranks', once the exchange is over */
    bool was_interrupted; /* the round lost an aggregator, so the votes mean nothing */

    /* What the phases of a sum share. */
    wn_call_t call;    /* what is left to add; it starts as args.call */
    uint32_t decision; /* the flags of the vote that went with the sum phase */
    bool has_decided;  /* there has been such a vote */
    bool is_summed;    /* nothing is left to add */
    bool needs_confirm;
    bool needs_redo;
    wn_gpu_context_t *gpu; /* the one that we hold, or NULL */
    bool is_bounced; /* the call is in its bounce buffer, and the result yet to be copied back */

    /* wn_coll_init() clears nothing from here on. Each is filled in before it is used. */
    wn_round_t round;
    wn_oob_ballot_t oob_ballot;
    wn_cause_t cause; /* of this rank's objection */
    union {
        wn_setup_state_t setup;
        wn_attach_state_t attach;
        wn_location_t locations[2]; /* of the source and the target, for gpu_acquire */
        wn_ipc_handle_t *ipc_handles;
        wn_ipc_reduce_run_t ipc_run;
        size_t redo_end;          /* the offset at which the chunks in doubt end */
        wn_status_t flushed_with; /* the error that the flush phase has told our peers of */
    };
};

/* Takes the votes on a sum, from its own round or from the confirm phase. Those on the coll's first
 * sum decide which phases follow. */
static inline void wn_coll_take_votes(wn_coll_t *coll)
{
    if (!coll->has_decided) {
        coll->has_decided = true;
        coll->decision = coll->votes.flags;
        coll->outcome.flags = coll->decision & WN_VOTE_OWNER_FLAGS;
        coll->outcome.was_forced_to_defer = coll->decision & WN_VOTE_FORCE_DEFERRAL;
        coll->outcome.is_deferred =
            coll->outcome.was_forced_to_defer || !(coll->decision & WN_VOTE_VETO_DEFERRAL);
    }
    coll->is_summed = coll->outcome.is_deferred || wn_ballot_moves_data(coll->votes);
}

static inline bool wn_coll_is_first_rank(const wn_coll_t *coll)
{
    return coll->team->params.rank == 0;
}

static inline const wn_settings_t *wn_coll_settings(const wn_coll_t *coll)
{
    return coll->team->context->params.settings;
}

#endif
