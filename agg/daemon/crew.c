#include "agg/daemon/crew.h"

#include "agg/daemon/adder.h"
#include "agg/daemon/porter.h"
#include "base/thread.h"
#include "base/workers.h"

#include <string.h>

static void *porter_main(void *argument)
{
    wn_hand_t *hand = argument;

    pthread_setname_np(pthread_self(), "winnow-porter");
    wn_porter_run(hand->roster, hand->net_options);
    return NULL;
}

static void pin_self(const wn_cores_t *cores, unsigned index)
{
    if (index >= cores->count || cores->core[index] == WN_UNPINNED) {
        return;
    }
    if (wn_thread_pin(pthread_self(), cores->core[index]) != 0) {
        wn_warn("a thread runs unpinned, as core %d cannot be had: check WINNOW_AGGREGATOR_CORES",
                cores->core[index]);
    }
}

static void *adder_main(void *argument)
{
    wn_hand_t *hand = argument;

    pin_self(&hand->roster->options->settings.aggregator_cores, hand->index);
    pthread_setname_np(pthread_self(), "winnow-adder");
    wn_adder_run(hand->roster, hand->index);
    return NULL;
}

static int crew_add(wn_crew_t *crew, void *(*run)(void *), wn_hand_t hand)
{
    wn_hand_t *place = &crew->hands[crew->count];

    *place = hand;

    int error = wn_thread_start(&place->thread, run, place);
    crew->count += error == 0;
    return error;
}

wn_status_t wn_crew_start(wn_crew_t *crew, wn_roster_t *roster, const wn_net_options_t *net_options,
                          wn_cause_t *cause)
{
    crew->count = 0;

    int error =
        crew_add(crew, porter_main, (wn_hand_t){.roster = roster, .net_options = net_options});
    for (unsigned i = 0; i < roster->options->threads && error == 0; i++) {
        error = crew_add(crew, adder_main, (wn_hand_t){.roster = roster, .index = i});
    }
    if (error != 0) {
        return wn_fail(cause, WN_ERR_NO_MEMORY, "cannot start a thread: %s", strerror(error));
    }
    return WN_OK;
}

void wn_crew_join(wn_crew_t *crew)
{
    while (crew->count > 0) {
        pthread_join(crew->hands[--crew->count].thread, NULL);
    }
}
