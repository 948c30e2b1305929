#include "agg/client/lane_request.h"

#include "agg/proto/wire.h"

#include <string.h>

/* No plan of equal groups has a longer period. */
enum { PERIOD_MAX = WN_LANE_REQUEST_RANKS_MAX / 2, PERIOD_MAX_PER_RANK = 4 };

typedef struct {
    const uint8_t *next;
    size_t left;
} reader_t;

static size_t level_members(const wn_plan_t *plan, int level)
{
    return level == 0 ? plan->ranks : plan->level[level - 1].groups;
}

static const wn_class_t *aggregated_class(const wn_plan_t *plan)
{
    return &plan->classes[plan->class_count - 1];
}

size_t wn_lane_request_addresses_offset(const wn_plan_t *plan)
{
    size_t size = sizeof(wn_lane_request_head_t) +
                  (aggregated_class(plan)->weights != NULL ? plan->ranks : 0);

    for (int level = 0; level < plan->levels; level++) {
        size += level_members(plan, level) * sizeof(uint16_t);
    }
    return size;
}

void wn_lane_request_write(void *bytes, const wn_plan_t *plan, uint32_t sequence,
                           size_t address_size)
{
    const wn_class_t *class = aggregated_class(plan);
    wn_lane_request_head_t head = {.version = WN_WIRE_VERSION,
                                   .ranks = plan->ranks,
                                   .chunk_max = class->chunk_max,
                                   .address_size = address_size,
                                   .sequence = sequence,
                                   .levels = plan->levels,
                                   .has_weights = class->weights != NULL};
    uint8_t *next = mempcpy(bytes, &head, sizeof head);

    for (int level = 0; level < plan->levels; level++) {
        for (size_t i = 0; i < level_members(plan, level); i++) {
            uint16_t group = plan->level[level].group_of[i];

            next = mempcpy(next, &group, sizeof group);
        }
    }
    if (class->weights != NULL) {
        memcpy(next, class->weights, plan->ranks);
    }
}

/* Returns the next @size bytes, or NULL if there are fewer. */
static const uint8_t *reader_take(reader_t *reader, size_t size)
{
    if (size > reader->left) {
        return NULL;
    }
    reader->next += size;
    reader->left -= size;
    return reader->next - size;
}

static wn_status_t read_level(reader_t *reader, wn_plan_t *plan)
{
    size_t members = level_members(plan, plan->levels);
    const uint8_t *groups = reader_take(reader, members * sizeof(uint16_t));
    int group_of[WN_LANE_REQUEST_RANKS_MAX];

    if (groups == NULL) {
        return WN_ERR_INVALID;
    }
    for (size_t i = 0; i < members; i++) {
        group_of[i] = groups[2 * i] | groups[2 * i + 1] << 8;
    }
    return wn_plan_add_level(plan, group_of);
}

static wn_status_t read_plan(reader_t *reader, const wn_lane_request_head_t *head, wn_plan_t *plan)
{
    const uint8_t *weights = NULL;
    wn_status_t status = WN_OK;

    wn_plan_begin(plan, head->ranks, head->ranks);
    for (int level = 0; level < head->levels && status == WN_OK; level++) {
        status = read_level(reader, plan);
    }
    if (status != WN_OK) {
        return status;
    }
    if (!wn_plan_is_complete(plan) ||
        (head->has_weights && (weights = reader_take(reader, head->ranks)) == NULL)) {
        return WN_ERR_INVALID;
    }
    return wn_plan_add_class(plan, SIZE_MAX, head->chunk_max, weights);
}

/* An aggregator's routes, and the time to work them out, grow with the period of the owner map: the
 * number of chunks after which the top group has the same leaders again. Very uneven groups make
 * that huge even for a few ranks. */
static bool plan_is_affordable(const wn_plan_t *plan)
{
    size_t limit = WN_MIN(PERIOD_MAX_PER_RANK * plan->ranks, PERIOD_MAX);
    size_t round = 1;

    for (int level = 0; level < plan->levels - 1 && round <= limit; level++) {
        round *= plan->level[level].widest;
    }
    return round <= limit;
}

wn_status_t wn_lane_request_read(wn_lane_request_t *parsed, const void *bytes, size_t size,
                                 wn_cause_t *cause)
{
    reader_t reader = {bytes, size};
    wn_lane_request_head_t head;

    if (reader_take(&reader, sizeof head) == NULL) {
        return wn_fail(cause, WN_ERR_PROTOCOL, "the job's request is cut short");
    }
    memcpy(&head, bytes, sizeof head);
    if (head.version != WN_WIRE_VERSION) {
        return wn_fail(cause, WN_ERR_PROTOCOL,
                       "the job has wire format %u and the aggregator %u: run the same version of "
                       "Winnow on both",
                       head.version, WN_WIRE_VERSION);
    }
    if (head.ranks < 2 || head.ranks > WN_LANE_REQUEST_RANKS_MAX ||
        head.address_size > WN_LANE_ADDRESS_MAX || head.has_weights > 1 || head.reserved != 0) {
        return wn_fail(cause, WN_ERR_PROTOCOL, "the job's request is malformed");
    }

    wn_status_t status = read_plan(&reader, &head, &parsed->plan);
    if (status != WN_OK || reader.left != (size_t)head.ranks * head.address_size) {
        wn_plan_cleanup(&parsed->plan);
        return status == WN_ERR_NO_MEMORY
                   ? wn_fail(cause, status, "out of memory")
                   : wn_fail(cause, WN_ERR_PROTOCOL, "the job's plan is malformed");
    }
    if (!plan_is_affordable(&parsed->plan)) {
        wn_plan_cleanup(&parsed->plan);
        return wn_fail(cause, WN_ERR_PROTOCOL,
                       "the job's groups are too uneven: spread its ranks more evenly over hosts");
    }
    parsed->sequence = head.sequence;
    parsed->address_size = head.address_size;
    parsed->addresses = reader.next;
    return WN_OK;
}
