/* What a test writes to standard error. The first two are a fixture. */
#ifndef WN_UNIT_SAID_H
#define WN_UNIT_SAID_H

void capture_begin(void);
void capture_end(void);

const char *said(void);
void assert_said(const char *words);

#endif
