/* How each launcher is told to export the preload and our variables. The program's own words are
 * copied as they are, apart from a preload that `env` would put in place of ours. */
#ifndef WN_WINNOW_LAUNCH_REWRITE_H
#define WN_WINNOW_LAUNCH_REWRITE_H

#include "base/status.h"
#include "tools/winnow/launch/exports.h"
#include "tools/winnow/launch/launch.h"

typedef struct wn_rewriter wn_rewriter_t;

extern const wn_rewriter_t wn_rewriter_openmpi;
extern const wn_rewriter_t wn_rewriter_hydra;
extern const wn_rewriter_t wn_rewriter_srun;
extern const wn_rewriter_t wn_rewriter_horovod;

/* For any other command, such as a job script, which may start any launcher. */
extern const wn_rewriter_t wn_rewriter_environment;

/* Adds to @launch the @arguments that follow the launcher's name, and what it takes for the ranks
 * to get the @exports. If that cannot be done, it says why. */
wn_status_t wn_rewrite(wn_launch_t *launch, const wn_rewriter_t *rewriter, char *const *arguments,
                       const wn_exports_t *exports);

#endif
