/* Whether only one thread at a time calls Winnow. Locks and atomic additions would be a large part
 * of the time of a small sum, so its path then leaves them out. */
#ifndef WN_BASE_SERIAL_H
#define WN_BASE_SERIAL_H

#include <stdbool.h>

/* The owner may set it, before its first sum. */
extern bool wn_is_serial;

#endif
