/* Runs our code on one of the program's threads, without changing or relying on that thread's
 * state. Libraries that we call, UCX above all, divide by zero and take over 100 KB of stack. */
#ifndef WN_BASE_ISOLATE_H
#define WN_BASE_ISOLATE_H

/* Calls @run with floating-point traps off, in the C locale, and with room on the stack. Afterwards
 * those are as they were, and so is errno. @run may be on another stack, so it must not call code
 * that could jump or throw out of it, such as a program's error handler. */
void wn_isolate(void (*run)(void *argument), void *argument);

#endif
