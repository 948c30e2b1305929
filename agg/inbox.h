/* The receiving half of the links. It checks each message that arrives, takes the credits from its
 * header, and sorts it by call. This is what the sending half needs of it; the rest of the engine
 * uses links.h. */
#ifndef WN_AGG_INBOX_H
#define WN_AGG_INBOX_H

#include "agg/links.h"

/* Takes in a message that needs no checking, and a reference to @packet of its own. */
wn_status_t wn_inbox_accept(wn_links_t *links, wn_link_t *link, const wn_header_t *header,
                            wn_packet_t *packet);

/* Sorts what came early again, once the stamp is that of a new call. */
void wn_inbox_begin_call(wn_links_t *links);

void wn_inbox_cleanup(wn_links_t *links);

#endif
