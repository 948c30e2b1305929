/* Tells a launcher's own options from the program's arguments. An option that is not known to be a
 * switch is assumed to take a value, so a doubtful argument counts as the launcher's. */
#ifndef WN_WINNOW_LAUNCH_SYNTAX_H
#define WN_WINNOW_LAUNCH_SYNTAX_H

#include <stdbool.h>

typedef struct wn_syntax wn_syntax_t;

extern const wn_syntax_t wn_syntax_openmpi;
extern const wn_syntax_t wn_syntax_hydra;
extern const wn_syntax_t wn_syntax_srun;
extern const wn_syntax_t wn_syntax_horovod;

/* Whether the word at @at, one of the @arguments after the launcher's name, is an option or an
 * option's value. For most launchers a lone colon starts another application, with options of its
 * own. */
bool wn_syntax_is_option(const wn_syntax_t *syntax, char *const *arguments, char *const *at);

#endif
