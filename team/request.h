/* A request is a sum that waits for its team's progress thread, and then its result. */
#ifndef WN_TEAM_REQUEST_H
#define WN_TEAM_REQUEST_H

#include "team/state.h"

/* @request must last until it is complete. */
void wn_team_request_post(winnow_request_t *request, winnow_team_t *team,
                          const wn_coll_args_t *args);

/* Posts the last coll of a team, which tells the other ranks that this one needs nothing more. A
 * process that ended without it could make the kernel discard data that they have yet to read. */
void wn_team_request_post_leave(winnow_request_t *request, winnow_team_t *team);

/* As winnow_request_wait(). After an error, the request has the cause. */
int wn_team_request_wait(winnow_request_t *request, double seconds);

#endif
