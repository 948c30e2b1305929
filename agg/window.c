#include "agg/window.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

static void window_add_shelf(wn_window_t *window, unsigned shelf, unsigned size)
{
    window->shelf[shelf].start = window->inputs_per_slot;
    window->shelf[shelf].size = size;
    window->inputs_per_slot += size;
}

wn_status_t wn_window_init(wn_window_t *window, const wn_schedule_t *schedule)
{
    unsigned top = schedule->tiers - 1;

    *window = (wn_window_t){0};
    for (unsigned tier = 0; tier < top; tier++) {
        window_add_shelf(window, tier, schedule->tier[tier].size);
    }
    if (schedule->has_course[WN_COURSE_FOREST]) {
        window_add_shelf(window, top, schedule->tier[top].size);
    }
    if (schedule->has_course[WN_COURSE_DIRECT]) {
        window_add_shelf(window, WN_SHELF_ACROSS, schedule->tier[top].size);
    }

    window->slots = calloc(WN_WINDOW_SLOTS, sizeof *window->slots);
    window->inputs = calloc(window->inputs_per_slot + 1, WN_WINDOW_SLOTS * sizeof *window->inputs);
    if (window->slots == NULL || window->inputs == NULL) {
        wn_window_cleanup(window);
        return WN_ERR_NO_MEMORY;
    }
    return WN_OK;
}

void wn_window_cleanup(wn_window_t *window)
{
    free(window->slots);
    free(window->inputs);
    *window = (wn_window_t){0};
}

bool wn_window_put(wn_window_t *window, size_t span, unsigned shelf, wn_parcel_t *parcel,
                   const wn_piece_t *piece)
{
    unsigned position = parcel->link->neighbour.position;

    if (span - window->base >= WN_WINDOW_SLOTS || position >= window->shelf[shelf].size) {
        return false;
    }

    wn_input_t *input = &wn_window_inputs(window, span, shelf)[position];
    if (input->parcel != NULL) {
        return false;
    }
    *input = (wn_input_t){parcel, *piece};
    parcel->holders++;
    window->reach = WN_MAX(window->reach, span + 1);
    wn_window_slot(window, span)->arrived[shelf]++;
    return true;
}

void wn_window_drop(wn_window_t *window, size_t span, unsigned shelf)
{
    uint8_t *arrived = &wn_window_slot(window, span)->arrived[shelf];

    for (wn_input_t *input = wn_window_inputs(window, span, shelf); *arrived > 0; input++) {
        if (input->parcel != NULL) {
            wn_parcel_release(input->parcel);
            input->parcel = NULL;
            --*arrived;
        }
    }
}

/* Readies a slot for its next span. */
static void window_clear(wn_window_t *window, size_t span)
{
    static const uint8_t none[WN_SHELF_COUNT];
    wn_slot_t *slot = wn_window_slot(window, span);

    for (unsigned shelf = 0; memcmp(slot->arrived, none, sizeof none) != 0; shelf++) {
        wn_window_drop(window, span, shelf);
    }
    slot->is_finished = false;
}

void wn_window_finish(wn_window_t *window, size_t span)
{
    wn_window_slot(window, span)->is_finished = true;
    while (wn_window_slot(window, window->base)->is_finished) {
        window_clear(window, window->base++);
    }
}

void wn_window_drop_shelf(wn_window_t *window, unsigned shelf)
{
    for (size_t span = window->base; span < window->reach; span++) {
        wn_window_drop(window, span, shelf);
    }
}

void wn_window_list_finished(const wn_window_t *window, size_t spans, wn_finished_t *finished)
{
    finished->base = window->base;
    memset(finished->ahead, 0, sizeof finished->ahead);
    for (size_t i = 0; i < WN_WINDOW_SPANS && window->base + i < spans; i++) {
        finished->ahead[i / 8] |= wn_window_slot(window, window->base + i)->is_finished << i % 8;
    }
}

void wn_window_reset(wn_window_t *window, size_t spans)
{
    for (size_t span = window->base; span < spans && span < window->base + WN_WINDOW_SLOTS;
         span++) {
        window_clear(window, span);
    }
    window->base = 0;
    window->reach = 0;
}
