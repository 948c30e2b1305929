/* The tools' exit statuses, besides EXIT_SUCCESS and EXIT_FAILURE. They follow the shell's. */
#ifndef WN_COMMON_EXIT_STATUS_H
#define WN_COMMON_EXIT_STATUS_H

enum {
    WN_EXIT_USAGE = 2,
    WN_EXIT_CANNOT_RUN = 126,
    WN_EXIT_NOT_FOUND = 127,
    WN_EXIT_SIGNAL_BASE = 128 /* plus the signal's number */
};

#endif
