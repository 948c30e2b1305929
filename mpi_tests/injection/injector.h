/*
 * Makes Winnow's allocations and calls to UCX fail, in the program that links this.
 *
 * A place is a call stack within Winnow, and how often the same stack has come before. While armed,
 * the injector fails the first place that is not yet in the file "failed-places", and writes it
 * there. So repeated set-ups, in as many jobs as it takes, fail at every place in turn.
 *
 * Only places within the functions of TEST_FUNCTIONS count. That is a list of hexadecimal offsets
 * in the engine, each followed by a size.
 */
#ifndef WN_TEST_INJECTOR_H
#define WN_TEST_INJECTOR_H

#include <stdbool.h>

void injector_arm(void);

/* Gives the name of the function that it made fail, or NULL. */
const char *injector_disarm(void);

/* For the stand-ins: whether this call of @function is to fail. */
bool injector_should_fail(const char *function);

#endif
