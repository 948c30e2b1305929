/* The INI parser inih, opened at first need. Its options are variables of the whole process, and
 * the program may use inih too, so they hold our values only for the length of one parse. */
#ifndef WN_BASE_INIH_H
#define WN_BASE_INIH_H

#include "base/log.h"

#include <ini.h>
#include <stdbool.h>

/* Any thread may call it, any number of times. */
bool wn_inih_load(wn_cause_t *cause);

/* Calls ini_parse_stream() with these options: lines of up to @line_max bytes, comments from a # or
 * ; that starts a line or follows a blank, no continuation lines, and a stop at the first error. */
int wn_inih_parse(ini_reader reader, ini_handler handler, void *context, int line_max);

/* For the reader to call: whether a comment can start within the line that it is returning. */
void wn_inih_allow_inline_comments(bool is_allowed);

#endif
