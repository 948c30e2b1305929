/* The watch notices an aggregator that has been cut off or stopped, which no network reports in
 * good time. It counts unanswered pings, not seconds, so a rank that was itself stopped does not
 * blame the aggregator when it resumes. */
#ifndef WN_AGG_WATCH_H
#define WN_AGG_WATCH_H

#include "agg/links.h"

/* Call it while idle, with the time. It gives up after about @patience of silence. */
wn_status_t wn_watch_tick(wn_links_t *links, uint64_t now, uint64_t patience);

#endif
