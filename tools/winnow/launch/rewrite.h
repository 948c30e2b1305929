/* How each launcher is told to export the preload and our variables. The program's own words are
 * copied as they are. */
#ifndef WN_WINNOW_LAUNCH_REWRITE_H
#define WN_WINNOW_LAUNCH_REWRITE_H

#include "base/status.h"
#include "tools/winnow/launch/launch.h"

#define WN_PRELOAD "LD_PRELOAD"

typedef struct wn_rewriter wn_rewriter_t;

extern const wn_rewriter_t wn_rewriter_openmpi;
extern const wn_rewriter_t wn_rewriter_hydra;
extern const wn_rewriter_t wn_rewriter_srun;
extern const wn_rewriter_t wn_rewriter_horovod;

/* Adds to @launch the @arguments that follow the launcher's name, and what it takes for the ranks
 * to preload @library. */
wn_status_t wn_rewrite(wn_launch_t *launch, const wn_rewriter_t *rewriter, char *const *arguments,
                       const char *library);

#endif
