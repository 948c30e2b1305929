#include "agg/local/team.h"

#include "base/assert.h"

#include <stdlib.h>

/* The id of a team that is not yet connected. */
#define UNCONNECTED UINT64_MAX

/* The default plan, which fixes the order of addition. Call this and the next three with the host's
 * lock held. */
static const wn_plan_t *host_get_plan(wn_local_host_t *host, int ranks)
{
    if (host->plans == NULL &&
        (host->plans = (wn_plan_t **)calloc(host->ranks + 1, sizeof(wn_plan_t *))) == NULL) {
        return NULL;
    }
    if (host->plans[ranks] != NULL) {
        return host->plans[ranks];
    }

    wn_plan_t *plan = malloc(sizeof *plan);
    int *host_of = calloc(ranks, sizeof *host_of);
    if (plan != NULL && host_of != NULL &&
        wn_plan_init(plan, ranks, host_of, WN_PLAN_RADIX) == WN_OK) {
        host->plans[ranks] = plan;
    } else {
        free(plan);
    }
    free(host_of);
    return host->plans[ranks];
}

static void host_recycle(wn_local_host_t *host, wn_local_team_t *team)
{
    for (wn_local_buffer_kind_t kind = 0; kind < WN_LOCAL_BUFFER_KINDS; kind++) {
        for (wn_local_buffer_t *buffer = host->buffers[kind]; buffer != NULL;
             buffer = buffer->next) {
            buffer->team = buffer->team == team ? NULL : buffer->team;
        }
    }
    free((void *)team->slots);
    team->slots = NULL;
    team->next = host->spare;
    host->spare = team;
}

static void host_recycle_finished(wn_local_host_t *host)
{
    for (wn_local_team_t **link = &host->closed, *team; (team = *link) != NULL;) {
        if (!wn_local_team_has_timed_out(team) &&
            (team->id == UNCONNECTED || wn_local_team_has_finished(team, team->sequence))) {
            *link = team->next;
            host_recycle(host, team);
        } else {
            link = &team->next;
        }
    }
}

/* Returns a team of which only the slot is filled in, or NULL. */
static wn_local_team_t *host_take_team(wn_local_host_t *host)
{
    host_recycle_finished(host);

    wn_local_team_t *team = host->spare;
    if (team != NULL) {
        host->spare = team->next;
        return team;
    }

    team = malloc(sizeof *team);
    wn_shm_offset_t offset =
        team != NULL ? wn_shm_segment_allocate(host->segment, sizeof(wn_local_slot_t)) : 0;
    if (offset == 0) {
        free(team);
        return NULL;
    }
    team->slot = wn_shm_segment_at(host->segment, offset);
    return team;
}

/* Returns the lowest rank in @item, which is a rank at level 0 and a group of the level below at
 * any other. */
static int lowest_rank(const wn_plan_t *plan, int level, int item)
{
    while (level-- > 0) {
        item = wn_plan_member(plan, level, item, 0);
    }
    return item;
}

static void team_find_groups(wn_local_team_t *team)
{
    const wn_plan_t *plan = team->plan;
    int top = plan->levels - 1;

    wn_assert(plan->levels <= WN_LOCAL_LEVELS_MAX, "%d ranks, %d levels", plan->ranks, top + 1);
    for (int level = 0, item = team->rank; level <= top; level++) {
        wn_local_group_t *group = &team->group[level];

        team->top_rank = lowest_rank(plan, level, item);
        item = plan->level[level].group_of[item];
        group->size = wn_plan_group_size(plan, level, item);
        for (unsigned i = 0; i < group->size; i++) {
            group->ranks[i] = lowest_rank(plan, level, wn_plan_member(plan, level, item, (int)i));
        }
        team->led += level < top && group->ranks[0] == team->rank;
    }
}

/* No other rank reads the slot until it has our address. */
static void slot_reset(wn_local_slot_t *slot)
{
    atomic_store_explicit(&slot->up[0].header, 0, memory_order_relaxed);
    atomic_store_explicit(&slot->up[1].header, 0, memory_order_relaxed);
    atomic_store_explicit(&slot->down.header, 0, memory_order_relaxed);
    atomic_store_explicit(&slot->aborted_from, UINT64_MAX, memory_order_relaxed);
    atomic_store_explicit(&slot->packed, 0, memory_order_relaxed);
    atomic_store_explicit(&slot->added, 0, memory_order_relaxed);
}

wn_local_team_t *wn_local_team_create(wn_local_host_t *host, int rank, int ranks,
                                      wn_local_address_t *address)
{
    wn_local_slot_t **slots = (wn_local_slot_t **)malloc(ranks * sizeof(wn_local_slot_t *));

    wn_assert(ranks >= 2 && ranks <= host->ranks, "%d of the host's %d", ranks, host->ranks);
    pthread_mutex_lock(&host->lock);
    const wn_plan_t *plan = host_get_plan(host, ranks);
    wn_local_team_t *team = slots != NULL && plan != NULL ? host_take_team(host) : NULL;
    pthread_mutex_unlock(&host->lock);

    *address = (wn_local_address_t){0};
    if (team == NULL) {
        free((void *)slots);
        return NULL;
    }
    *team = (wn_local_team_t){.host = host,
                              .rank = rank,
                              .ranks = ranks,
                              .id = UNCONNECTED,
                              .eager_bytes =
                                  ranks == 2 ? WN_LOCAL_EAGER_PAIR_BYTES : WN_LOCAL_EAGER_BYTES,
                              .slot = team->slot,
                              .slots = slots,
                              .plan = plan};
    team_find_groups(team);
    slot_reset(team->slot);
    address->slot = (uint8_t *)team->slot - host->segment->base;
    address->finished = atomic_load_explicit(&team->slot->finished, memory_order_relaxed);
    return team;
}

/* Several ranks may do this at once, from different sums. */
static void slot_abort(wn_local_slot_t *slot, const wn_local_team_t *team, int culprit)
{
    uint64_t from = slot->aborted_from;

    while (team->sequence < from &&
           !atomic_compare_exchange_weak(&slot->aborted_from, &from, team->sequence)) {
    }
    atomic_store_explicit(&slot->aborted_by, culprit, memory_order_relaxed);
    atomic_store_explicit(&slot->aborted, team->id, memory_order_release);
}

bool wn_local_team_connect(wn_local_team_t *team, const wn_local_address_t *addresses)
{
    for (int rank = 0; rank < team->ranks; rank++) {
        if (addresses[rank].slot == 0) {
            return false;
        }
        team->slots[rank] = wn_shm_segment_at(team->host->segment, addresses[rank].slot);
        team->sequence = WN_MAX(team->sequence, addresses[rank].finished);
    }
    team->id = team->sequence + 1;

    /* A rank that timed out in set-up did not know our slot, and could mark only its own. */
    for (int rank = 0; rank < team->ranks; rank++) {
        if (atomic_load_explicit(&team->slots[rank]->aborted, memory_order_acquire) ==
            UNCONNECTED) {
            slot_abort(team->slot, team, rank);
        }
    }
    return true;
}

void wn_local_team_destroy(wn_local_team_t *team)
{
    wn_local_host_t *host = team->host;

    pthread_mutex_lock(&host->lock);
    team->next = host->closed;
    host->closed = team;
    host_recycle_finished(host);
    pthread_mutex_unlock(&host->lock);
}

void wn_local_team_time_out(wn_local_team_t *team)
{
    slot_abort(team->slot, team, team->rank);
    for (int rank = 0; rank < team->ranks && team->id != UNCONNECTED; rank++) {
        slot_abort(team->slots[rank], team, team->rank);
    }
}

void wn_local_team_show_waiting(wn_local_team_t *team, uint64_t now)
{
    atomic_store_explicit(&team->slot->waiting_at, now, memory_order_relaxed);
}

size_t wn_local_team_list_silent(const wn_local_team_t *team, uint64_t since, int *ranks,
                                 size_t most)
{
    size_t count = 0;

    for (int rank = 0; rank < team->ranks; rank++) {
        const wn_local_slot_t *slot = team->slots[rank];
        size_t distance = (team->rank - rank + team->ranks) % team->ranks;

        if (distance > 0 && distance <= most && slot->waiting_at < since &&
            slot->finished < team->sequence) {
            ranks[count++] = rank;
        }
    }
    return count;
}
