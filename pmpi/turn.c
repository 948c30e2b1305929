#include "pmpi/turn.h"

#include "base/trace.h"
#include "pmpi/wait.h"

wn_status_t wn_turn(wn_comm_t *comm, const wn_call_t *call, wn_result_t *result)
{
    uint64_t sent_before = result->outcome.bytes_sent;
    wn_wait_t wait = wn_wait_begin(comm->is_crowded);
    wn_stall_t stall = wn_stall_begin(&comm->occasion, comm->engine);
    wn_activity_t activity;
    wn_status_t status;

    wn_engine_start(comm->engine, call);
    do {
        status = wn_engine_progress(comm->engine, &activity);
        if (wn_trace_is_on() && result->gathered == 0 && wn_engine_has_gathered(comm->engine)) {
            result->gathered = wn_now();
        }
        if (status == WN_IN_PROGRESS && activity == WN_ACTIVITY_NONE) {
            uint64_t now = wn_wait_idle(&wait);

            wn_engine_tick(comm->engine, now);
            if (wn_stall_check(&stall, now - wait.idle_since)) {
                wn_engine_time_out(comm->engine);
            }
        } else if (status == WN_IN_PROGRESS) {
            wn_wait_busy(&wait, activity == WN_ACTIVITY_SENT);
        }
    } while (status == WN_IN_PROGRESS);
    wn_wait_end(&wait);

    result->outcome = wn_engine_outcome(comm->engine);
    result->outcome.bytes_sent += sent_before;
    result->flags |= result->outcome.flags;
    return status;
}
