/* Threads of our own. The functions give 0, or an errno value. */
#ifndef WN_BASE_THREAD_H
#define WN_BASE_THREAD_H

#include <pthread.h>
#include <sched.h>
#include <signal.h>

/* The thread takes no signals: those are for the program's own threads. */
static inline int wn_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t own;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);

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
