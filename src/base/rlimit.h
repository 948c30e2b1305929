/* What the process has left under its resource limits. We take a scarce resource only if plenty
 * remains, because the program and its MPI may need it later and cannot do without. */
#ifndef WN_BASE_RLIMIT_H
#define WN_BASE_RLIMIT_H

#include "base/log.h"

#include <stddef.h>

/* Each fails unless the process could take four times the amount, and then names @user. */
wn_status_t wn_rlimit_check_memory(size_t bytes, const char *user, wn_cause_t *cause);
wn_status_t wn_rlimit_check_descriptors(unsigned count, const char *user, wn_cause_t *cause);

#endif
