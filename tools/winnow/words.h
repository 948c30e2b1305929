/* Strings, and lists of them such as command lines. When memory runs out, the program ends. */
#ifndef WN_CLI_WORDS_H
#define WN_CLI_WORDS_H

#include "base/util.h"

#include <stdbool.h>
#include <stdio.h>

/* Owns its words. Starts zeroed; once it has a word, a NULL follows the last. */
typedef struct {
    char **word;
    size_t count;
} wn_words_t;

void wn_words_add(wn_words_t *words, const char *format, ...) WN_PRINTF(2, 3);
void wn_words_cleanup(wn_words_t *words);

/* Prints @words, each followed by a space, so that a shell reads them back unchanged. */
void wn_words_print(const wn_words_t *words, FILE *stream);

/* These three give a string for the caller to free. The first puts commas between the words. The
 * last leaves links alone, as other hosts' may differ. */
char *wn_words_join(char *const *word, size_t count);
char *wn_text_make(const char *format, ...) WN_PRINTF(1, 2);
char *wn_path_absolute(const char *path);

/* Gives @memory, which an allocator has just returned. */
void *wn_allocated(void *memory) __attribute__((returns_nonnull));

/* What follows @prefix in @text, or NULL if @text does not start with it. */
const char *wn_text_after(const char *text, const char *prefix);

/* Whether @text is one of the words in @choices, which are written "a|b|c". Case is ignored. */
bool wn_text_is_among(const char *text, const char *choices);

#endif
