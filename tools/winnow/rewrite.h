/* How each launcher is told to export the preload and our variables. The program's own words are
 * copied as they are. */
#ifndef WN_CLI_REWRITE_H
#define WN_CLI_REWRITE_H

#include "tools/winnow/launcher.h"

#define WN_PRELOAD "LD_PRELOAD"

typedef struct wn_dialect wn_dialect_t;

extern const wn_dialect_t wn_dialect_openmpi;
extern const wn_dialect_t wn_dialect_hydra;
extern const wn_dialect_t wn_dialect_srun;
extern const wn_dialect_t wn_dialect_horovod;

/* Adds to @launch the @arguments that follow the launcher's name, and what it takes for the ranks
 * to preload @library. */
wn_status_t wn_rewrite(wn_launch_t *launch, const wn_dialect_t *dialect, char *const *arguments,
                       const char *library);

#endif
