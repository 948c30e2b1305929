/* A growing vector of strings, such as a command line or an environment. If memory runs out, the
 * program exits. */
#ifndef WN_COMMON_STRVEC_H
#define WN_COMMON_STRVEC_H

#include "tools/common/text.h"

#include <stdio.h>

/* Owns its strings, and starts zeroed. Once it has a string, a NULL follows the last one. */
typedef struct {
    char **items;
    size_t count;
} wn_strvec_t;

void wn_strvec_add(wn_strvec_t *vector, const char *format, ...) WN_PRINTF(2, 3);

/* Appends to the last string. */
void wn_strvec_extend(wn_strvec_t *vector, const char *format, ...) WN_PRINTF(2, 3);

void wn_strvec_cleanup(wn_strvec_t *vector);

/* Prints each string and a space, quoted so that a shell reads the strings back unchanged. */
void wn_strvec_print(const wn_strvec_t *vector, FILE *stream);

/* Returns @items joined by commas, for the caller to free. */
char *wn_strvec_join(char *const *items, size_t count);

#endif
