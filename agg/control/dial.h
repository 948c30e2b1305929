/* A client's exchange with daemons: connect, prove the token both ways, ask one thing, and hear the
 * answer. */
#ifndef WN_CONTROL_DIAL_H
#define WN_CONTROL_DIAL_H

#include "agg/control/frame.h"
#include "base/value.h"

/* Hears, once, how the daemon at @index answered. With an @answer, which lasts for the call,
 * @socket is the callee's to close. Without one, @cause says why. */
typedef void wn_answer_handler_t(void *context, size_t index, const wn_frame_t *answer, int socket,
                                 const wn_cause_t *cause);

typedef struct {
    const char *token_file;
    unsigned timeout;     /* seconds, for all of it */
    wn_frame_t *question; /* a JOIN or a QUERY */
    wn_answer_handler_t *handler;
    void *context;
} wn_errand_t;

/* Asks all of @daemons at once. */
void wn_dial(const wn_endpoints_t *daemons, const wn_errand_t *errand);

#endif
