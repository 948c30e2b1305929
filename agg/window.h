/* The window holds, for the spans now under way, the pieces that wait to be added. It is a ring,
 * which is why Winnow's memory does not grow with the buffer.
 *
 * A rank reads its input at most WN_WINDOW_SPANS beyond its first unfinished span. No neighbour
 * can finish a span that we have not read, so none sends us a span twice that far ahead. */
#ifndef WN_AGG_WINDOW_H
#define WN_AGG_WINDOW_H

#include "agg/links.h"

enum {
    WN_WINDOW_SPANS = 1024,
    WN_WINDOW_SLOTS = 2 * WN_WINDOW_SPANS,
};

/* A slot has a shelf for each tier, and one more for a direct exchange. */
enum { WN_SHELF_ACROSS = WN_PLAN_MAX_LEVELS, WN_SHELF_COUNT };

typedef struct {
    uint8_t arrived[WN_SHELF_COUNT];
    bool is_finished;
} wn_slot_t;

typedef struct {
    wn_parcel_t *parcel; /* held; NULL if nothing has arrived */
    wn_piece_t piece;
} wn_input_t;

typedef struct {
    size_t base;  /* the first unfinished span */
    size_t reach; /* no piece has come for this span or a later one */
    wn_slot_t *slots;
    wn_input_t *inputs;
    unsigned inputs_per_slot;
    struct {
        uint16_t start;
        uint16_t size;
    } shelf[WN_SHELF_COUNT];
} wn_window_t;

/* How far a call had got. */
typedef struct {
    wn_cut_t cut;
    size_t base;
    uint8_t ahead[WN_WINDOW_SPANS / 8]; /* a bit for each span from the base on */
} wn_finished_t;

static inline bool wn_finished_has(const wn_finished_t *finished, size_t span)
{
    size_t i = span - finished->base;

    return span < finished->base || (i < WN_WINDOW_SPANS && finished->ahead[i / 8] >> i % 8 & 1);
}

wn_status_t wn_window_init(wn_window_t *window, const wn_schedule_t *schedule);
void wn_window_cleanup(wn_window_t *window);

static inline wn_slot_t *wn_window_slot(const wn_window_t *window, size_t span)
{
    return &window->slots[span % WN_WINDOW_SLOTS];
}

/* The inputs on a shelf, by their members' positions. */
static inline wn_input_t *wn_window_inputs(const wn_window_t *window, size_t span, unsigned shelf)
{
    return &window->inputs[span % WN_WINDOW_SLOTS * window->inputs_per_slot +
                           window->shelf[shelf].start];
}

/* Shelves @piece and holds its parcel. False if the span is out of reach or the place is taken. */
bool wn_window_put(wn_window_t *window, size_t span, unsigned shelf, wn_parcel_t *parcel,
                   const wn_piece_t *piece);

/* Lets go of the pieces on a shelf. */
void wn_window_drop(wn_window_t *window, size_t span, unsigned shelf);

/* The same for every span. */
void wn_window_drop_shelf(wn_window_t *window, unsigned shelf);

/* Notes that the whole sum of @span is stored. */
void wn_window_finish(wn_window_t *window, size_t span);

void wn_window_list_finished(const wn_window_t *window, size_t spans, wn_finished_t *finished);

/* Empties the window of a call that had @spans, however far it got. */
void wn_window_reset(wn_window_t *window, size_t spans);

#endif
