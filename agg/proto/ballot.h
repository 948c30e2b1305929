/* A ballot is what one rank brings to a vote, and also the result for all ranks. Every decision
 * that ranks share is taken by merging their ballots. What a rank knows alone only fills its own
 * ballot, so ranks stay on one path even if an earlier call has failed on only some of them. */
#ifndef WN_AGG_PROTO_BALLOT_H
#define WN_AGG_PROTO_BALLOT_H

#include "base/util.h"

#include <stdbool.h>

enum { WN_NO_RANK = INT32_MAX };

typedef enum {
    /* The low 16 bits are for the coll's owner. */
    WN_VOTE_OWNER_FLAGS = 0xffff,

    /* Flags are merged by OR, so an option that all ranks must want is expressed by its veto. These
     * veto leaving the sum to the owner, and adding through CUDA IPC. */
    WN_VOTE_VETO_DEFERRAL = 1 << 16,
    WN_VOTE_VETO_IPC = 1 << 17,

    WN_VOTE_ATTACH = 1 << 18,       /* the aggregators must be asked anew before any data moves */
    WN_VOTE_LOST = 1 << 19,         /* the rank could not finish, because an aggregator was lost */
    WN_VOTE_SUMS_DENSER = 1 << 20,  /* the aggregators' sums were much denser than our input */
    WN_VOTE_IPC_UNMAPPED = 1 << 21, /* the rank's local peers have not mapped its GPU arena */
    WN_VOTE_IPC_OVERFLOW = 1 << 22, /* the rank's part did not fit in that arena */
    WN_VOTE_FORCE_DEFERRAL = 1 << 23, /* the rank cannot add, so the sum is left to the owner */

    /* The order in which the rank takes its chunks. If both are raised, all start again:
     * interleaved, unless a rank vetoes that.
     */
    WN_VOTE_IN_ORDER = 1 << 24,
    WN_VOTE_INTERLEAVED = 1 << 25,
    WN_VOTE_BOTH_ORDERS = WN_VOTE_IN_ORDER | WN_VOTE_INTERLEAVED,
    WN_VOTE_VETO_INTERLEAVING = 1 << 26,

    /* With both vetoed, the pipeline is the only way left. */
    WN_VOTE_PIPELINE = WN_VOTE_VETO_DEFERRAL | WN_VOTE_VETO_IPC,
} wn_vote_flag_t;

typedef struct {
    int32_t objector; /* the lowest rank on which something failed, or WN_NO_RANK */
    uint32_t value;   /* the greatest of the ranks' values */
    uint32_t flags;   /* all that any rank has raised */
} wn_ballot_t;

static inline wn_ballot_t wn_ballot(uint32_t flags)
{
    return (wn_ballot_t){.objector = WN_NO_RANK, .flags = flags};
}

static inline wn_ballot_t wn_ballot_merge(wn_ballot_t a, wn_ballot_t b)
{
    return (wn_ballot_t){WN_MIN(a.objector, b.objector), WN_MAX(a.value, b.value),
                         a.flags | b.flags};
}

/* Whether a sum goes through the pipeline now. A rank asks this of the ballots merged so far, so
 * one that has nothing else in mind starts at once. No chunk can be finished without every rank's
 * input, so the targets are untouched if the final answer is no. */
static inline bool wn_ballot_moves_data(wn_ballot_t ballot)
{
    return (ballot.flags & (WN_VOTE_PIPELINE | WN_VOTE_ATTACH | WN_VOTE_FORCE_DEFERRAL)) ==
               WN_VOTE_PIPELINE &&
           (ballot.flags & WN_VOTE_BOTH_ORDERS) != WN_VOTE_BOTH_ORDERS;
}

#endif
