/* Assertions state the invariants of our own code, and print the values that broke one. They are on
 * in a build with --enable-assertions, as the tests use. They never check input from a peer or a
 * user, which gets an error instead. */
#ifndef WN_BASE_ASSERT_H
#define WN_BASE_ASSERT_H

#include "base/log.h"

#include <assert.h>

#ifndef WN_ENABLE_ASSERTIONS
#define WN_ENABLE_ASSERTIONS 0
#endif

/* Prints the failed condition and the message, and aborts. */
_Noreturn void wn_assert_fail(const char *file, int line, const char *condition, const char *format,
                              ...) WN_PRINTF(4, 5);

/* A printf format and its values follow the condition. Neither may have side effects. */
#define wn_assert(condition, ...)                                      \
    (WN_UNLIKELY(WN_ENABLE_ASSERTIONS && !(condition))                 \
         ? wn_assert_fail(__FILE__, __LINE__, #condition, __VA_ARGS__) \
         : (void)0)

#endif
