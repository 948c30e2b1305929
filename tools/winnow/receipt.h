/* A temporary file through which rank 0 of a job tells this command something. */
#ifndef WN_WINNOW_RECEIPT_H
#define WN_WINNOW_RECEIPT_H

#include <limits.h>
#include <stdbool.h>

/* Makes an empty file, for the caller to remove. If it cannot, it says why. */
bool wn_receipt_create(char path[PATH_MAX]);

#endif
