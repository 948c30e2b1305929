/* Threads of our own. The functions give 0, or an errno value. */
#ifndef WN_BASE_THREAD_H
#define WN_BASE_THREAD_H

#include <pthread.h>
#include <sched.h>
#include <signal.h>

/* Blocks the signals that are meant for the program's own threads, so that a new thread inherits
 * that, and returns the earlier mask. A fault must still reach the program's handler. */
static inline sigset_t wn_thread_block_signals(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigset_t own;

    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        sigdelset(&blocked, faults[i]);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &own);
    return own;
}

static inline int wn_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t own = wn_thread_block_signals();
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    return error;
}

static inline int wn_thread_pin(pthread_t thread, int core)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(core, &set);
    return pthread_setaffinity_np(thread, sizeof set, &set);
}

#endif
